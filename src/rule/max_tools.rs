use super::{Breach, Mend, Needs, Rule, Terms, Test};
use crate::catalog::Catalog;

pub(super) const RULE: Rule = Rule {
    id: "max-tools",
    summary: "The catalog has too many tools",
    why: "The limit is on one request, so the tools of other servers count too. Offer fewer tools, or let users \
        choose groups of them.",
    before: "200 tools",
    after: "100 tools",
    test: Test::Catalog(inspect),
    needs: Needs::Limit,
    mend: Mend::ByHand,
};

fn inspect(catalog: &Catalog, terms: &Terms) -> Vec<(Option<usize>, Breach)> {
    terms.over(catalog.tools.len(), "tools").map(|breach| (None, breach)).into_iter().collect()
}
