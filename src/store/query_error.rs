//! Why a query has no answer. The messages are for a model as much as for a person.

use super::jq::FilterError;

/// Why a [`Query`](super::Query) does not suit an original.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum QueryError {
    /// `grep` is no regular expression.
    #[error(transparent)]
    Pattern(#[from] PatternError),
    /// `lines` is no range.
    #[error("`{0:.40}` is no range of lines: expected A-B, counted from 1")]
    Range(String),
    /// `lines` starts after the last line.
    #[error("line {line} is past the end: the text has {lines} lines")]
    #[non_exhaustive]
    PastEnd {
        /// The first line that was asked for.
        line: usize,
        /// How many there are.
        lines: usize,
    },
    /// A pointer was given for an original that is plain text.
    #[error("the original is not JSON")]
    NotJson,
    /// Lines were asked of an original that has none.
    #[error("the original holds only binary data, and no text to read")]
    OnlyBinary,
    /// `pointer` is no JSON Pointer.
    #[error("a JSON Pointer starts with `/`, as in /content/0/text")]
    Pointer,
    /// The original has no value at `pointer`.
    #[error("there is nothing at {0:.200}")]
    Missing(String),
    /// `jq` gave no answer.
    #[error(transparent)]
    Filter(#[from] FilterError),
}

/// A text that is no regular expression.
#[derive(Clone, Debug, thiserror::Error)]
#[error("`{pattern:.80}` is no regular expression: {}", last_line(source))]
pub struct PatternError {
    pub(super) pattern: String,
    pub(super) source: regex::Error,
}

/// The cause, without the drawing of where it is.
fn last_line(error: &regex::Error) -> String {
    error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
}
