use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};

pub(super) const RULE: Rule = Rule {
    id: "root-combinator",
    summary: "The root has a union or a like keyword",
    why: "The provider wants one plain object. The rewrite merges the branches into one that has the arguments of \
        all, and requires what all require.",
    before: r#"{"type": "object", "anyOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]}"#,
    after: r#"{"type": "object", "properties": {"a": {}, "b": {}}}"#,
    test: Test::Node(inspect),
    needs: Needs::Keywords,
    mend: Mend::Widening,
};

fn inspect(Site { node, is_root }: Site<'_, '_>, terms: &Terms) -> Option<Breach> {
    let name = node.keys().find(|name| is_root && terms.lists(name))?;
    Some(Breach::on(name, format!("`{name}` is not allowed at the root")))
}
