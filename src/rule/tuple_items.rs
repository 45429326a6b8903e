use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};

pub(super) const RULE: Rule = Rule {
    id: "tuple-items",
    summary: "`items` is a list",
    why: "That is how drafts up to 2019-09 write a tuple. The rewrite lets each position take any of the listed \
        schemas, and sketches the tuple in the description.",
    before: r#"{"a": {"items": [{"type": "string"}, {"type": "number"}], "maxItems": 2}}"#,
    after: r#"{"a": {"items": {"anyOf": [{"type": "string"}, {"type": "number"}]}, "maxItems": 2}}"#,
    test: Test::Node(inspect),
    needs: Needs::Nothing,
    mend: Mend::Widening,
};

fn inspect(Site { node, .. }: Site<'_, '_>, _: &Terms) -> Option<Breach> {
    node.get("items")?.is_array().then(|| Breach::on("items", "`items` is a list"))
}
