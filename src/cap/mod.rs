//! Bounds tool results, and gives back what it cut.
//!
//! A [`Capper`] applies [`CapOptions`] to one result at a time, and a [`ReplyBudget`] shares a [`Limit`] among the
//! results of a reply. The original of a result that is cut goes to a [`Store`], which answers a [`Query`].
//!
//! ```
//! use schemacap::cap::{CapOptions, Capper, Limit, Query, Store};
//!
//! # let folder = tempfile::tempdir()?;
//! let store = Store::at(folder.path());
//! let options = CapOptions::default().with_limit(Limit::bytes(1000)).with_store(store.clone());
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

mod bounds;
mod budget;
mod capper;
mod content;
mod excerpt;
mod fields;
mod fit;
mod guide;
mod limit;
mod media;
mod notice;
mod omissions;
mod options;
mod output_schema;
mod rows;
mod shrink;
pub(crate) mod tool;

#[cfg(all(feature = "jq", not(target_family = "wasm")))]
pub use crate::store::jq::serve_jq;
pub use crate::store::{FilterError, PatternError, Query, QueryError, Store, StoreError};
pub use crate::tokens::Tokenizer;
pub use budget::ReplyBudget;
pub(crate) use budget::{Claim, Share, Spending};
pub use capper::{Capped, Capper};
pub use limit::Limit;
pub use options::{CapOptions, OptionsError};
pub use output_schema::OutputSchema;

#[cfg(feature = "cli")]
pub(crate) use crate::store::jq::serve_jq_for;
pub(crate) use crate::store::{Kind, files};
pub(crate) use bounds::ResultBounds;
pub(crate) use fit::CutJob;
pub(crate) use limit::TextLimit;
pub(crate) use media::Receiver;
pub(crate) use notice::NOTICE_KEY;
