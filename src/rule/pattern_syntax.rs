use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};

pub(super) const RULE: Rule = Rule {
    id: "pattern-syntax",
    summary: "A regular expression uses syntax that the provider lacks",
    why: "Look-around and Unicode classes are the usual causes. The rewrite moves that pattern into the \
        description.",
    before: r#"{"a": {"type": "string", "pattern": "^(?!-)"}}"#,
    after: r#"{"a": {"type": "string", "description": "Must match ^(?!-)"}}"#,
    test: Test::Node(inspect),
    needs: Needs::Pattern,
    mend: Mend::Widening,
};

fn inspect(Site { node, .. }: Site<'_, '_>, terms: &Terms) -> Option<Breach> {
    let refused = |pattern: &str| terms.pattern.as_ref()?.find(pattern).map(|found| found.as_str().to_owned());
    let in_names = || Some(("patternProperties", node.get("patternProperties")?.keys().find_map(refused)?));
    let (name, syntax) =
        node.get_str("pattern").and_then(refused).map(|syntax| ("pattern", syntax)).or_else(in_names)?;
    Some(Breach::on(name, format!("`{name}` uses `{syntax}`")))
}
