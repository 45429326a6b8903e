use serde::Deserialize;

use super::lint::{self, CatalogLint, ToolList};
use super::{Rule, Violation};

pub(super) const RULE: Rule = Rule {
    id: "duplicate-tool",
    summary: "Two tools have the same name",
    why: "A call names its tool, so one of the two can never be called.",
    before: "search, search",
    after: "search_tickets, search_users",
    configure: lint::catalog::<DuplicateTool>,
};

#[derive(Debug, Deserialize)]
struct DuplicateTool {}

impl CatalogLint for DuplicateTool {
    fn check(&self, ToolList { names, .. }: ToolList<'_>) -> Vec<(Option<usize>, Violation)> {
        let mut seen = std::collections::HashSet::new();
        let repeats = names.iter().enumerate().filter(|(_, name)| !seen.insert(**name));
        repeats.map(|(index, _)| (Some(index), Violation::at("", "an earlier tool has the same name"))).collect()
    }
}
