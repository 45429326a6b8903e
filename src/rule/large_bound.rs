use serde::Deserialize;

use super::lint::{self, Fix, NodeLint, Site};
use super::parameters::Maximum;
use super::{Rule, Violation};
use crate::json::Json;

pub(super) const RULE: Rule = Rule {
    id: "large-bound",
    summary: "A bound on a length is too large for a grammar",
    why: "A grammar spells out each repetition, and the server silently goes on without it when there are too \
        many. The rewrite moves the bound into the description.",
    before: r#"{"a": {"type": "string", "maxLength": 10000}}"#,
    after: r#"{"a": {"type": "string", "description": "maxLength: 10000."}}"#,
    configure: lint::node::<LargeBound>,
};

#[derive(Debug, Deserialize)]
struct LargeBound {
    limit: Maximum,
    /// The bounds that the limit is for. With none, it is for all four.
    #[serde(default)]
    keywords: Vec<String>,
}

impl NodeLint for LargeBound {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let limit = self.limit.get();
        let is_large = |name: &&str| node.get(name).and_then(Json::as_f64).is_some_and(|bound| bound > limit as f64);
        let is_meant = |name: &&str| self.keywords.is_empty() || self.keywords.iter().any(|listed| listed == name);
        let name = ["minLength", "maxLength", "minItems", "maxItems"].into_iter().filter(is_meant).find(is_large)?;
        Some(Violation::on(name, format!("`{name}` is above {limit}")))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(lint::describe_instead)
    }
}
