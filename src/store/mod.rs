//! The originals of cut results, and every way to read them.
//!
//! A [`Store`] keeps originals in a folder, each under the reference that [`Kind`] derives from its content.
//! A [`Query`] selects a part of one, by JSON Pointer, jq filter, line numbers or pattern. `view` lays a
//! result out as the numbered lines that queries and previews both count, and `tool` reads a query from
//! a model's call.

pub(crate) mod blocks;
pub(crate) mod cursor;
pub(crate) mod files;
pub(crate) mod jq;
pub(crate) mod lines;
mod originals;
pub(crate) mod query;
mod query_error;
pub(crate) mod reading;
mod reference;
mod rows;
mod selection;
pub(crate) mod strings;
mod sweep;
pub(crate) mod tool;
pub(crate) mod view;

pub use jq::FilterError;
pub(crate) use originals::Batch;
#[cfg(feature = "cli")]
pub(crate) use originals::{SECTIONS_FOLDER, user_cache};
pub use originals::{Store, StoreError};
pub use query::Query;
pub use query_error::{PatternError, QueryError};
pub(crate) use reference::{Kind, file_names, hash_in, hashes_in};
