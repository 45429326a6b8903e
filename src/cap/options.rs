//! [`CapOptions`], and why they may be refused.

use super::limit::Limit;
use super::media::DEFAULT_MEDIA_BYTES;
use crate::store::{PatternError, Store};
use crate::tokens::Tokenizer;

/// How results are capped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CapOptions {
    /// The limit for one result. By default 10,000 tokens.
    pub limit: Limit,
    /// How tokens are counted.
    pub tokenizer: Tokenizer,
    /// The most bytes in an image, a sound or a PDF, whose data counts toward no other limit. By default 1 MiB.
    ///
    /// A larger image is scaled down, and other media give way to a note. All those of a result take five times this.
    pub max_media_bytes: usize,
    /// The most pixels on a side of an image. `None` means 8,000, or in a proxy what its profiles allow.
    pub max_image_side: Option<usize>,
    /// Regular expressions for further lines to keep as failure lines.
    pub keep: Vec<String>,
    /// The lines and records that contain one of these texts, in any letter case, get their place first.
    pub focus: Vec<String>,
    /// Where originals go. By default the user's cache folder; with `None`, what is cut is gone.
    pub store: Option<Store>,
    /// The tool through which the model retrieves. With `None` the notice names the command.
    pub retrieve_tool: Option<String>,
}

impl Default for CapOptions {
    fn default() -> Self {
        Self {
            limit: Limit::tokens(10_000),
            tokenizer: Tokenizer::default(),
            max_media_bytes: DEFAULT_MEDIA_BYTES,
            max_image_side: None,
            keep: Vec::new(),
            focus: Vec::new(),
            store: Some(Store::in_user_cache()),
            retrieve_tool: None,
        }
    }
}

impl CapOptions {
    /// Sets the limit for one result.
    #[must_use]
    pub fn with_limit(self, limit: Limit) -> Self {
        Self { limit, ..self }
    }

    /// Sets how tokens are counted.
    #[must_use]
    pub fn with_tokenizer(self, tokenizer: Tokenizer) -> Self {
        Self { tokenizer, ..self }
    }

    /// Sets the most bytes in an image, a sound or a PDF.
    #[must_use]
    pub fn with_max_media_bytes(self, max_media_bytes: usize) -> Self {
        Self { max_media_bytes, ..self }
    }

    /// Sets the most pixels on a side of an image.
    #[must_use]
    pub fn with_max_image_side(self, pixels: usize) -> Self {
        Self { max_image_side: Some(pixels), ..self }
    }

    /// Adds a regular expression for lines to keep.
    #[must_use]
    pub fn with_keep(mut self, pattern: impl Into<String>) -> Self {
        self.keep.push(pattern.into());
        self
    }

    /// Adds a text whose lines and records get their place first.
    #[must_use]
    pub fn with_focus(mut self, text: impl Into<String>) -> Self {
        self.focus.push(text.into());
        self
    }

    /// Sets where originals go. With `None`, what is cut is gone.
    #[must_use]
    pub fn with_store(self, store: impl Into<Option<Store>>) -> Self {
        Self { store: store.into(), ..self }
    }

    /// Makes notices name this tool, and not the command.
    #[must_use]
    pub fn with_retrieve_tool(self, name: impl Into<String>) -> Self {
        Self { retrieve_tool: Some(name.into()), ..self }
    }
}

/// Why options cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OptionsError {
    /// The limit is too small to hold a notice.
    #[error("a limit of {given} {unit} cannot hold the notice; the minimum is {minimum}")]
    #[non_exhaustive]
    LimitTooSmall {
        /// The limit that was given.
        given: usize,
        /// The smallest that works.
        minimum: usize,
        /// `tokens` or `bytes`.
        unit: &'static str,
    },
    /// A pattern to keep is no regular expression.
    #[error(transparent)]
    Pattern(#[from] PatternError),
    /// The retrieval tool's name is one that providers refuse.
    #[error("the retrieval tool's name must be up to 64 letters, digits, _ or -")]
    ToolName,
    /// Another option cannot be used, for the reason given.
    #[error("{0}")]
    Invalid(String),
}
