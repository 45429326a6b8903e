use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};
use crate::json::Json;

pub(super) const RULE: Rule = Rule {
    id: "undeclared-required",
    summary: "`required` names a property that is not declared",
    why: "The rewrite declares it, for any value.",
    before: r#"{"a": {"type": "object", "required": ["b"]}}"#,
    after: r#"{"a": {"type": "object", "required": ["b"], "properties": {"b": {}}}}"#,
    test: Test::Node(inspect),
    needs: Needs::Nothing,
    mend: Mend::Widening,
};

fn inspect(Site { node, .. }: Site<'_, '_>, _: &Terms) -> Option<Breach> {
    let required = node.get("required")?;
    let declared: std::collections::HashSet<&str> = node.get("properties").into_iter().flat_map(Json::keys).collect();
    let name = required.children().filter_map(Json::as_str).find(|name| !declared.contains(name))?;
    Some(Breach::on("required", format!("`{name}` is required but not in `properties`")))
}
