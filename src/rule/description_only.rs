use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::schema::Types;
use crate::widen::Draft;
use crate::widen::alternatives::is_any;
use crate::widen::portable;

pub(super) const RULE: Rule = Rule {
    id: "description-only",
    summary: "A subschema has a description and nothing else",
    why: "Grammar engines take `{}` for any value, but not this. The rewrite lists every type, or where that is \
        too deep, moves the description to the parent.",
    before: r#"{"a": {"description": "Anything"}}"#,
    after: r#"{"a": {"description": "Anything", "anyOf": [{"type": "string"}, {"type": "number"}]}}"#,
    configure: lint::node::<DescriptionOnly>,
};

#[derive(Debug, Deserialize)]
struct DescriptionOnly {}

impl NodeLint for DescriptionOnly {
    fn check(&self, Site { node, is_root, .. }: Site<'_, '_>) -> Option<Violation> {
        (!is_root && node.has("description") && is_any(node))
            .then(|| Violation::at("", "a subschema has a description and no type"))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn fix<'a>(draft: &mut Draft<'a>, _: At<'_>, context: &Context<'_, 'a>) {
    if context.stays_shallow {
        return portable::blank(draft);
    }
    draft.note("anyOf", "added");
    portable::state_types(draft, Types::ALL, Types::STRING);
}
