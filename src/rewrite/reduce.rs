//! The root as one plain object, and the `reduced` presentation that is made from it.

use std::collections::BTreeSet;

use super::bytes::shortened;
use super::conjoin::conjoin;
use super::draft::{Draft, Facts};
use super::hull::{Alternatives, is_any};
use super::sketch::Hints;
use crate::json::{Json, Text};
use crate::schema::{Schema, Types};

/// Merges the target, the `allOf` and the unions of a draft into it, and keeps every property name.
pub(super) fn flatten_root<'a>(schema: &Schema<'a>, draft: &mut Draft<'a>, hints: Hints<'_, 'a>) {
    let named = arguments(schema, &draft.node);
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
            conjoin(draft, &alternatives.hull().0);
            hints.add_cases(draft, &alternatives.nodes);
        }
    }
    draft.settle();

    // A name that some alternative leaves open takes any value, but the model can still be told more.
    let mut properties = draft.node.get_members("properties").to_vec();
    let places: std::collections::HashMap<String, usize> =
        properties.iter().map(|(name, _)| name.as_str().to_owned()).zip(0..).collect();
    for (name, first) in named {
        let place = places.get(name.as_str()).copied();
        if !is_any(&first)
            && place.is_none_or(|place| properties[place].1.members().is_empty() && is_any(&properties[place].1))
        {
            let mut open = Draft::new(&first.retain(|name, _| name == "description"), draft.dialect);
            hints.add(&mut open, &first);
            match place.filter(|_| open.node.is_object()) {
                Some(place) => properties[place].1 = open.node,
                None => properties.push((name, if open.node.is_object() { open.node } else { Json::empty() })),
            }
        } else if place.is_none() {
            properties.push((name, Json::empty()));
        }
    }
    if !properties.is_empty() {
        draft.set("properties", draft.node.get("properties").unwrap_or(&Json::Null).with_members(properties));
    }
}

/// Each argument that `root` or a branch of it names, with the first schema given for it.
fn arguments<'a>(schema: &Schema<'a>, root: &Json<'a>) -> Vec<(Text<'a>, Json<'a>)> {
    let (mut found, mut names, mut visited) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    let mut pending = std::collections::VecDeque::from([root]);
    while let Some(node) = pending.pop_front() {
        if visited.insert(node.id()) {
            found
                .extend(node.get_members("properties").iter().filter(|(name, _)| names.insert(name.as_str())).cloned());
            pending.extend(["allOf", "anyOf", "oneOf"].into_iter().flat_map(|name| node.get_items(name)));
            pending.extend(schema.target(node).map(|target| &target.node));
        }
    }
    found
}

pub(super) fn argument_names(schema: &Schema<'_>) -> BTreeSet<String> {
    arguments(schema, &schema.root).iter().map(|(name, _)| name.as_str().to_owned()).collect()
}

/// How much a reduced schema says besides the names of its arguments.
#[derive(Clone, Copy)]
pub(super) enum Detail {
    /// Types, `required`, and descriptions of up to so many bytes.
    Prose(usize),
    Required,
    Names,
}

/// The arguments of a schema, without anything below them.
pub(super) struct Reduction<'a> {
    root: Json<'a>,
}

impl<'a> Reduction<'a> {
    pub fn of(schema: &Schema<'a>, hints: Hints<'_, 'a>) -> Self {
        let mut draft = Draft { is_root: true, ..Draft::new(&schema.root, schema.dialect) };
        flatten_root(schema, &mut draft, hints);
        let root =
            draft.node.retain(|name, _| matches!(name, "$schema" | "type" | "description" | "properties" | "required"));
        let root = root.map_children(|name, value| match name {
            Some("properties") => value.map_children(|_, argument| outline(schema, argument, hints)),
            _ => value.clone(),
        });
        Self { root }
    }

    pub fn with(&self, detail: Detail) -> Json<'a> {
        let pruned = |node: &Json<'a>, is_root: bool| {
            let prose = match (detail, node.get_str("description")) {
                (Detail::Prose(most), Some(text)) => shortened(text, most),
                _ => None,
            };
            let kept = node.retain(|name, _| match (name, detail) {
                ("description", _) => prose.is_some(),
                ("properties" | "x-mcp-header", _) | (_, Detail::Prose(_)) => true,
                ("type", _) => is_root || node.has("x-mcp-header"),
                ("required", Detail::Required) => true,
                _ => false,
            });
            prose.map_or(kept.clone(), |prose| kept.with("description", Json::string(&prose)))
        };
        pruned(&self.root, true).map_children(|name, value| match name {
            Some("properties") => value.map_children(|_, argument| pruned(argument, false)),
            _ => value.clone(),
        })
    }
}

/// The types and the description of one argument.
fn outline<'a>(schema: &Schema<'a>, argument: &Json<'a>, hints: Hints<'_, 'a>) -> Json<'a> {
    let (hull, _) = Alternatives::of(schema, std::slice::from_ref(argument)).hull();
    let mut draft =
        Draft::new(&hull.retain(|name, _| matches!(name, "type" | "nullable" | "description")), schema.dialect);
    if Types::declared(&hull).is_some_and(|types| types.contains(Types::ARRAY)) {
        draft.set("items", Json::empty());
    }
    for (name, value) in argument.members() {
        if matches!(name.as_str(), "description" | "x-mcp-header") {
            draft.set(name.as_str(), value.clone());
        }
    }
    hints.add(&mut draft, argument);
    draft.node
}
