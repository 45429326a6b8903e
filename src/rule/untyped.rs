use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};

pub(super) const RULE: Rule = Rule {
    id: "untyped",
    summary: "A subschema has no type",
    why: "A schema for any value has no type to give, so no widening can mend this.",
    before: r#"{"a": {}}"#,
    after: r#"{"a": {"type": "string"}}"#,
    test: Test::Node(inspect),
    needs: Needs::Nothing,
    mend: Mend::ByHand,
};

fn inspect(Site { node, .. }: Site<'_, '_>, _: &Terms) -> Option<Breach> {
    (node.is_object() && !["type", "anyOf", "$ref"].iter().any(|name| node.has(name)))
        .then(|| Breach::at("", "a subschema has no `type`"))
}
