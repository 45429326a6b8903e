use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};

pub(super) const RULE: Rule = Rule {
    id: "type-list",
    summary: "`type` is a list",
    why: "The rewrite makes it a union of single types, each with its own keywords. A profile may allow lists that \
        stand without certain keywords.",
    before: r#"{"a": {"type": ["string", "null"], "minLength": 1}}"#,
    after: r#"{"a": {"anyOf": [{"type": "string", "minLength": 1}, {"type": "null"}]}}"#,
    test: Test::Node(inspect),
    needs: Needs::Nothing,
    mend: Mend::Widening,
};

fn inspect(Site { node, .. }: Site<'_, '_>, terms: &Terms) -> Option<Breach> {
    node.get("type").filter(|types| types.is_array())?;
    match node.keys().find(|name| terms.lists(name)) {
        Some(name) => Some(Breach::on("type", format!("`{name}` stands beside a list of types"))),
        None => terms.keywords.is_empty().then(|| Breach::on("type", "`type` is a list")),
    }
}
