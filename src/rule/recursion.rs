use super::{Breach, Mend, Needs, Rule, Subject, Terms, Test};
use crate::schema::Count;
use crate::schema::depth::Depths;

pub(super) const RULE: Rule = Rule {
    id: "recursion",
    summary: "The schema refers to itself",
    why: "A provider that expands references cannot expand a cycle. The rewrite ends each cycle at the reference \
        that closes it, and keeps only the type of its target.",
    before: r##"{"next": {"$ref": "#"}}"##,
    after: r#"{"next": {"type": "object", "description": "Shape: {next?: {…}}"}}"#,
    test: Test::Schema(inspect),
    needs: Needs::Nothing,
    mend: Mend::Widening,
};

fn inspect(Subject { schema, .. }: Subject<'_, '_>, _: &Terms) -> Option<Breach> {
    schema
        .depth(Count::Json)
        .is_none()
        .then(|| Breach::at(Depths::new(schema, Count::Json).deepest(), "the schema is recursive"))
}
