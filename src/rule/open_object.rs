use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::Json;
use crate::schema::Types;

pub(super) const RULE: Rule = Rule {
    id: "open-object",
    summary: "An object allows properties that it does not name",
    why: "Strict mode needs every object closed. Closing one is no widening.",
    before: r#"{"a": {"type": "object"}}"#,
    after: r#"{"a": {"type": "object", "additionalProperties": false}}"#,
    configure: lint::node::<OpenObject>,
};

#[derive(Debug, Deserialize)]
struct OpenObject {}

impl NodeLint for OpenObject {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let is_open = node.get("additionalProperties") != Some(&Json::Bool(false));
        (is_open && Types::declared(node)?.contains(Types::OBJECT))
            .then(|| Violation::at("", "an object lacks `additionalProperties: false`"))
    }

    fn fix(&self) -> Fix {
        Fix::Manual
    }
}
