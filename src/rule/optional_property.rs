use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};
use crate::json::{Json, pointer};

pub(super) const RULE: Rule = Rule {
    id: "optional-property",
    summary: "A property is not required",
    why: "Strict mode needs every property required; an optional one is written as a union with null. Requiring one \
        is no widening.",
    before: r#"{"type": "object", "properties": {"a": {"type": "string"}}}"#,
    after: r#"{"type": "object", "properties": {"a": {"type": ["string", "null"]}}, "required": ["a"]}"#,
    test: Test::Node(inspect),
    needs: Needs::Nothing,
    mend: Mend::ByHand,
};

fn inspect(Site { node, .. }: Site<'_, '_>, _: &Terms) -> Option<Breach> {
    let required: std::collections::HashSet<&str> =
        node.get_items("required").iter().filter_map(Json::as_str).collect();
    let name = node.get("properties")?.keys().find(|name| !required.contains(name))?;
    Some(Breach::at(pointer::join("/properties", name), format!("`{name}` is not in `required`")))
}
