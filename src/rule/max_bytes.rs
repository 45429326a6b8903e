use super::{Breach, Mend, Needs, Rule, Subject, Terms, Test};

pub(super) const RULE: Rule = Rule {
    id: "max-bytes",
    summary: "The schema is too large",
    why: "Some providers refuse a large schema, and some clients silently strip it. The size is that of compact \
        JSON. The rewrite shares repeats and trims prose before it gives up any constraint.",
    before: r#"{"a": {"type": "string", "examples": ["a long example"]}}"#,
    after: r#"{"a": {"type": "string"}}"#,
    test: Test::Schema(inspect),
    needs: Needs::Limit,
    mend: Mend::Size,
};

fn inspect(Subject { schema, .. }: Subject<'_, '_>, terms: &Terms) -> Option<Breach> {
    terms.over(schema.source.bytes(), "bytes as compact JSON")
}
