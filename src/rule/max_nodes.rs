use serde::Deserialize;

use super::lint::{self, Fix, SchemaLint, Subject};
use super::parameters::Maximum;
use super::{Rule, Violation};
use crate::schema::size;

pub(super) const RULE: Rule = Rule {
    id: "max-nodes",
    summary: "The schema has too many subschemas once references are expanded",
    why: "A few definitions that each use the next twice expand to millions. The rewrite cuts depth until few \
        enough are left.",
    before: "33,000,000 subschemas",
    after: "200,000 subschemas",
    configure: lint::schema::<MaxNodes>,
};

#[derive(Debug, Deserialize)]
struct MaxNodes {
    limit: Maximum,
}

impl SchemaLint for MaxNodes {
    fn check(&self, Subject { schema, .. }: Subject<'_, '_>) -> Option<Violation> {
        self.limit.check(size::expanded_nodes(schema), "subschemas with references expanded")
    }

    fn fix(&self) -> Fix {
        Fix::ShrinkCounts
    }
}
