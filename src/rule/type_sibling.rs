use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};

pub(super) const RULE: Rule = Rule {
    id: "type-sibling",
    summary: "`type` stands beside a union or a reference",
    why: "The rewrite moves the type into the branches, or leaves it to the target. At the root it merges the \
        branches.",
    before: r#"{"a": {"type": "string", "anyOf": [{"minLength": 2}, {"maxLength": 0}]}}"#,
    after: r#"{"a": {"anyOf": [{"minLength": 2, "type": "string"}, {"maxLength": 0, "type": "string"}]}}"#,
    test: Test::Node(inspect),
    needs: Needs::Keywords,
    mend: Mend::Widening,
};

fn inspect(Site { node, .. }: Site<'_, '_>, terms: &Terms) -> Option<Breach> {
    let name = node.keys().find(|name| terms.lists(name) && node.has("type"))?;
    Some(Breach::on(name, format!("`type` stands beside `{name}`")))
}
