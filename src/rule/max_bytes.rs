use serde::Deserialize;

use super::lint::{self, Fix, SchemaLint, Subject};
use super::parameters::Maximum;
use super::{Rule, Violation};

pub(super) const RULE: Rule = Rule {
    id: "max-bytes",
    summary: "The schema is too large",
    why: "Some providers refuse a large schema, and some clients silently strip it. The size is that of compact \
        JSON. The rewrite shares repeats and trims prose before it gives up any constraint.",
    before: r#"{"a": {"type": "string", "examples": ["a long example"]}}"#,
    after: r#"{"a": {"type": "string"}}"#,
    configure: lint::schema::<MaxBytes>,
};

#[derive(Debug, Deserialize)]
struct MaxBytes {
    limit: Maximum,
}

impl SchemaLint for MaxBytes {
    fn check(&self, Subject { schema, .. }: Subject<'_, '_>) -> Option<Violation> {
        self.limit.check(schema.source.bytes(), "bytes as compact JSON")
    }

    fn fix(&self) -> Fix {
        Fix::ShrinkBytes(self.limit.get())
    }
}
