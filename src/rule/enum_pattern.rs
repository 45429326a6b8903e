use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::parameters::TextPattern;
use super::{Rule, Violation};

pub(super) const RULE: Rule = Rule {
    id: "enum-pattern",
    summary: "A value of an `enum` has text that the provider refuses",
    why: "The rewrite keeps the type, and moves the values into the description.",
    before: r#"{"a": {"type": "string", "enum": ["a/b"]}}"#,
    after: r#"{"a": {"type": "string", "description": "One of: \"a/b\"."}}"#,
    configure: lint::node::<EnumPattern>,
};

#[derive(Debug, Deserialize)]
struct EnumPattern {
    /// What a value must not contain.
    pattern: TextPattern,
}

impl NodeLint for EnumPattern {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let found = node.get_items("enum").iter().find_map(|value| self.pattern.find(value.as_str()?))?;
        Some(Violation::on("enum", format!("a value of `enum` has `{}`", found.as_str())))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(lint::describe_instead)
    }
}
