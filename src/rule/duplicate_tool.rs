use super::{Breach, Mend, Needs, Rule, Terms, Test};
use crate::catalog::Catalog;

pub(super) const RULE: Rule = Rule {
    id: "duplicate-tool",
    summary: "Two tools have the same name",
    why: "A call names its tool, so one of the two can never be called.",
    before: "search, search",
    after: "search_tickets, search_users",
    test: Test::Catalog(inspect),
    needs: Needs::Nothing,
    mend: Mend::ByHand,
};

fn inspect(catalog: &Catalog, _: &Terms) -> Vec<(Option<usize>, Breach)> {
    let mut seen = std::collections::HashSet::new();
    let repeats = catalog.tools.iter().enumerate().filter(|(_, tool)| !seen.insert(tool.name.as_str()));
    repeats.map(|(index, _)| (Some(index), Breach::at("", "an earlier tool has the same name"))).collect()
}
