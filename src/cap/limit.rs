//! Limits on results.

use serde::Deserialize;

use crate::store::lines::line_breaks;
use crate::tokens::{LONGEST_TOKEN_BYTES, Tokenizer};

/// A size in tokens, in bytes or in both. The default is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limit {
    /// The most tokens.
    pub tokens: Option<usize>,
    /// The most bytes.
    pub bytes: Option<usize>,
}

impl Limit {
    /// `None` if neither is given.
    pub(crate) fn of(tokens: Option<usize>, bytes: Option<usize>) -> Option<Self> {
        tokens.or(bytes).map(|_| Self { tokens, bytes })
    }

    /// The fewest tokens that hold any result's notice.
    pub const MIN_TOKENS: usize = 200;
    /// The fewest bytes that hold any result's notice.
    pub const MIN_BYTES: usize = 600;

    /// At most this many tokens.
    pub fn tokens(max: usize) -> Self {
        Self { tokens: Some(max), bytes: None }
    }

    /// At most this many bytes.
    pub fn bytes(max: usize) -> Self {
        Self { tokens: None, bytes: Some(max) }
    }

    /// Both limits at once.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        let lower = |a: Option<usize>, b: Option<usize>| a.into_iter().chain(b).min();
        Self { tokens: lower(self.tokens, other.tokens), bytes: lower(self.bytes, other.bytes) }
    }

    pub(crate) fn less(self, tokens: usize, bytes: usize) -> Self {
        Self {
            tokens: self.tokens.map(|max| max.saturating_sub(tokens)),
            bytes: self.bytes.map(|max| max.saturating_sub(bytes)),
        }
    }

    /// One of `parts` equal parts.
    pub(crate) fn divided_by(self, parts: usize) -> Self {
        Self { tokens: self.tokens.map(|max| max / parts.max(1)), bytes: self.bytes.map(|max| max / parts.max(1)) }
    }

    /// Whether it is too small to hold a notice.
    pub(crate) fn is_spent(self) -> bool {
        self.tokens.is_some_and(|tokens| tokens < Self::MIN_TOKENS)
            || self.bytes.is_some_and(|bytes| bytes < Self::MIN_BYTES)
    }

    /// Raised as far as a notice needs.
    pub(crate) fn at_least_a_notice(self) -> Self {
        let raised = Self {
            tokens: self.tokens.map(|tokens| tokens.max(Self::MIN_TOKENS)),
            bytes: self.bytes.map(|bytes| bytes.max(Self::MIN_BYTES)),
        };
        if raised.tokens == self.tokens { raised } else { raised.and(Self::bytes(Self::MIN_BYTES)) }
    }

    /// No text longer than this can fit.
    pub(crate) fn longest(self) -> usize {
        let by_tokens = self.tokens.map_or(usize::MAX, |tokens| tokens.saturating_mul(LONGEST_TOKEN_BYTES));
        by_tokens.min(self.bytes.unwrap_or(usize::MAX))
    }

    pub(crate) fn admits(self, text: &str, tokenizer: Tokenizer) -> bool {
        text.len() <= self.longest() && self.tokens.is_none_or(|max| tokenizer.fits(text, max))
    }

    /// The share of the limit that `text` takes: above 1, it does not fit.
    pub(crate) fn load(self, text: &str, tokenizer: Tokenizer) -> f64 {
        let by_bytes = self.bytes.map_or(0.0, |max| text.len() as f64 / max as f64);
        let binding = self.tokens.filter(|&max| self.bytes.is_none_or(|bytes| bytes > max));
        binding.map_or(0.0, |max| tokenizer.count(text) as f64 / max as f64).max(by_bytes)
    }
}

/// The most text that a client shows whole in one copy of a result: its text blocks without escapes and joined by a
/// blank line, or its `structuredContent` as compact JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub(crate) struct TextLimit {
    /// UTF-16 units, as JavaScript counts them.
    pub characters: Option<usize>,
    pub bytes: Option<usize>,
    pub lines: Option<usize>,
    pub tokens: Option<usize>,
}

impl TextLimit {
    pub const OF_UNKNOWN_CLIENT: Self =
        Self { characters: None, bytes: Some(40_000), lines: None, tokens: Some(10_000) };

    /// Raised as far as a notice needs.
    pub(super) fn at_least_a_notice(self) -> Self {
        let raised = |max: Option<usize>, min: usize| max.map(|max| max.max(min));
        Self {
            characters: raised(self.characters, Limit::MIN_BYTES),
            bytes: raised(self.bytes, Limit::MIN_BYTES),
            lines: raised(self.lines, 8),
            tokens: raised(self.tokens, Limit::MIN_TOKENS),
        }
    }

    /// The part of this limit that is in tokens and bytes. No UTF-16 unit takes more than three bytes.
    pub(super) fn in_bytes(self) -> Limit {
        let by_characters = Limit { tokens: None, bytes: self.characters.map(|max| max.saturating_mul(3)) };
        Limit { tokens: self.tokens, bytes: self.bytes }.and(by_characters)
    }

    pub(crate) fn admits(self, text: &str, tokenizer: Tokenizer) -> bool {
        self.in_bytes().admits(text, tokenizer)
            && self.characters.is_none_or(|max| text.len() <= max || text.encode_utf16().count() <= max)
            && self.lines.is_none_or(|max| line_breaks(text) < max)
    }

    /// The share of the limit that `text` takes: above 1, it does not fit.
    pub(super) fn load(self, text: &str, tokenizer: Tokenizer) -> f64 {
        let by_characters = self.characters.map_or(0.0, |max| text.encode_utf16().count() as f64 / max as f64);
        let by_lines = self.lines.map_or(0.0, |max| (line_breaks(text) + 1) as f64 / max as f64);
        Limit { tokens: self.tokens, bytes: self.bytes }.load(text, tokenizer).max(by_characters).max(by_lines)
    }
}
