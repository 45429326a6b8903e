use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};

pub(super) const RULE: Rule = Rule {
    id: "enum-value",
    summary: "An `enum` has a value that is empty or no string",
    why: "Turning numbers into strings would reject every valid call. The rewrite keeps the type and moves the \
        values into the description.",
    before: r#"{"a": {"type": "integer", "enum": [1, 2]}}"#,
    after: r#"{"a": {"type": "integer", "description": "One of: 1, 2."}}"#,
    configure: lint::node::<EnumValue>,
};

#[derive(Debug, Deserialize)]
struct EnumValue {}

impl NodeLint for EnumValue {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let refused = node.get_items("enum").iter().any(|value| value.as_str().is_none_or(str::is_empty));
        refused.then(|| Violation::on("enum", "the values of `enum` must be strings, and not empty"))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(lint::describe_instead)
    }
}
