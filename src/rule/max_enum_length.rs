use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::parameters::Maximum;
use super::{Rule, Violation};

pub(super) const RULE: Rule = Rule {
    id: "max-enum-length",
    summary: "One `enum` has too many values",
    why: "The rewrite drops the list, keeps its type, and sketches its first values in the description.",
    before: "enum: 1,500 values",
    after: "type: string",
    configure: lint::node::<MaxEnumLength>,
};

#[derive(Debug, Deserialize)]
struct MaxEnumLength {
    limit: Maximum,
}

impl NodeLint for MaxEnumLength {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        Some(Violation::on("enum", self.limit.check(node.get_items("enum").len(), "values in one `enum`")?.message))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(lint::describe_instead)
    }
}
