use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::Json;
use crate::schema::Types;
use crate::widen::{Draft, respell};

pub(super) const RULE: Rule = Rule {
    id: "enum-type",
    summary: "An `enum` does not have exactly one type",
    why: "The rewrite adds the type of the values, or splits them by type. A value that the type already rules out goes. \
        A string or a boolean may stand in a list with null.",
    before: r#"{"a": {"enum": ["x"]}}"#,
    after: r#"{"a": {"enum": ["x"], "type": "string"}}"#,
    configure: lint::node::<EnumType>,
};

#[derive(Debug, Deserialize)]
struct EnumType {}

impl NodeLint for EnumType {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let values = node.get("enum")?;
        let is_nullable =
            |types: Types| [Types::STRING, Types::BOOLEAN].iter().any(|&only| types == only | Types::NULL);
        let Some(types) = Types::declared(node).filter(|&types| node.get_str("type").is_some() || is_nullable(types))
        else {
            return Some(Violation::on("enum", "`enum` needs one `type` beside it"));
        };
        let stray = values.items().iter().find(|value| !types.overlaps(Types::of_value(value)))?;
        Some(Violation::on("enum", format!("the value {} of `enum` is not of its type", stray.compact())))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

fn fix<'a>(draft: &mut Draft<'a>, At { keyword, .. }: At<'_>, context: &Context<'_, 'a>) {
    let node = draft.node.clone();
    let types = Types::declared(&node).unwrap_or(Types::ALL);
    let (valid, stray): (Vec<_>, Vec<_>) =
        node.get_items("enum").iter().cloned().partition(|value| types.overlaps(Types::of_value(value)));
    if stray.contains(&Json::Null) && node.get("nullable") == Some(&Json::Bool(true)) {
        draft.take("nullable");
        draft.note("type", "respelled");
        draft.set("type", (types | Types::NULL).to_json());
        draft.facts.wider = true;
    } else if !stray.is_empty() && !valid.is_empty() {
        draft.note("enum", "shortened");
        draft.set("enum", Json::array(valid));
    } else if context.stays_shallow || !stray.is_empty() {
        respell::into_description(draft, keyword, context.hints);
    } else {
        respell::one_type_each(draft, keyword);
    }
}
