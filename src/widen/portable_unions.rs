//! Saves the levels of a union without a list of types, and without a merged schema that repeats its branches' keywords.

use super::alternatives::{Alternatives, any_of, is_any};
use super::conjoin::conjoin;
use super::draft::Draft;
use super::portable;
use super::sketch::Hints;
use super::unions::{Fits, UNION_LEVELS, too_deep, without_union};
use crate::json::Json;
use crate::schema::{Schema, Types};

/// With no more levels than this, a branch could not name its properties.
const NAMELESS_LEVELS: usize = UNION_LEVELS + 1;
/// With more levels, many branches tell a model more by standing apart than two more levels would.
const MAX_LEVELS_FOR_MANY: usize = 5;
const FEW_BRANCHES: usize = 3;
/// A merge copies the targets of its branches, so with more levels the copies would multiply.
const MAX_LEVELS: usize = 10;
const MAX_LEVELS_FOR_LIFTING: usize = 6;
const MAX_SKETCHED_PROPERTIES: usize = 64;

/// `pads` says whether an object takes a level even without properties.
pub(super) fn merge<'a>(
    schema: &Schema<'a>,
    draft: &mut Draft<'a>,
    levels_left: usize,
    pads: bool,
    hints: Hints<'_, 'a>,
    fits: Fits<'_, 'a>,
) {
    if draft.is_only_reference() || levels_left > MAX_LEVELS {
        return;
    }
    let whole = draft.node.clone();
    if levels_left <= NAMELESS_LEVELS && too_deep(draft, "allOf", levels_left, fits).is_some() {
        draft.note("allOf", "merged");
        Alternatives::opened(schema, draft);
    }
    for name in ["anyOf", "oneOf"] {
        let Some(branches) = too_deep(draft, name, levels_left, fits) else { continue };
        let alternatives = Alternatives::of(schema, branches.items());
        let joined = with_joined_choices(schema, &alternatives.merged().0);
        let types = Types::declared(&joined).unwrap_or(Types::ALL) & Types::declared(&draft.node).unwrap_or(Types::ALL);
        let allows_objects = |node: &Json<'a>| Types::allowed(node, schema.dialect).overlaps(Types::OBJECT);
        let (objects, others): (Vec<_>, Vec<_>) = alternatives.nodes.iter().cloned().partition(allows_objects);
        let pays = levels_left <= max_levels(&joined, &objects);
        // A branch that cannot even keep its type makes the whole union accept anything.
        let is_void = levels_left < UNION_LEVELS
            || (levels_left == UNION_LEVELS && (types.overlaps(Types::ARRAY) || (pads && !objects.is_empty())));
        let can_split = levels_left > UNION_LEVELS
            && joined.has("properties")
            && joined.get("additionalProperties").is_none_or(|other| !other.is_object())
            && objects.iter().all(|node| Types::declared(node) == Some(Types::OBJECT))
            && !draft.has("type")
            && (name == "anyOf" || !draft.has("anyOf"));
        let merged = if pays && types.is_single() {
            joined.with("type", types.to_json())
        } else if pays && can_split {
            // `properties` judges objects alone, so it can stand two levels above the branch for them.
            let branches = portable::type_branches(Types::OBJECT, Types::NONE).into_iter().chain(others);
            joined
                .retain(|name, _| matches!(name, "properties" | "required" | "description"))
                .with("anyOf", Json::array(branches))
        } else if is_void {
            joined.retain(|name, _| name == "description")
        } else {
            let has_union = |branch: &Json<'a>| {
                schema.same_value(branch).iter().any(|inner| inner.has("anyOf") || inner.has("oneOf"))
            };
            // A union within a union costs two more levels, and says no more than one long one.
            if levels_left <= MAX_LEVELS_FOR_LIFTING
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
        if levels_left >= UNION_LEVELS && merged.has("properties") {
            hints.add_cases(draft, &objects);
            sketch_open_properties(draft, &objects, hints);
        } else if !types.is_single() {
            hints.add(draft, &whole);
        }
    }
}

/// A discriminator reads better as one `enum` than as a union of its values.
fn with_joined_choices<'a>(schema: &Schema<'a>, joined: &Json<'a>) -> Json<'a> {
    let as_enum = |property: &Json<'a>| {
        let choices = property.get_items("anyOf");
        let is_choice = |node: &Json<'a>| node.keys().all(|name| matches!(name, "type" | "const" | "enum"));
        let joined = (property.members().len() == 1 && choices.iter().all(is_choice))
            .then(|| Alternatives::of(schema, choices).merged_exactly())??;
        (joined.has("enum") && joined.get_str("type").is_some()).then_some(joined)
    };
    joined.map_children(|name, value| match name {
        Some("properties") => value.map_children(|_, property| as_enum(property).unwrap_or_else(|| property.clone())),
        _ => value.clone(),
    })
}

/// The most levels at which the merger of `objects` says more than they do as branches.
fn max_levels<'a>(joined: &Json<'a>, objects: &[Json<'a>]) -> usize {
    match objects.len() {
        0 | 1 => MAX_LEVELS,
        _ if open_properties(joined).any(|name| !is_any(&declared(objects, name))) => NAMELESS_LEVELS,
        ..=FEW_BRANCHES => MAX_LEVELS,
        _ => MAX_LEVELS_FOR_MANY,
    }
}

/// A name that one alternative leaves open takes any value in the merged schema.
fn open_properties<'h>(joined: &'h Json<'_>) -> impl Iterator<Item = &'h str> {
    let open = joined
        .get_members("properties")
        .iter()
        .filter(|(_, property)| property.is_object() && property.members().is_empty());
    open.map(|(name, _)| name.as_str()).take(MAX_SKETCHED_PROPERTIES)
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
