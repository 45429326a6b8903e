//! Saves the levels of a union without a list of types, and without a hull that repeats its branches' keywords.

use super::conjoin::conjoin;
use super::draft::Draft;
use super::hull::{Alternatives, any_of, is_any};
use super::portable;
use super::sketch::Hints;
use super::unions::{Fits, UNION_LEVELS, too_deep, without_union};
use crate::json::Json;
use crate::schema::{Schema, Types};

/// With no more room than this, a branch could not name its properties.
const NAMELESS_ROOM: usize = UNION_LEVELS + 1;
/// With more room, many branches tell a model more by standing apart than two more levels would.
const MOST_ROOM_FOR_MANY: usize = 5;
const FEW_BRANCHES: usize = 3;
/// A merge copies the targets of its branches, so with more room the copies would multiply.
const MOST_ROOM: usize = 10;
const MOST_ROOM_FOR_LIFTING: usize = 6;
const MOST_SKETCHED_PROPERTIES: usize = 64;

/// `pads` says whether an object takes a level even without properties.
pub(super) fn merge<'a>(
    schema: &Schema<'a>,
    draft: &mut Draft<'a>,
    room: usize,
    pads: bool,
    hints: Hints<'_, 'a>,
    fits: Fits<'_, 'a>,
) {
    if draft.is_only_reference() || room > MOST_ROOM {
        return;
    }
    let whole = draft.node.clone();
    if room <= NAMELESS_ROOM && too_deep(draft, "allOf", room, fits).is_some() {
        draft.note("allOf", "merged");
        Alternatives::opened(schema, draft);
    }
    for name in ["anyOf", "oneOf"] {
        let Some(branches) = too_deep(draft, name, room, fits) else { continue };
        let alternatives = Alternatives::of(schema, branches.items());
        let hull = with_joined_choices(schema, &alternatives.hull().0);
        let types = Types::declared(&hull).unwrap_or(Types::ALL) & Types::declared(&draft.node).unwrap_or(Types::ALL);
        let allows_objects = |node: &Json<'a>| Types::allowed(node, schema.dialect).overlaps(Types::OBJECT);
        let (objects, others): (Vec<_>, Vec<_>) = alternatives.nodes.iter().cloned().partition(allows_objects);
        let pays = room <= most_room(&hull, &objects);
        // A branch that cannot even keep its type makes the whole union accept anything.
        let is_void = room < UNION_LEVELS
            || (room == UNION_LEVELS && (types.overlaps(Types::ARRAY) || (pads && !objects.is_empty())));
        let can_split = room > UNION_LEVELS
            && hull.has("properties")
            && hull.get("additionalProperties").is_none_or(|other| !other.is_object())
            && objects.iter().all(|node| Types::declared(node) == Some(Types::OBJECT))
            && !draft.has("type")
            && (name == "anyOf" || !draft.has("anyOf"));
        let merged = if pays && types.is_single() {
            hull.with("type", types.to_json())
        } else if pays && can_split {
            // `properties` judges objects alone, so it can stand two levels above the branch for them.
            let branches = portable::type_branches(Types::OBJECT, Types::NONE).into_iter().chain(others);
            hull.retain(|name, _| matches!(name, "properties" | "required" | "description"))
                .with("anyOf", Json::array(branches))
        } else if is_void {
            hull.retain(|name, _| name == "description")
        } else {
            let has_union = |branch: &Json<'a>| {
                schema.same_value(branch).iter().any(|inner| inner.has("anyOf") || inner.has("oneOf"))
            };
            // A union within a union costs two more levels, and says no more than one long one.
            if room <= MOST_ROOM_FOR_LIFTING
                && branches.items().iter().any(has_union)
                && (name == "anyOf" || !draft.has("anyOf"))
                && !alternatives.nodes.is_empty()
            {
                *draft = without_union(draft, name);
                draft.set("anyOf", Json::array(alternatives.nodes));
            }
            continue;
        };
        *draft = without_union(draft, name);
        conjoin(draft, &merged);
        portable::keep_open(draft);
        if room >= UNION_LEVELS && merged.has("properties") {
            hints.add_cases(draft, &objects);
            sketch_open_properties(draft, &objects, hints);
        } else if !types.is_single() {
            hints.add(draft, &whole);
        }
    }
}

/// A discriminator reads better as one `enum` than as a union of its values.
fn with_joined_choices<'a>(schema: &Schema<'a>, hull: &Json<'a>) -> Json<'a> {
    let joined = |property: &Json<'a>| {
        let choices = property.get_items("anyOf");
        let is_choice = |node: &Json<'a>| node.keys().all(|name| matches!(name, "type" | "const" | "enum"));
        let joined = (property.members().len() == 1 && choices.iter().all(is_choice))
            .then(|| Alternatives::of(schema, choices).exact_hull())??;
        (joined.has("enum") && joined.get_str("type").is_some()).then_some(joined)
    };
    hull.map_children(|name, value| match name {
        Some("properties") => value.map_children(|_, property| joined(property).unwrap_or_else(|| property.clone())),
        _ => value.clone(),
    })
}

/// The most room in which the hull of `objects` says more than they do as branches.
fn most_room<'a>(hull: &Json<'a>, objects: &[Json<'a>]) -> usize {
    match objects.len() {
        0 | 1 => MOST_ROOM,
        _ if open_properties(hull).any(|name| !is_any(&declared(objects, name))) => NAMELESS_ROOM,
        ..=FEW_BRANCHES => MOST_ROOM,
        _ => MOST_ROOM_FOR_MANY,
    }
}

/// A name that one alternative leaves open takes any value in the hull.
fn open_properties<'h>(hull: &'h Json<'_>) -> impl Iterator<Item = &'h str> {
    let open = hull
        .get_members("properties")
        .iter()
        .filter(|(_, property)| property.is_object() && property.members().is_empty());
    open.map(|(name, _)| name.as_str()).take(MOST_SKETCHED_PROPERTIES)
}

fn declared<'a>(objects: &[Json<'a>], name: &str) -> Json<'a> {
    any_of(objects.iter().filter_map(|node| node.get("properties")?.get(name)).cloned().collect())
}

fn sketch_open_properties<'a>(draft: &mut Draft<'a>, objects: &[Json<'a>], hints: Hints<'_, 'a>) {
    let merged = draft.node.clone();
    for name in open_properties(&merged) {
        if let Some(sketch) = hints.sketch_of(&declared(objects, name)) {
            draft.describe_part("properties", Some(name), &sketch);
        }
    }
}
