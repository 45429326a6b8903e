//! The originals of cut results, and every way to read them.

pub(crate) mod lines;
