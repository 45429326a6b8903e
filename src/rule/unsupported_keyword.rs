use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};

pub(super) const RULE: Rule = Rule {
    id: "unsupported-keyword",
    summary: "The provider does not know a keyword",
    why: "The rewrite respells it where it can: `const` as `enum`, `oneOf` as `anyOf`, a reference as its target. \
        Otherwise it drops the keyword and puts its meaning in the description. `x-mcp-header` is left and \
        reported, since calls fail without it.",
    before: r#"{"a": {"type": "string", "const": "x"}}"#,
    after: r#"{"a": {"type": "string", "enum": ["x"]}}"#,
    test: Test::Node(inspect),
    needs: Needs::Keywords,
    mend: Mend::Widening,
};

fn inspect(Site { node, .. }: Site<'_, '_>, terms: &Terms) -> Option<Breach> {
    let name = node.keys().filter(|name| terms.refuses(name)).min_by_key(|name| *name == "x-mcp-header")?;
    Some(Breach { is_final: name == "x-mcp-header", ..Breach::on(name, format!("`{name}` is not supported")) })
}
