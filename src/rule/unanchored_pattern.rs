use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};

pub(super) const RULE: Rule = Rule {
    id: "unanchored-pattern",
    summary: "A pattern does not start with `^` and end with `$`",
    why: "A grammar must describe the whole string. The rewrite moves the pattern into the description.",
    before: r#"{"a": {"type": "string", "pattern": "x"}}"#,
    after: r#"{"a": {"type": "string", "description": "Must match x"}}"#,
    configure: lint::node::<UnanchoredPattern>,
};

#[derive(Debug, Deserialize)]
struct UnanchoredPattern {}

impl NodeLint for UnanchoredPattern {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        node.get_str("pattern").filter(|pattern| !(pattern.starts_with('^') && pattern.ends_with('$')))?;
        Some(Violation::on("pattern", "`pattern` must start with `^` and end with `$`"))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(lint::describe_instead)
    }
}
