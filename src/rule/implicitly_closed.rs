use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};
use crate::schema::Types;

pub(super) const RULE: Rule = Rule {
    id: "implicitly-closed",
    summary: "An object with no properties does not say that it is open",
    why: "The provider takes a missing `additionalProperties` for `false`, so the model can only send `{}`.",
    before: r#"{"a": {"type": "object"}}"#,
    after: r#"{"a": {"type": "object", "additionalProperties": true}}"#,
    test: Test::Node(inspect),
    needs: Needs::Nothing,
    mend: Mend::Widening,
};

fn inspect(Site { node, is_root }: Site<'_, '_>, _: &Terms) -> Option<Breach> {
    let says_more = ["additionalProperties", "anyOf", "oneOf", "allOf", "$ref"].iter().any(|name| node.has(name));
    let is_bare = !is_root && !says_more && node.get_members("properties").is_empty();
    (is_bare && Types::declared(node)?.contains(Types::OBJECT))
        .then(|| Breach::at("", "an open object needs `additionalProperties`"))
}
