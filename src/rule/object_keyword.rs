use super::{Breach, Mend, Needs, Rule, Site, Terms, Test};
use crate::schema::Types;

pub(super) const RULE: Rule = Rule {
    id: "object-keyword",
    summary: "A keyword for objects stands on something else",
    why: "The rewrite drops it where it meant nothing. Without a type, it makes a union of the object and the other \
        types, since a type is never guessed.",
    before: r#"{"a": {"type": "string", "required": ["b"]}}"#,
    after: r#"{"a": {"type": "string"}}"#,
    test: Test::Node(inspect),
    needs: Needs::Keywords,
    mend: Mend::Widening,
};

fn inspect(Site { node, .. }: Site<'_, '_>, terms: &Terms) -> Option<Breach> {
    let name = node.keys().find(|name| terms.lists(name) && Types::declared(node) != Some(Types::OBJECT))?;
    Some(Breach::on(name, format!("`{name}` needs the type `object` beside it")))
}
