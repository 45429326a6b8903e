use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::lint::{self, At, Context, Fix, NodeLint, Site};
use super::{Rule, Violation};
use crate::json::recurse;
use crate::json::{Json, pointer};
use crate::schema::{Schema, Types};
use crate::widen::alternatives::Alternatives;
use crate::widen::alternatives::is_any;
use crate::widen::{Draft, respell};

pub(super) const RULE: Rule = Rule {
    id: "endless-reference",
    summary: "A required argument seems to have no finite value",
    why: "The provider's validator looks for a way to end each reference, and sees none through `oneOf`, an \
        untyped subschema or a list of the same definition. The rewrite writes the target in the place of the \
        reference. If that is not enough, it says in words which arguments are required.",
    before: r##"{"type": "object", "properties": {"a": {"$ref": "#/$defs/a"}}, "required": ["a"], "$defs": {"a": {"oneOf": [{}]}}}"##,
    after: r#"{"type": "object", "properties": {"a": {"oneOf": [{}]}}, "required": ["a"]}"#,
    configure: lint::node::<EndlessReference>,
};

#[derive(Debug, Deserialize)]
struct EndlessReference {}

impl NodeLint for EndlessReference {
    fn check(&self, Site { node, is_root, schema, .. }: Site<'_, '_>) -> Option<Violation> {
        if !is_root {
            return None;
        }
        let is_endless = |node: &Json<'_>| !ends(schema, node, &mut FxHashSet::default());
        let holds_itself = |target: &Json<'_>| {
            let mut items = required(target).filter_map(|(_, property)| schema.target(property.get("items")?));
            items.any(|inner| inner.node.id() == target.id())
        };
        let leads_nowhere =
            |target: &Json<'_>| target.has("oneOf") || is_any(target) || holds_itself(target) || is_endless(target);
        if let Some((name, _)) = required(node)
            .find(|(_, argument)| schema.target(argument).is_some_and(|target| leads_nowhere(&target.node)))
        {
            return Some(Violation::at(
                pointer::join("/properties", name),
                format!("the reference of `{name}` counts as endless"),
            ));
        }
        let is_refused =
            node.has("required") && is_endless(node) && schema.all_targets().any(|target| is_endless(&target.node));
        is_refused.then(|| Violation::on("required", "every required argument counts as endless"))
    }

    fn fix(&self) -> Fix {
        Fix::Edit(fix)
    }
}

/// The required properties of `node`.
fn required<'n, 'a>(node: &'n Json<'a>) -> impl Iterator<Item = (&'n str, &'n Json<'a>)> {
    let names: FxHashSet<&str> = node.get_items("required").iter().filter_map(Json::as_str).collect();
    let properties = node.get_members("properties").iter().map(|(name, property)| (name.as_str(), property));
    properties.filter(move |(name, _)| names.contains(name))
}

/// Whether the provider sees an end: a scalar, `{}`, or an object that requires nothing, by any one way down.
fn ends(schema: &Schema<'_>, node: &Json<'_>, seen: &mut FxHashSet<usize>) -> bool {
    if node.members().is_empty() {
        return true;
    }
    if !seen.insert(node.id()) {
        return false;
    }
    let mut ends = |inner: &Json<'_>| recurse(|| ends(schema, inner, seen));
    let by_type = match Types::declared(node) {
        None => false,
        Some(Types::ARRAY) => node.get("items").is_none_or(&mut ends),
        Some(Types::OBJECT) => required(node).next().is_none() || required(node).any(|(_, property)| ends(property)),
        Some(_) => true,
    };
    by_type
        || node.get_items("anyOf").iter().any(&mut ends)
        || schema.target(node).is_some_and(|target| ends(&target.node))
}

fn fix<'a>(draft: &mut Draft<'a>, At { keyword, entry }: At<'_>, context: &Context<'_, 'a>) {
    let node = draft.node.clone();
    let Some((properties, argument)) =
        node.get("properties").and_then(|all| Some((all, all.get(entry)?))).filter(|_| keyword == "properties")
    else {
        return respell::into_description(draft, "required", context.hints);
    };
    let mut expanded = Draft::new(argument, draft.dialect);
    expanded.note("$ref", "expanded");
    Alternatives::opened(context.schema, &mut expanded);
    draft.notes.append(&mut expanded.notes);
    draft.set("properties", properties.with(entry, expanded.node));
    draft.answer("properties", expanded.facts);
}
