use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::schema::{Dialect, validity};

pub(super) const RULE: Rule = Rule {
    id: "not-draft-7",
    summary: "The schema is not valid as draft 7",
    why: "The provider reads every schema as that draft, whatever `$schema` says. The rewrite repairs or drops \
        each member that is invalid there, and no other.",
    before: r#"{"a": {"minimum": 0, "exclusiveMinimum": true}}"#,
    after: r#"{"a": {"minimum": 0}}"#,
    configure: lint::node::<NotDraft7>,
};

#[derive(Debug, Deserialize)]
struct NotDraft7 {}

impl NodeLint for NotDraft7 {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let first = validity::in_node(node, Dialect::Draft7).into_iter().next()?;
        Some(Violation::at(first.pointer, format!("not valid as draft 7: {}", first.message)))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(lint::repair)
    }
}
