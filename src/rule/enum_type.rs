use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};

pub(super) const RULE: Rule = Rule {
    id: "enum-type",
    summary: "An `enum` does not have exactly one type",
    why: "The rewrite adds the type of the values, or splits them by type.",
    before: r#"{"a": {"enum": ["x"]}}"#,
    after: r#"{"a": {"enum": ["x"], "type": "string"}}"#,
    test: Test::Node(inspect),
    needs: Needs::Nothing,
    mend: Mend::Widening,
};

fn inspect(Site { node, .. }: Site<'_, '_>, _: &Terms) -> Option<Breach> {
    (node.has("enum") && node.get_str("type").is_none())
        .then(|| Breach::on("enum", "`enum` needs one `type` beside it"))
}
