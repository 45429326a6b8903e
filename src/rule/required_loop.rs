use serde::Deserialize;

use super::lint::{self, Fix, SchemaLint, Subject};
use super::{Rule, Violation};
use crate::schema::cycles::{CycleKind, Cycles};
use crate::schema::walk;

pub(super) const RULE: Rule = Rule {
    id: "required-loop",
    summary: "A loop of references has no optional step",
    why: "The provider takes recursion only through an optional property, or an array that may be empty. Another branch \
        of a union, or a map's values, do not count. The rewrite ends such a loop at the reference that closes it, and \
        leaves other recursion alone.",
    before: r##"{"type": "object", "properties": {"not": {"anyOf": [{"$ref": "#"}, {"type": "null"}]}}, "required": ["not"]}"##,
    after: r#"{"type": "object", "properties": {"not": {"anyOf": [{"type": "object"}, {"type": "null"}]}}, "required": ["not"]}"#,
    configure: lint::schema::<RequiredLoop>,
};

#[derive(Debug, Deserialize)]
struct RequiredLoop {}

impl SchemaLint for RequiredLoop {
    fn check(&self, Subject { schema, .. }: Subject<'_, '_>) -> Option<Violation> {
        let closing = Cycles::of(schema, CycleKind::Required).closing;
        let more = closing.len().checked_sub(1)?;
        let mut first = None;
        walk::descend(&schema.root, |path, node| {
            if first.is_none() && closing.contains(&node.id()) {
                first = Some(walk::pointer_of(path));
            }
        });
        Some(Violation {
            more,
            ..Violation::at(first.unwrap_or_default(), "a loop of references has no optional step")
        })
    }

    fn fix(&self) -> Fix {
        Fix::EndRecursion(CycleKind::Required)
    }
}
