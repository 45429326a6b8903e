use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};
use crate::json::Json;
use crate::schema::Types;

pub(super) const RULE: Rule = Rule {
    id: "open-object",
    summary: "An object allows properties that it does not name",
    why: "Strict mode needs every object closed. Closing one is no widening.",
    before: r#"{"a": {"type": "object"}}"#,
    after: r#"{"a": {"type": "object", "additionalProperties": false}}"#,
    test: Test::Node(inspect),
    needs: Needs::Nothing,
    mend: Mend::ByHand,
};

fn inspect(Site { node, .. }: Site<'_, '_>, _: &Terms) -> Option<Breach> {
    let is_open = node.get("additionalProperties") != Some(&Json::Bool(false));
    (is_open && Types::declared(node)?.contains(Types::OBJECT))
        .then(|| Breach::at("", "an object lacks `additionalProperties: false`"))
}
