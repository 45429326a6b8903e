use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};
use crate::schema::Types;

pub(super) const RULE: Rule = Rule {
    id: "array-items",
    summary: "An array has no `items`",
    why: "The provider refuses it, or takes it for an array of strings.",
    before: r#"{"a": {"type": "array"}}"#,
    after: r#"{"a": {"type": "array", "items": {}}}"#,
    test: Test::Node(inspect),
    needs: Needs::Nothing,
    mend: Mend::Widening,
};

fn inspect(Site { node, .. }: Site<'_, '_>, _: &Terms) -> Option<Breach> {
    (!node.has("items") && Types::declared(node)?.contains(Types::ARRAY))
        .then(|| Breach::at("", "an array has no `items`"))
}
