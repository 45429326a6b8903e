use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::Json;
use crate::schema::Types;
use crate::widen::{Draft, respell};

pub(super) const RULE: Rule = Rule {
    id: "array-items",
    summary: "An array has no `items`",
    why: "The provider refuses it, or takes it for an array of strings.",
    before: r#"{"a": {"type": "array"}}"#,
    after: r#"{"a": {"type": "array", "items": {}}}"#,
    configure: lint::node::<ArrayItems>,
};

#[derive(Debug, Deserialize)]
struct ArrayItems {}

impl NodeLint for ArrayItems {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        (!node.has("items") && Types::declared(node)?.contains(Types::ARRAY))
            .then(|| Violation::at("", "an array has no `items`"))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn fix<'a>(draft: &mut Draft<'a>, _: At<'_>, context: &Context<'_, 'a>) {
    // Where a fix wrote the list of all types, its `items` would get one in turn, and so on for ever.
    if draft.node.origin().is_empty() && Types::declared(&draft.node) == Some(Types::ALL) {
        draft.drop("type");
    } else if context.stays_shallow && !draft.is_root {
        respell::into_description(draft, "type", context.hints);
    } else {
        respell::add_open(draft, "items", Json::empty());
    }
}
