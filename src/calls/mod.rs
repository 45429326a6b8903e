//! Holds a model's calls to a tool's original input schema, which gives back what a rewrite loses.
//!
//! ```
//! use schemacap::calls::{InputSchema, Judgement};
//!
//! let text = r#"{"type": "object", "properties": {"limit": {"type": "integer", "maximum": 50}}}"#;
//! let schema = InputSchema::parse("search", text)?;
//! assert_eq!(schema.judge(r#"{"limit": 8}"#), Judgement::Valid);
//! assert_eq!(schema.judge(r#"{"limit": "8"}"#), Judgement::Repaired(r#"{"limit":8}"#.into()));
//! assert!(matches!(schema.judge(r#"{"limit": 80}"#), Judgement::Invalid(why) if why.contains("/limit")));
//! # Ok::<(), schemacap::InputError>(())
//! ```

mod compiled;
mod explain;
mod input;
mod repair;
mod strict;

pub use input::{InputSchema, Judgement};
pub use strict::StrictSchema;

/// What the proxy does with a call that the original schema rejects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CallMode {
    /// It is forwarded as it is.
    #[default]
    Pass,
    /// It is repaired if it can be, and else forwarded.
    Repair,
    /// It is repaired if it can be, and else answered with a tool error.
    Check,
}
