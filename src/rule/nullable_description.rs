use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::Json;
use crate::schema::Types;
use crate::widen::{Draft, respell};

pub(super) const RULE: Rule = Rule {
    id: "nullable-description",
    summary: "A description stands where a union with null loses it",
    why: "Google's SDK turns a union of one type and null into that type with `nullable`, and forgets what stood \
        beside the union or in the null branch. The rewrite moves the description into the other branch.",
    before: r#"{"a": {"description": "Due", "anyOf": [{"type": "string"}, {"type": "null"}]}}"#,
    after: r#"{"a": {"anyOf": [{"type": "string", "description": "Due"}, {"type": "null"}]}}"#,
    configure: lint::node::<NullableDescription>,
};

#[derive(Debug, Deserialize)]
struct NullableDescription {}

impl NodeLint for NullableDescription {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let branches = node.get_items("anyOf");
        if !branches.iter().any(is_null) || branches.iter().all(is_null) {
            return None;
        }
        let at = match branches.iter().position(|branch| is_null(branch) && branch.has("description")) {
            Some(described) => format!("/anyOf/{described}/description"),
            None if branches.len() == 2 && node.has("description") => "/description".to_owned(),
            None => return None,
        };
        Some(Violation::at(at, "a union with null loses this description"))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn is_null(node: &Json<'_>) -> bool {
    Types::declared(node) == Some(Types::NULL)
}

fn fix<'a>(draft: &mut Draft<'a>, _: At<'_>, context: &Context<'_, 'a>) {
    let branches = draft.node.get("anyOf").cloned().unwrap_or(Json::Null);
    let stripped = branches.map_children(|_, branch| {
        if !is_null(branch) {
            return branch.clone();
        }
        branch.get_str("description").inspect(|text| draft.describe(&format!("Null: {text}")));
        branch.retain(|name, _| name != "description")
    });
    draft.set("anyOf", stripped);
    if branches.items().len() == 2 {
        respell::move_into_branches(draft, context.hints, |name| name == "description");
    }
}
