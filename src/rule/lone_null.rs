use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::{Json, pointer};
use crate::schema::Types;
use crate::widen::{Draft, Facts};

pub(super) const RULE: Rule = Rule {
    id: "lone-null",
    summary: "A subschema has only the type null",
    why: "Google's SDK takes null only as one of several types. The rewrite lets a string stand beside it, and \
        says in the description that only null is valid.",
    before: r#"{"a": {"type": "null"}}"#,
    after: r#"{"a": {"anyOf": [{"type": "string", "description": "Only null is valid."}, {"type": "null"}]}}"#,
    configure: lint::node::<LoneNull>,
};

#[derive(Debug, Deserialize)]
struct LoneNull {}

impl NodeLint for LoneNull {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let branches = node.get_items("anyOf");
        if !branches.is_empty() && branches.iter().all(is_null) {
            return Some(Violation::on("anyOf", "every branch has the type null"));
        }
        // A branch may be null, so only the parent can tell.
        let property = || {
            Some(pointer::join(
                "/properties",
                node.get_members("properties").iter().find(|(_, property)| is_null(property))?.0.as_str(),
            ))
        };
        let at = node.get("items").filter(|items| is_null(items)).map(|_| "/items".to_owned()).or_else(property)?;
        Some(Violation::at(at, "null is the only type"))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn is_null(node: &Json<'_>) -> bool {
    Types::declared(node) == Some(Types::NULL)
}

fn fix<'a>(draft: &mut Draft<'a>, At { keyword, .. }: At<'_>, context: &Context<'_, 'a>) {
    let Some(value) = draft.node.get(keyword) else { return };
    let widened = |null: &Json<'a>| {
        let mut other = Draft::new(&null.retain(|name, _| name == "description"), draft.dialect);
        other.describe("Only null is valid.");
        if context.stays_shallow {
            return other.node;
        }
        let null = Json::fields([("type", Types::NULL.to_json())]);
        Json::fields([("anyOf", Json::array([other.node.with("type", Types::STRING.to_json()), null]))])
    };
    let value = match keyword {
        "properties" => {
            value.map_children(|_, property| if is_null(property) { widened(property) } else { property.clone() })
        }
        "items" => widened(value),
        _ => Json::array(value.items().first().map(widened)),
    };
    draft.note(keyword, "respelled");
    draft.set(keyword, value);
    draft.answer(keyword, Facts { wider: true, lost_annotations: false });
}
