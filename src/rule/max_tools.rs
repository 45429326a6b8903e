use serde::Deserialize;

use super::lint::{self, CatalogLint, ToolList};
use super::parameters::Maximum;
use super::{Rule, Violation};

pub(super) const RULE: Rule = Rule {
    id: "max-tools",
    summary: "The catalog has too many tools",
    why: "The limit is on one request, so the tools of other servers count too. Offer fewer tools, or let users \
        choose groups of them.",
    before: "200 tools",
    after: "100 tools",
    configure: lint::catalog::<MaxTools>,
};

#[derive(Debug, Deserialize)]
struct MaxTools {
    limit: Maximum,
}

impl CatalogLint for MaxTools {
    fn check(&self, ToolList { names, .. }: ToolList<'_>) -> Vec<(Option<usize>, Violation)> {
        self.limit.check(names.len(), "tools").map(|violation| (None, violation)).into_iter().collect()
    }
}
