//! Turns a text into a shorter text.

pub(crate) mod failure;
pub(crate) mod focus;
mod log;
pub(crate) mod ranking;
pub(crate) mod records;
mod spelling;
pub(crate) mod text;
