use serde::Deserialize;

use super::lint::{self, DescriptionLint};
use super::{Rule, Violation};

pub(super) const RULE: Rule = Rule {
    id: "empty-description",
    summary: "The description of a tool is empty",
    why: "The provider wants at least one character. The rewrite writes the tool's name.",
    before: r#"tick: """#,
    after: r#"tick: "tick""#,
    configure: lint::description::<EmptyDescription>,
};

#[derive(Debug, Deserialize)]
struct EmptyDescription {}

impl DescriptionLint for EmptyDescription {
    fn check(&self, description: &str) -> Option<Violation> {
        description.is_empty().then(|| Violation::at("", "must not be empty"))
    }

    fn fix(&self, name: &str, _description: &str) -> String {
        name.to_owned()
    }
}
