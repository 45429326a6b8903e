use serde::Deserialize;

use super::lint::{self, DescriptionLint};
use super::parameters::Maximum;
use super::{Rule, Violation};
use crate::widen::prose;

pub(super) const RULE: Rule = Rule {
    id: "max-description-chars",
    summary: "The description of a tool is too long",
    why: "The rewrite cuts it at the end of a sentence.",
    before: "Lists files. It has many options.",
    after: "Lists files.",
    configure: lint::description::<MaxDescriptionChars>,
};

#[derive(Debug, Deserialize)]
struct MaxDescriptionChars {
    limit: Maximum,
}

impl DescriptionLint for MaxDescriptionChars {
    fn check(&self, description: &str) -> Option<Violation> {
        self.limit.check(description.chars().count(), "characters")
    }

    fn fix(&self, _name: &str, description: &str) -> String {
        prose::first_sentences(description, self.limit.get())
    }
}
