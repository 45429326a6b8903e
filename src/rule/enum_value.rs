use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};

pub(super) const RULE: Rule = Rule {
    id: "enum-value",
    summary: "An `enum` has a value that is empty or no string",
    why: "Turning numbers into strings would reject every valid call. The rewrite keeps the type and moves the \
        values into the description.",
    before: r#"{"a": {"type": "integer", "enum": [1, 2]}}"#,
    after: r#"{"a": {"type": "integer", "description": "One of: 1, 2."}}"#,
    test: Test::Node(inspect),
    needs: Needs::Nothing,
    mend: Mend::Widening,
};

fn inspect(Site { node, .. }: Site<'_, '_>, _: &Terms) -> Option<Breach> {
    let refused = node.get_items("enum").iter().any(|value| value.as_str().is_none_or(str::is_empty));
    refused.then(|| Breach::on("enum", "the values of `enum` must be strings, and not empty"))
}
