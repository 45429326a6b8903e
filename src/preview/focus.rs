//! The texts that the reader of a preview is looking for.

use std::sync::{Arc, OnceLock};

use regex::{Regex, RegexBuilder};

/// Few results are cut, so the terms are compiled on first use.
#[derive(Clone, Debug, Default)]
pub(crate) struct Focus(Arc<Terms>);

#[derive(Debug, Default)]
struct Terms {
    texts: Vec<String>,
    patterns: OnceLock<Vec<Regex>>,
}

impl Focus {
    pub fn on(terms: &[String]) -> Self {
        let texts = terms.iter().map(|term| term.trim().to_owned()).filter(|term| !term.is_empty()).collect();
        Self(Arc::new(Terms { texts, patterns: OnceLock::new() }))
    }

    /// One for each term. A term that nearly everything contains tells nothing apart, so they are kept apart.
    pub fn patterns(&self) -> &[Regex] {
        let compile = |term: &String| RegexBuilder::new(&regex::escape(term)).case_insensitive(true).build().ok();
        self.0.patterns.get_or_init(|| self.0.texts.iter().filter_map(compile).collect())
    }
}
