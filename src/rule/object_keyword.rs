use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::parameters::Keywords;
use super::{Rule, Violation};
use crate::schema::{Types, keyword};
use crate::widen::{Draft, respell};

pub(super) const RULE: Rule = Rule {
    id: "object-keyword",
    summary: "A keyword for objects stands on something else",
    why: "The rewrite drops it where it meant nothing. Without a type, it makes a union of the object and the other \
        types, since a type is never guessed.",
    before: r#"{"a": {"type": "string", "required": ["b"]}}"#,
    after: r#"{"a": {"type": "string"}}"#,
    configure: lint::node::<ObjectKeyword>,
};

#[derive(Debug, Deserialize)]
struct ObjectKeyword {
    keywords: Keywords,
}

impl NodeLint for ObjectKeyword {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let name =
            node.keys().find(|name| self.keywords.contains(name) && Types::declared(node) != Some(Types::OBJECT))?;
        Some(Violation::on(name, format!("`{name}` needs the type `object` beside it")))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }

    /// The branches of an object are objects, which they could not tell by themselves.
    fn prepare(&self, draft: &mut Draft<'_>) {
        if Types::declared(&draft.node) == Some(Types::OBJECT) {
            respell::type_branches(draft);
        }
    }
}

fn fix<'a>(draft: &mut Draft<'a>, At { keyword, .. }: At<'_>, context: &Context<'_, 'a>) {
    if context.stays_shallow && !draft.is_root {
        respell::into_description(draft, keyword, context.hints);
    } else if draft.has("anyOf") && !draft.has("type") && !draft.is_root && !draft.is_only_reference() {
        respell::move_into_branches(draft, context.hints, |name| keyword::lookup(name).judges == Types::OBJECT);
    } else {
        respell::one_type_each(draft, keyword);
    }
}
