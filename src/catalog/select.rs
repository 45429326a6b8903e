//! A catalog with some of its tools left out.

use std::borrow::Cow;

use super::Catalog;
use crate::json::splice;

impl Catalog {
    /// The same text, so that places in it stay right, but with only some of its tools known.
    pub(crate) fn showing(&self, is_wanted: impl Fn(&str) -> bool) -> Cow<'_, Self> {
        if self.tools.iter().all(|tool| is_wanted(&tool.name)) {
            return Cow::Borrowed(self);
        }
        let mut shown = self.clone();
        shown.tools.retain(|tool| is_wanted(&tool.name));
        Cow::Owned(shown)
    }

    /// All other text stays byte for byte. A tool that stands in no list cannot be left out.
    pub(crate) fn without(&self, is_unwanted: impl Fn(&str) -> bool) -> Cow<'_, Self> {
        let mut edits = Vec::new();
        // The end of the unwanted tools with which the list at hand starts.
        let mut front_end = None;
        for entry in self.tools.iter().filter(|tool| is_unwanted(&tool.name)).filter_map(|tool| tool.entry.as_ref()) {
            let span = match entry.previous_end.filter(|&end| Some(end) != front_end) {
                Some(previous_end) => previous_end..entry.span.end,
                None => {
                    front_end = Some(entry.span.end);
                    entry.span.start..entry.next_start
                }
            };
            edits.push((span, String::new()));
        }
        if edits.is_empty() { Cow::Borrowed(self) } else { Cow::Owned(self.with_text(splice(self.text(), &edits))) }
    }
}
