use serde::Deserialize;

use super::lint::{self, Fix, SchemaLint, Subject};
use super::{Rule, Violation};
use crate::json::{Json, pointer};

pub(super) const RULE: Rule = Rule {
    id: "unresolved-ref",
    summary: "A reference leads to no schema within the tool",
    why: "Clients do not fetch references, so the schema cannot be compiled. The rewrite drops the reference only \
        for a profile that lists this rule.",
    before: r##"{"a": {"$ref": "#/$defs/gone"}}"##,
    after: r#"{"a": {}}"#,
    configure: lint::schema::<UnresolvedRef>,
};

#[derive(Debug, Deserialize)]
struct UnresolvedRef {}

impl SchemaLint for UnresolvedRef {
    fn check(&self, Subject { schema, .. }: Subject<'_, '_>) -> Option<Violation> {
        let first = schema.unresolved.first()?;
        let at = format!("{}/$ref", first.pointer);
        let written = pointer::get(&schema.source, &at).and_then(Json::as_str);
        let message = match written.unwrap_or(&first.reference) {
            local if local.starts_with('#') => format!("the reference `{local}` leads to no schema"),
            other => format!("the reference `{other}` leads outside the schema, and clients do not fetch it"),
        };
        Some(Violation { more: schema.unresolved.len() - 1, ..Violation::at(at, message) })
    }

    fn fix(&self) -> Fix {
        Fix::EachNode(|draft, context| context.drop_dangling_reference(draft))
    }
}
