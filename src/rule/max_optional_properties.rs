use serde::Deserialize;

use super::lint::{self, CatalogLint, ToolList};
use super::parameters::Maximum;
use super::{Rule, Violation};
use crate::json::Json;
use crate::schema::size;

pub(super) const RULE: Rule = Rule {
    id: "max-optional-properties",
    summary: "The tools have too many optional properties in all",
    why: "The provider compiles one grammar for all the strict tools of a request. Requiring one is no widening, so \
        ask for strict mode on fewer tools.",
    before: "40 such properties",
    after: "10 such properties",
    configure: lint::catalog::<MaxOptionalProperties>,
};

#[derive(Debug, Deserialize)]
struct MaxOptionalProperties {
    limit: Maximum,
}

impl CatalogLint for MaxOptionalProperties {
    fn check(&self, tools: ToolList<'_>) -> Vec<(Option<usize>, Violation)> {
        let found = (tools.sum)(|schema| size::as_written(schema, count_in));
        self.limit.check(found, "optional properties").map(|violation| (None, violation)).into_iter().collect()
    }
}

fn count_in(node: &Json<'_>) -> usize {
    let required: std::collections::HashSet<&str> =
        node.get_items("required").iter().filter_map(Json::as_str).collect();
    node.get("properties").into_iter().flat_map(Json::keys).filter(|name| !required.contains(name)).count()
}
