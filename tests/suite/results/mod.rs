//! The store, the capper and retrieval.

mod capping;
mod queries;
mod records;
mod store;
