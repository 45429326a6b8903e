//! JSON Schema: dialects, keywords, walking, references, depth and validity.

pub(crate) mod applied;
pub(crate) mod cycles;
pub(crate) mod depth;
mod dialect;
pub(crate) mod header;
pub(crate) mod keyword;
pub(crate) mod path;
pub(crate) mod pattern;
mod possible;
mod reference;
pub(crate) mod size;
mod types;
pub(crate) mod validity;
pub(crate) mod values;
pub(crate) mod walk;

pub use depth::Count;
pub(crate) use dialect::Dialect;
pub(crate) use reference::{Schema, Target, reference_to};
pub(crate) use types::{Types, listed_values};
