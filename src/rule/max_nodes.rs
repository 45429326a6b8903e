use super::{Breach, Mend, Needs, Rule, Subject, Terms, Test};
use crate::schema::size;

pub(super) const RULE: Rule = Rule {
    id: "max-nodes",
    summary: "The schema has too many subschemas once references are expanded",
    why: "A few definitions that each use the next twice expand to millions. The rewrite cuts depth until few \
        enough are left.",
    before: "33,000,000 subschemas",
    after: "200,000 subschemas",
    test: Test::Schema(inspect),
    needs: Needs::Limit,
    mend: Mend::Size,
};

fn inspect(Subject { schema, .. }: Subject<'_, '_>, terms: &Terms) -> Option<Breach> {
    terms.over(size::expanded_nodes(schema), "subschemas with references expanded")
}
