use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::Json;
use crate::schema::validity::Invalidity;
use crate::schema::{Dialect, validity};

pub(super) const RULE: Rule = Rule {
    id: "not-2020-12",
    summary: "The schema is not valid as draft 2020-12",
    why: "The provider reads every schema as that draft, whatever `$schema` says. The rewrite repairs or drops \
        each member that is invalid there, and no other.",
    before: r#"{"a": {"minimum": 0, "exclusiveMinimum": true}}"#,
    after: r#"{"a": {"minimum": 0}}"#,
    configure: lint::node::<Not202012>,
};

#[derive(Debug, Deserialize)]
struct Not202012 {}

impl NodeLint for Not202012 {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let is_tuple = |found: &Invalidity| found.keyword == "items" && node.get("items").is_some_and(Json::is_array);
        let first = validity::in_node(node, Dialect::Draft2020).into_iter().find(|found| !is_tuple(found))?;
        Some(Violation::at(first.pointer, format!("not valid as draft 2020-12: {}", first.message)))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(lint::repair)
    }
}
