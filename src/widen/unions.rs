//! Saves the two levels that each `allOf`, `anyOf` and `oneOf` costs.

use super::Cut;
use super::alternatives::{Alternatives, is_any};
use super::conjoin::{conjoin, is_exact};
use super::draft::{Draft, Facts};
use crate::json::Json;
use crate::proof;
use crate::schema::{Schema, Types, keyword};

/// Whether a subschema fits whole in so many levels.
pub(crate) type Fits<'f, 'a> = &'f mut dyn FnMut(&Json<'a>, usize) -> bool;

/// From a union down to its alternatives.
pub(super) const UNION_LEVELS: usize = 2;
/// With more levels than this, a deep property is not kept in two places, as copies would multiply.
const MAX_LEVELS_FOR_COPIES: usize = 10;
const MAX_STEPS: usize = 8;

/// The steps that lose nothing, for the keywords that are too deep.
pub(crate) fn simplify<'a>(
    schema: &Schema<'a>,
    draft: &mut Draft<'a>,
    levels_left: usize,
    cut: Cut,
    fits: Fits<'_, 'a>,
) {
    for _ in 0..MAX_STEPS {
        let before = draft.node.clone();
        for name in ["allOf", "anyOf", "oneOf"] {
            if let Some(parts) = too_deep(draft, name, levels_left, fits).filter(|_| !draft.is_only_reference()) {
                let unwrapped = (name == "allOf" || parts.items().len() == 1) && unwrap(draft, name, parts.items());
                if !unwrapped && name != "allOf" {
                    fold(schema, draft, name, parts.items(), cut);
                }
            }
        }
        if draft.node.is(&before) {
            break;
        }
    }
}

/// The usual spelling of "any JSON value" is a recursive union, which nobody needs unrolled.
pub(crate) fn fold_any_value<'a>(schema: &Schema<'a>, draft: &mut Draft<'a>) -> bool {
    let is_union = draft.has("anyOf") || draft.has("oneOf") || draft.node.get("type").is_some_and(Json::is_array);
    let folds = is_union
        && !draft.is_root
        && Types::possible(schema, &draft.node) == Types::ALL
        && proof::accepts_anything(schema, &draft.node);
    if folds {
        draft.drop_where(|name, _| keyword::lookup(name).asserts());
    }
    folds
}

pub(super) fn too_deep<'a>(draft: &Draft<'a>, name: &str, levels_left: usize, fits: Fits<'_, 'a>) -> Option<Json<'a>> {
    let parts = draft.node.get(name).filter(|parts| !parts.items().is_empty())?;
    (levels_left < UNION_LEVELS || !parts.items().iter().all(|part| fits(part, levels_left - UNION_LEVELS)))
        .then(|| parts.clone())
}

/// Replaces a keyword with the keywords of `parts`, if that means exactly the same.
fn unwrap<'a>(draft: &mut Draft<'a>, name: &str, parts: &[Json<'a>]) -> bool {
    let mut trial = draft.clone();
    trial.note(name, "folded");
    trial.take(name);
    if name != "allOf" {
        trial.take("discriminator");
    }
    for part in parts {
        // The `unevaluated*` of one part must not come to see what another evaluates.
        let sees_siblings = parts.len() > 1 && part.keys().any(|name| name.starts_with("unevaluated"));
        if sees_siblings || !is_exact(&trial.node, part, trial.dialect) {
            return false;
        }
        conjoin(&mut trial, part);
    }
    *draft = trial;
    true
}

/// Turns a union of distinct types, or of lists of values, into one schema.
fn fold<'a>(schema: &Schema<'a>, draft: &mut Draft<'a>, name: &str, branches: &[Json<'a>], cut: Cut) {
    let alternatives = Alternatives::of(schema, branches);
    if let Some(joined) = alternatives.merged_exactly()
        && (name == "anyOf" || alternatives.have_distinct_types())
        && (cut != Cut::Portable || joined.get_str("type").is_some())
    {
        unwrap(draft, name, &[joined]);
    }
}

/// The steps that lose a little: a union that is too deep gives way to one merged schema.
pub(crate) fn merge<'a>(schema: &Schema<'a>, draft: &mut Draft<'a>, levels_left: usize, fits: Fits<'_, 'a>) {
    if draft.is_only_reference() {
        return;
    }
    if levels_left <= UNION_LEVELS && too_deep(draft, "allOf", levels_left, fits).is_some() {
        draft.note("allOf", "merged");
        Alternatives::opened(schema, draft);
    }
    for name in ["anyOf", "oneOf"] {
        let Some(branches) = too_deep(draft, name, levels_left, fits) else { continue };
        let alternatives = Alternatives::of(schema, branches.items());
        let (joined, _) = alternatives.merged();
        let rest = without_union(draft, name);
        if levels_left < UNION_LEVELS {
            *draft = rest;
            conjoin(draft, &joined);
            continue;
        }

        // The merged schema has two more levels for the deep parts, and the branches still tell the cases apart.
        let mut gained = false;
        let slim = |node: &Json<'a>| slimmed(node, &joined, levels_left, fits, &mut gained);
        let slim: Vec<Json<'a>> = alternatives.nodes.iter().map(slim).collect();
        if gained && !rest.has("anyOf") && is_exact(&rest.node, &joined, rest.dialect) {
            *draft = rest;
            conjoin(draft, &joined);
            if levels_left > UNION_LEVELS {
                draft.set("anyOf", Json::array(slim));
            }
        }
    }
}

pub(super) fn without_union<'a>(draft: &Draft<'a>, name: &str) -> Draft<'a> {
    let mut rest = draft.clone();
    rest.note(name, "merged");
    rest.take(name);
    rest.drop("discriminator");
    rest.facts |= Facts::ALL;
    rest
}

/// A branch without what the merged schema says just as well. `gained` is set if that keeps more levels.
fn slimmed<'a>(
    branch: &Json<'a>,
    joined: &Json<'a>,
    levels_left: usize,
    fits: Fits<'_, 'a>,
    gained: &mut bool,
) -> Json<'a> {
    let mut slim = |own: &Json<'a>, in_joined: Option<&Json<'a>>, levels: usize| {
        let Some(in_joined) = in_joined.filter(|in_joined| own.is_object() && !is_any(in_joined)) else {
            return own.clone();
        };
        let fits = levels_left.checked_sub(UNION_LEVELS + levels).is_some_and(|levels_left| fits(own, levels_left));
        *gained |= !fits && levels_left >= levels;
        if in_joined == own || (!fits && levels_left > MAX_LEVELS_FOR_COPIES) { Json::empty() } else { own.clone() }
    };
    let slimmed = branch.map_children(|name, value| match name.unwrap_or_default() {
        "properties" => {
            value.map_children(|name, own| slim(own, joined.get("properties").and_then(|all| all.get(name?)), 2))
        }
        name @ ("items" | "additionalProperties") => slim(value, joined.get(name), 1),
        _ => value.clone(),
    });
    slimmed.retain(|name, value| keyword::lookup(name).asserts() || joined.get(name) != Some(value))
}
