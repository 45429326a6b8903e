//! The root as one plain object.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::alternatives::{Alternatives, any_of, is_any};
use super::conjoin::conjoin;
use super::draft::{Draft, Facts};
use super::portable;
use super::sketch::Hints;
use crate::json::{Json, Text};
use crate::schema::{Schema, Types};

/// Merges the target, the `allOf` and the unions of a draft into it, and keeps every property name.
pub(crate) fn flatten_root<'a>(schema: &Schema<'a>, draft: &mut Draft<'a>, hints: Hints<'_, 'a>) {
    let named = declarations(schema, &draft.node);
    if draft.has("allOf") {
        draft.note("allOf", "merged");
    }
    Alternatives::opened(schema, draft);
    for name in ["anyOf", "oneOf"] {
        if draft.has(name) {
            draft.note(name, "merged");
            draft.facts |= Facts::ALL;
            draft.drop("discriminator");
            let branches = draft.take(name).unwrap_or(Json::Null);
            let alternatives = Alternatives::of(schema, branches.items());
            conjoin(draft, &alternatives.merged().0);
            hints.add_cases(draft, &alternatives.nodes);
        }
    }
    draft.settle();

    let mut properties = draft.node.get_members("properties").to_vec();
    let places: std::collections::HashMap<String, usize> =
        properties.iter().map(|(name, _)| name.as_str().to_owned()).zip(0..).collect();
    for (name, declared) in named {
        match places.get(name.as_str()).map(|&place| &mut properties[place].1) {
            Some(merged) if merged.members().is_empty() && is_any(merged) => {
                *merged = open_argument(schema, &declared, hints)
            }
            Some(_) => {}
            None => properties.push((name, open_argument(schema, &declared, hints))),
        }
    }
    if !properties.is_empty() {
        draft.set("properties", draft.node.get("properties").unwrap_or(&Json::Null).with_members(properties));
    }
}

/// Each property that `node` or a branch of it names, with every schema given for it.
pub(crate) fn declarations<'a>(schema: &Schema<'a>, node: &Json<'a>) -> Vec<(Text<'a>, Vec<Json<'a>>)> {
    let mut found: Vec<(Text<'a>, Vec<Json<'a>>)> = Vec::new();
    let mut places = FxHashMap::default();
    for (name, property) in schema.same_value(node).into_iter().flat_map(|node| node.get_members("properties")) {
        let place = *places.entry(name.as_str()).or_insert(found.len());
        if place == found.len() {
            found.push((name.clone(), Vec::new()));
        }
        found[place].1.push(property.clone());
    }
    found
}

/// An argument that some alternative leaves open. It takes any value, but the model can still be told more.
fn open_argument<'a>(schema: &Schema<'a>, declared: &[Json<'a>], hints: Hints<'_, 'a>) -> Json<'a> {
    let Some(first) = declared.iter().find(|node| node.is_object() && !is_any(node)) else { return Json::empty() };
    let mut open = Draft::new(&first.retain(|name, _| name == "description"), schema.dialect);
    if !hints.is_portable {
        hints.add(&mut open, first);
        return open.node;
    }
    let all = any_of(declared.iter().map(|node| node.retain(|name, _| name != "description")).collect());
    hints.add(&mut open, &all);
    let says_more = |node: &&Json<'a>| node.levels() > 1 || node.has("$ref");
    let detailed = [&all].into_iter().filter(says_more).flat_map(|all| {
        if declared.len() > 1 && all.members().len() == 1 && all.has("anyOf") {
            all.get_items("anyOf")
        } else {
            std::slice::from_ref(all)
        }
    });
    let types = portable::type_branches(Types::ALL, Types::possible(schema, &all));
    open.node.with("anyOf", Json::array(detailed.cloned().chain(types)))
}

pub(crate) fn argument_names(schema: &Schema<'_>) -> BTreeSet<String> {
    declarations(schema, &schema.root).iter().map(|(name, _)| name.as_str().to_owned()).collect()
}

/// The ids of the schemas of the top-level arguments, and of their targets.
pub(crate) fn argument_ids(schema: &Schema<'_>) -> FxHashSet<usize> {
    let declared = declarations(schema, &schema.root);
    let nodes = declared.iter().flat_map(|(_, all)| all);
    nodes
        .flat_map(|node| [node].into_iter().chain(schema.target(node).map(|target| &target.node)))
        .map(Json::id)
        .collect()
}
