use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::{Json, pointer};

pub(super) const RULE: Rule = Rule {
    id: "optional-property",
    summary: "A property is not required",
    why: "Strict mode needs every property required; an optional one is written as a union with null. Requiring one \
        is no widening.",
    before: r#"{"type": "object", "properties": {"a": {"type": "string"}}}"#,
    after: r#"{"type": "object", "properties": {"a": {"type": ["string", "null"]}}, "required": ["a"]}"#,
    configure: lint::node::<OptionalProperty>,
};

#[derive(Debug, Deserialize)]
struct OptionalProperty {}

impl NodeLint for OptionalProperty {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let required: std::collections::HashSet<&str> =
            node.get_items("required").iter().filter_map(Json::as_str).collect();
        let name = node.get("properties")?.keys().find(|name| !required.contains(name))?;
        Some(Violation::at(pointer::join("/properties", name), format!("`{name}` is not in `required`")))
    }

    fn fix(&self) -> Fix {
        Fix::Manual
    }
}
