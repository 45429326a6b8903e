//! What a rule finds.

use crate::json::pointer;

/// A broken rule, at a place that is still symbolic.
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
