use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::Json;
use crate::schema::Types;
use crate::widen::respell;

pub(super) const RULE: Rule = Rule {
    id: "implicitly-closed",
    summary: "An object with no properties does not say that it is open",
    why: "The provider takes a missing `additionalProperties` for `false`, so the model can only send `{}`.",
    before: r#"{"a": {"type": "object"}}"#,
    after: r#"{"a": {"type": "object", "additionalProperties": true}}"#,
    configure: lint::node::<ImplicitlyClosed>,
};

#[derive(Debug, Deserialize)]
struct ImplicitlyClosed {}

impl NodeLint for ImplicitlyClosed {
    fn check(&self, Site { node, is_root, .. }: Site<'_, '_>) -> Option<Violation> {
        let says_more = ["additionalProperties", "anyOf", "oneOf", "allOf", "$ref"].iter().any(|name| node.has(name));
        let is_bare = !is_root && !says_more && node.get_members("properties").is_empty();
        (is_bare && Types::declared(node)?.contains(Types::OBJECT))
            .then(|| Violation::at("", "an open object needs `additionalProperties`"))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(|draft, _, _| respell::add_open(draft, "additionalProperties", Json::Bool(true)))
    }
}
