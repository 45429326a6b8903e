use serde::Deserialize;

use super::lint::{self, Fix, SchemaLint, Subject};
use super::parameters::Maximum;
use super::{Rule, Violation};
use crate::schema::size;

pub(super) const RULE: Rule = Rule {
    id: "max-properties",
    summary: "The schema names too many properties",
    why: "All properties at all levels count. The rewrite cuts depth until few enough are left.",
    before: "6,000 properties",
    after: "5,000 properties",
    configure: lint::schema::<MaxProperties>,
};

#[derive(Debug, Deserialize)]
struct MaxProperties {
    limit: Maximum,
}

impl SchemaLint for MaxProperties {
    fn check(&self, Subject { schema, .. }: Subject<'_, '_>) -> Option<Violation> {
        self.limit.check(size::as_written(schema, |node| node.get_members("properties").len()), "properties")
    }

    fn fix(&self) -> Fix {
        Fix::ShrinkCounts
    }
}
