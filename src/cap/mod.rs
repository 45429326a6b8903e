//! Bounds tool results, and gives back what it cut.
//!
//! ```
//! use schemacap::cap::{CapOptions, Capper, Limit, Query, Store};
//!
//! # let folder = tempfile::tempdir()?;
//! let store = Store::at(folder.path());
//! let mut options = CapOptions::default();
//! options.limit = Limit::bytes(1000);
//! options.store = Some(store.clone());
//!
//! let log = "ok\n".repeat(5000) + "FAIL checkout\n" + &"ok\n".repeat(5000);
//! let capped = Capper::new(options)?.cap_text(log.as_bytes());
//! assert!(capped.bytes.len() <= 1000);
//! assert!(String::from_utf8_lossy(&capped.bytes).contains("5001: FAIL checkout"));
//!
//! let reference = capped.reference.ok_or("not stored")?;
//! assert_eq!(store.retrieve(&reference, &Query::default())?, log.as_bytes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod budget;
mod capper;
mod content;
mod cursor;
mod excerpt;
pub(crate) mod files;
mod fit;
mod guide;
mod jq;
mod limit;
mod notice;
mod query;
mod reading;
mod rows;
mod shrink;
mod sieve;
mod store;
pub(crate) mod tool;
mod view;

pub use crate::tokens::Tokenizer;
pub use budget::ReplyBudget;
pub use capper::{CapOptions, Capped, Capper, OptionsError};
pub use guide::OutputSchema;
#[cfg(all(feature = "jq", not(target_family = "wasm")))]
pub use jq::serve_jq;
pub use limit::Limit;
pub use query::Query;
pub use store::{Store, StoreError};

pub(crate) use fit::Job;
#[cfg(feature = "cli")]
pub(crate) use jq::serve_jq_for;
pub(crate) use notice::NOTICE_KEY;
pub(crate) use store::{Kind, hash_in};

/// State that clones share. No panic can leave it half changed, so the public types that hold it are unwind safe.
type Shared<T> = std::sync::Arc<std::panic::AssertUnwindSafe<parking_lot::Mutex<T>>>;
