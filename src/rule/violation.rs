//! What a rule finds.

use crate::json::pointer;
use crate::schema::Count;

/// A broken rule. Its place is a pointer into the schema, and not yet a span of the catalog's text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Violation {
    pub pointer: String,
    pub message: String,
    /// How many further places break it.
    pub more: usize,
    /// It is only a warning, whatever the rule's severity.
    pub is_warning: bool,
    /// The rule's fix does not apply to this one.
    pub is_unfixable: bool,
    /// For `max-depth`, the limit and how it is counted.
    pub depth_limit: Option<(usize, Count)>,
}

impl Violation {
    pub(super) fn at(pointer: impl Into<String>, message: impl Into<String>) -> Self {
        Self { pointer: pointer.into(), message: message.into(), ..Self::default() }
    }

    pub(super) fn on(keyword: &str, message: impl Into<String>) -> Self {
        Self::at(pointer::join("", keyword), message)
    }

    pub fn is_fixable(&self) -> bool {
        !self.is_warning && !self.is_unfixable
    }
}
