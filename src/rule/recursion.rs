use serde::Deserialize;

use super::lint::{self, Fix, SchemaLint, Subject};
use super::{Rule, Violation};
use crate::schema::Count;
use crate::schema::cycles::CycleKind;
use crate::schema::depth::DepthMeter;

pub(super) const RULE: Rule = Rule {
    id: "recursion",
    summary: "The schema refers to itself",
    why: "A provider that expands references cannot expand a cycle. The rewrite ends each cycle at the reference \
        that closes it, and keeps only the type of its target.",
    before: r##"{"next": {"$ref": "#"}}"##,
    after: r#"{"next": {"type": "object", "description": "Shape: {next?: {…}}"}}"#,
    configure: lint::schema::<Recursion>,
};

#[derive(Debug, Deserialize)]
struct Recursion {}

impl SchemaLint for Recursion {
    fn check(&self, Subject { schema, .. }: Subject<'_, '_>) -> Option<Violation> {
        schema
            .depth(Count::Json)
            .is_none()
            .then(|| Violation::at(DepthMeter::new(schema, Count::Json).deepest(), "the schema is recursive"))
    }

    fn fix(&self) -> Fix {
        Fix::EndRecursion(CycleKind::Any)
    }
}
