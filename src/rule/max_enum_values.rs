use super::{Breach, Mend, Needs, Rule, Subject, Terms, Test};
use crate::schema::size;

pub(super) const RULE: Rule = Rule {
    id: "max-enum-values",
    summary: "The schema lists too many enum values",
    why: "The values of all lists count. The rewrite drops the longest lists, and sketches them in their \
        descriptions.",
    before: "1,500 values",
    after: "1,000 values",
    test: Test::Schema(inspect),
    needs: Needs::Limit,
    mend: Mend::Size,
};

fn inspect(Subject { schema, .. }: Subject<'_, '_>, terms: &Terms) -> Option<Breach> {
    terms.over(size::as_written(schema, |node| node.get_items("enum").len()), "enum values")
}
