use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::widen::respell;

pub(super) const RULE: Rule = Rule {
    id: "tuple-items",
    summary: "`items` is a list",
    why: "That is how drafts up to 2019-09 write a tuple. The rewrite lets each position take any of the listed \
        schemas, and sketches the tuple in the description.",
    before: r#"{"a": {"items": [{"type": "string"}, {"type": "number"}], "maxItems": 2}}"#,
    after: r#"{"a": {"items": {"anyOf": [{"type": "string"}, {"type": "number"}]}, "maxItems": 2}}"#,
    configure: lint::node::<TupleItems>,
};

#[derive(Debug, Deserialize)]
struct TupleItems {}

impl NodeLint for TupleItems {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        node.get("items")?.is_array().then(|| Violation::on("items", "`items` is a list"))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(|draft, _, context| respell::tuple_as_list(draft, context.hints))
    }
}
