//! The store, the capper and retrieval.

mod capping;
#[cfg(feature = "images")]
mod media;
mod queries;
mod records;
mod store;
