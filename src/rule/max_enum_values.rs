use serde::Deserialize;

use super::lint::{self, Fix, SchemaLint, Subject};
use super::parameters::Maximum;
use super::{Rule, Violation};
use crate::schema::size;

pub(super) const RULE: Rule = Rule {
    id: "max-enum-values",
    summary: "The schema lists too many enum values",
    why: "The values of all lists count. The rewrite drops the longest lists, and sketches them in their \
        descriptions.",
    before: "1,500 values",
    after: "1,000 values",
    configure: lint::schema::<MaxEnumValues>,
};

#[derive(Debug, Deserialize)]
struct MaxEnumValues {
    limit: Maximum,
}

impl SchemaLint for MaxEnumValues {
    fn check(&self, Subject { schema, .. }: Subject<'_, '_>) -> Option<Violation> {
        self.limit.check(size::as_written(schema, |node| node.get_items("enum").len()), "enum values")
    }

    fn fix(&self) -> Fix {
        Fix::ShrinkCounts
    }
}
