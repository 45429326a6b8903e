//! The edits that make a schema wider, and their consequences.
//!
//! A pass edits single nodes, as `draft`s, and `engine` carries the consequences up the tree and
//! along references, so that no pass can narrow a schema.

pub(crate) mod alternatives;
mod conjoin;
mod depth;
mod draft;
pub(crate) mod engine;
mod link;
pub(crate) mod malformed;
mod outline;
mod output;
mod pass;
pub(crate) mod portable;
mod portable_unions;
pub(crate) mod prose;
pub(crate) mod recursion;
pub(crate) mod respell;
pub(crate) mod root;
mod salvage;
pub(crate) mod share;
mod sketch;
mod unions;

pub(crate) use depth::{Copies, DepthLimit, DepthPass};
pub(crate) use draft::{Draft, Facts, Note};
pub(crate) use output::{output_for_cuts, widen_output};
pub(crate) use pass::{Pass, Tidy};
pub(crate) use sketch::{Hints, has_sketch};

/// What becomes of a subschema on the last level that cannot be kept whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Cut {
    /// Every keyword that fits stays.
    Keep,
    /// It becomes `{}`, with its description.
    Any,
    /// It becomes the list of all six types, with its description.
    Types,
    /// Every keyword that fits stays, unless a real client or provider would trip over the result.
    #[default]
    Portable,
}
