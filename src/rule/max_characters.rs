use serde::Deserialize;

use super::lint::{self, Fix, SchemaLint, Subject};
use super::parameters::Maximum;
use super::{Rule, Violation};
use crate::schema::size;

pub(super) const RULE: Rule = Rule {
    id: "max-characters",
    summary: "The names and values in the schema are too long in sum",
    why: "The names of properties and definitions count, and the strings in `enum` and `const`. The rewrite drops \
        the longest lists, and then cuts depth.",
    before: "150,000 characters",
    after: "120,000 characters",
    configure: lint::schema::<MaxCharacters>,
};

#[derive(Debug, Deserialize)]
struct MaxCharacters {
    limit: Maximum,
}

impl SchemaLint for MaxCharacters {
    fn check(&self, Subject { schema, .. }: Subject<'_, '_>) -> Option<Violation> {
        self.limit.check(size::characters(schema), "characters of names and values")
    }

    fn fix(&self) -> Fix {
        Fix::ShrinkCounts
    }
}
