//! Bounds the input schemas and the results of MCP tools.
//!
//! ```
//! use schemacap::{Catalog, Limits, RewriteOptions, check, rewrite};
//!
//! let text = r#"{"tools": [{"name": "find", "inputSchema": {"type": "object", "properties":
//!     {"filter": {"type": "object", "properties": {"tag": {"type": "string"}}}}}}]}"#;
//! let catalog = Catalog::parse("catalog.json", text)?;
//! let mut limits = Limits::default();
//! limits.max_depth = Some(2);
//! assert_eq!(check(&catalog, &limits).findings[0].rule, "max-depth");
//!
//! let output = rewrite(&catalog, &limits, &RewriteOptions::default()).into_bytes();
//! assert!(check(&Catalog::parse("output", output)?, &limits).findings.is_empty());
//! # Ok::<(), schemacap::InputError>(())
//! ```
//!
//! | Job | Start at |
//! |---|---|
//! | Measure and fix input schemas | [`check`], [`rewrite`], [`Profile`], [`stats`] |
//! | Compare two catalogs | [`verify`], [`verify_release`] |
//! | Repair, check and translate calls | [`calls`] |
//! | Bound tool results | [`cap`] |
//! | Shorten a conversation | [`compact`] |
//! | Stand in front of a server | [`proxy`], [`Server`] |
//!
//! The library never prints or exits.

// Some of what the modules offer serves the command alone.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

// Each module imports only from those in the groups above it.
mod json;
mod names;
mod threads;
mod tokens;

mod schema;

mod proof;

mod widen;

mod rule;

mod catalog;
mod diagnostic;

mod profile;

mod limits;

mod rule_set;

pub mod calls;
mod check;
mod rewrite;
mod stats;
mod verify;

mod advice;
mod served;

mod store;

mod preview;

pub mod cap;
pub mod compact;

mod client;

mod settings;

mod mcp;

pub mod proxy;

#[cfg_attr(not(feature = "cli"), allow(unused_imports))]
mod report;

#[cfg(feature = "cli")]
mod cli;
mod embed;

pub use catalog::{Catalog, CatalogTool, InputError, InputErrorKind};
pub use check::{Checked, Depths, Measurement, check};
pub use diagnostic::{Finding, Severity};
pub use json::{MAX_INPUT_BYTES, MAX_NESTING};
pub use limits::Limits;
#[cfg(not(target_family = "wasm"))]
pub use mcp::server::Server;
pub use profile::Profile;
pub use proof::Verdict;
pub use rewrite::{
    Change, Loss, Presentation, RewriteOptions, RewriteStep, Rewritten, Size, ToolRewrite, Unfixed, rewrite,
};
pub use rule::Rule;
pub use schema::Count;
pub use stats::{ToolCost, stats};
pub use verify::{ReleaseChange, ReleaseChangeKind, Verified, verify, verify_release};
pub use widen::Cut;

/// For the `schemacap` binary and the bindings. Not part of the API: any release may change it.
#[doc(hidden)]
pub mod unstable {
    #[cfg(feature = "cli")]
    pub use crate::cli::run as run_command;

    pub mod settings {
        pub use crate::settings::{Declaration, Form, Job, OPTIONS};
    }

    pub mod embed {
        pub use crate::cap::files::{FileInfo, Files};
        pub use crate::embed::{Budget, EmbedError, Exchange, Guard, Host, LogFile, Native, Output, RunningCall, run};
    }
}
