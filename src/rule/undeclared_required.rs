use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::Json;
use crate::widen::alternatives::any_other_property;
use crate::widen::{Draft, respell};

pub(super) const RULE: Rule = Rule {
    id: "undeclared-required",
    summary: "`required` names a property that is not declared",
    why: "The rewrite declares it, for any value. Where the provider wants a type on every property, it moves the name \
        into the description instead.",
    before: r#"{"a": {"type": "object", "required": ["b"]}}"#,
    after: r#"{"a": {"type": "object", "required": ["b"], "properties": {"b": {}}}}"#,
    configure: lint::node::<UndeclaredRequired>,
};

#[derive(Debug, Deserialize)]
struct UndeclaredRequired {
    /// `false` if the fix must not declare a property, since that would have no type.
    declare: Option<bool>,
}

impl NodeLint for UndeclaredRequired {
    fn check(&self, Site { node, .. }: Site<'_, '_>) -> Option<Violation> {
        let required = node.get("required")?;
        let declared: std::collections::HashSet<&str> =
            node.get("properties").into_iter().flat_map(Json::keys).collect();
        let name = required.children().filter_map(Json::as_str).find(|name| !declared.contains(name))?;
        Some(Violation::on("required", format!("`{name}` is required but not in `properties`")))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(if self.declare == Some(false) { describe } else { fix })
    }
}

fn describe<'a>(draft: &mut Draft<'a>, At { keyword, .. }: At<'_>, _: &Context<'_, 'a>) {
    let node = draft.node.clone();
    let declared: std::collections::HashSet<&str> = node.get("properties").into_iter().flat_map(Json::keys).collect();
    let names = node.get_items(keyword).iter().filter_map(Json::as_str);
    let (kept, missing): (Vec<&str>, Vec<&str>) = names.partition(|name| declared.contains(name));
    if kept.is_empty() {
        draft.drop(keyword);
    } else {
        draft.note(keyword, "shortened");
        draft.set(keyword, Json::array(kept.into_iter().map(Json::string)));
        draft.facts.wider = true;
    }
    draft.describe(&format!("Also required: {}.", missing.join(", ")));
}

fn fix<'a>(draft: &mut Draft<'a>, At { keyword, .. }: At<'_>, context: &Context<'_, 'a>) {
    if context.stays_shallow {
        return respell::into_description(draft, keyword, context.hints);
    }
    let other = Some(any_other_property(&draft.node)).filter(Json::is_object).unwrap_or_else(Json::empty);
    let declared = draft.node.get("properties").filter(|all| all.is_object()).cloned().unwrap_or_else(Json::empty);
    let mut known: std::collections::HashSet<&str> = declared.keys().collect();
    let node = draft.node.clone();
    let missing = node.get_items("required").iter().filter_map(Json::as_str).filter(|name| known.insert(name));
    let members = declared.members().iter().cloned().chain(missing.map(|name| (name.into(), other.clone()))).collect();
    respell::add_open(draft, "properties", declared.with_members(members));
}
