use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};

pub(super) const RULE: Rule = Rule {
    id: "untyped",
    summary: "A subschema has no type",
    why: "A schema for any value has no type to give, so no widening can fix this.",
    before: r#"{"a": {}}"#,
    after: r#"{"a": {"type": "string"}}"#,
    configure: lint::node::<Untyped>,
};

#[derive(Debug, Deserialize)]
struct Untyped {}

impl NodeLint for Untyped {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        (node.is_object() && !["type", "anyOf", "$ref"].iter().any(|name| node.has(name)))
            .then(|| Violation::at("", "a subschema has no `type`"))
    }

    fn fix(&self) -> Fix {
        Fix::Manual
    }
}
