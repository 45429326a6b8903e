use super::{Breach, Mend, Needs, Rule, Subject, Terms, Test};
use crate::schema::size;

pub(super) const RULE: Rule = Rule {
    id: "max-properties",
    summary: "The schema names too many properties",
    why: "All properties at all levels count. The rewrite cuts depth until few enough are left.",
    before: "6,000 properties",
    after: "5,000 properties",
    test: Test::Schema(inspect),
    needs: Needs::Limit,
    mend: Mend::Size,
};

fn inspect(Subject { schema, .. }: Subject<'_, '_>, terms: &Terms) -> Option<Breach> {
    terms.over(size::as_written(schema, |node| node.get_members("properties").len()), "properties")
}
