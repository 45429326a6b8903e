//! Counting tokens.

#[cfg(feature = "o200k")]
mod o200k;

use serde::{Deserialize, Serialize};

/// How tokens are counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Tokenizer {
    /// OpenAI's o200k, as tiktoken counts ordinary text.
    #[cfg(feature = "o200k")]
    #[default]
    O200k,
    /// A token for every four UTF-16 units. It undercounts logs and base64.
    #[cfg_attr(not(feature = "o200k"), default)]
    Chars4,
}

/// No token of either tokenizer is longer.
pub(crate) const LONGEST_TOKEN_BYTES: usize = 128;

impl Tokenizer {
    /// The number of tokens in `text`.
    pub fn count(self, text: &str) -> usize {
        match self {
            #[cfg(feature = "o200k")]
            Self::O200k => o200k::count(text, usize::MAX),
            Self::Chars4 => text.encode_utf16().count().div_ceil(4),
        }
    }

    /// Reads no further than it must.
    pub(crate) fn fits(self, text: &str, most: usize) -> bool {
        if text.len() <= most || text.len() > most.saturating_mul(LONGEST_TOKEN_BYTES) {
            return text.len() <= most;
        }
        match self {
            #[cfg(feature = "o200k")]
            Self::O200k => o200k::count(text, most) <= most,
            Self::Chars4 => self.count(text) <= most,
        }
    }
}
