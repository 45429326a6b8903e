use serde::Deserialize;

use super::lint::{self, CatalogLint, ToolList};
use super::parameters::Maximum;
use super::{Rule, Violation};
use crate::json::Json;
use crate::schema::size;

pub(super) const RULE: Rule = Rule {
    id: "max-union-properties",
    summary: "The tools have too many properties with several types in all",
    why: "The provider compiles one grammar for all the strict tools of a request. Leaving one type is no widening, so \
        ask for strict mode on fewer tools.",
    before: "40 such properties",
    after: "10 such properties",
    configure: lint::catalog::<MaxUnionProperties>,
};

#[derive(Debug, Deserialize)]
struct MaxUnionProperties {
    limit: Maximum,
}

impl CatalogLint for MaxUnionProperties {
    fn check(&self, tools: ToolList<'_>) -> Vec<(Option<usize>, Violation)> {
        let found = (tools.sum)(|schema| size::as_written(schema, count_in));
        self.limit
            .check(found, "properties with `anyOf` or a list of types")
            .map(|violation| (None, violation))
            .into_iter()
            .collect()
    }
}

fn count_in(node: &Json<'_>) -> usize {
    let is_union = |property: &Json<'_>| property.has("anyOf") || property.get("type").is_some_and(Json::is_array);
    node.get_members("properties").iter().filter(|(_, property)| is_union(property)).count()
}
