use serde::Deserialize;

use super::lint::{self, CatalogLint, Fix, ToolList};
use super::parameters::Maximum;
use super::{Rule, Violation};

pub(super) const RULE: Rule = Rule {
    id: "max-catalog-tokens",
    summary: "The tools take too many tokens of every request",
    why: "The rewrite drops what tells a model nothing, shortens the longest descriptions, and then cuts the largest \
        schemas. Every tool keeps its name. If the names alone are too much, hide some tools.",
    before: "90,000 tokens",
    after: "20,000 tokens",
    configure: lint::catalog::<MaxCatalogTokens>,
};

#[derive(Debug, Deserialize)]
struct MaxCatalogTokens {
    limit: Maximum,
}

impl CatalogLint for MaxCatalogTokens {
    fn check(&self, tools: ToolList<'_>) -> Vec<(Option<usize>, Violation)> {
        self.limit.check((tools.tokens)(), "tokens").map(|violation| (None, violation)).into_iter().collect()
    }

    fn fix(&self) -> Fix {
        Fix::FitCatalog(self.limit.get())
    }
}
