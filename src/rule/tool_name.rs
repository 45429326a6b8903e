use serde::Deserialize;

use super::lint::{self, CatalogLint, ToolList};
use super::parameters::TextPattern;
use super::{Rule, Violation};

pub(super) const RULE: Rule = Rule {
    id: "tool-name",
    summary: "The name of a tool is not allowed",
    why: "Providers limit the length and the characters of a name, and clients add a prefix of their own. `rewrite` \
        never renames a tool, but the proxy lists an alias for it and maps calls back.",
    before: "tickets/search",
    after: "tickets_search",
    configure: lint::catalog::<ToolName>,
};

#[derive(Debug, Deserialize)]
struct ToolName {
    pattern: TextPattern,
}

impl CatalogLint for ToolName {
    fn check(&self, ToolList { names, .. }: ToolList<'_>) -> Vec<(Option<usize>, Violation)> {
        let pattern = &*self.pattern;
        let refused = names.iter().enumerate().filter(|(_, name)| !pattern.is_match(name));
        refused.map(|(index, _)| (Some(index), Violation::at("", format!("the name must match {pattern}")))).collect()
    }
}
