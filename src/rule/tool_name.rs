use super::{Breach, Mend, Needs, Rule, Terms, Test};
use crate::catalog::Catalog;

pub(super) const RULE: Rule = Rule {
    id: "tool-name",
    summary: "The name of a tool is not allowed",
    why: "Providers limit the length and the characters of a name, and clients add a prefix of their own. A tool is \
        never renamed for you.",
    before: "tickets/search",
    after: "tickets_search",
    test: Test::Catalog(inspect),
    needs: Needs::Pattern,
    mend: Mend::ByHand,
};

fn inspect(catalog: &Catalog, terms: &Terms) -> Vec<(Option<usize>, Breach)> {
    let Some(pattern) = terms.pattern.as_ref().filter(|_| !catalog.is_bare_schema()) else { return Vec::new() };
    let refused = catalog.tools.iter().enumerate().filter(|(_, tool)| !pattern.is_match(&tool.name));
    refused.map(|(index, _)| (Some(index), Breach::at("", format!("the name must match {pattern}")))).collect()
}
