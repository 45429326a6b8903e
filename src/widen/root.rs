//! The root as one plain object.

use std::collections::BTreeSet;

use super::conjoin::conjoin;
use super::draft::{Draft, Facts};
use super::hull::{Alternatives, is_any};
use super::sketch::Hints;
use crate::json::{Json, Text};
use crate::schema::Schema;

/// Merges the target, the `allOf` and the unions of a draft into it, and keeps every property name.
pub(crate) fn flatten_root<'a>(schema: &Schema<'a>, draft: &mut Draft<'a>, hints: Hints<'_, 'a>) {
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

pub(crate) fn argument_names(schema: &Schema<'_>) -> BTreeSet<String> {
    arguments(schema, &schema.root).iter().map(|(name, _)| name.as_str().to_owned()).collect()
}
