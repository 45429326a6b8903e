//! Repairs one keyword whose value is not valid, and leaves all else as it is.
//!
//! A repair never adds a check that a validator would have skipped, but for a type's name in the place of a schema.
//! What the value seems to have meant goes into the description.

use rustc_hash::FxHashSet;

use super::draft::{Draft, Facts};
use super::respell;
use super::sketch::Hints;
use crate::json::Json;
use crate::schema::keyword::{self, Shape};
use crate::schema::{Dialect, Types};

pub(crate) fn repair<'a>(draft: &mut Draft<'a>, name: &str, hints: Hints<'_, 'a>) {
    let Some(value) = draft.node.get(name).cloned() else { return };
    let dialect = draft.dialect;
    let each_a_schema = |all: &Json<'a>| all.map_children(|_, child| as_schema(child, dialect));
    let repaired = match keyword::lookup(name).shape {
        Shape::SchemaMap if value.is_object() => {
            let members = without_misplaced_required(draft, name, &value);
            each_a_schema(&without_misplaced_type(draft, name, &members))
        }
        Shape::SchemaList | Shape::SchemaOrList if !value.items().is_empty() => each_a_schema(&value),
        Shape::Schema | Shape::SchemaOrList if value.as_str().is_some() || matches!(value, Json::Bool(_)) => {
            as_schema(&value, dialect)
        }
        Shape::TypeNames => Types::declared(&draft.node).map_or(value.clone(), Types::to_json),
        Shape::Names | Shape::Values if !value.items().is_empty() => {
            let mut seen = FxHashSet::default();
            let valid = value.items().iter().filter(|item| name == "enum" || item.as_str().is_some());
            Json::array(valid.filter(|item| seen.insert(item.compact())).cloned())
        }
        _ => value.clone(),
    };
    if repaired != value {
        draft.note(name, "repaired");
        draft.set(name, repaired);
        draft.answer(name, Facts { wider: true, lost_annotations: false });
        // The repaired alternatives may overlap.
        match name {
            "oneOf" if draft.has("anyOf") => draft.drop(name),
            "oneOf" => draft.rename(name, "anyOf"),
            _ => {}
        }
    } else if name == "items" && !value.items().is_empty() {
        respell::tuple_as_list(draft, hints);
    } else if matches!(name, "required" | "properties") && value.bytes() <= "false".len() {
        // It said nothing to a validator, so no keyword beside it changes its meaning.
        draft.note(name, "dropped");
        draft.take(name);
        if value == Json::Bool(true) && name == "required" && !draft.is_root {
            draft.describe("Required.");
        }
    } else if value == Json::Null {
        draft.drop(name);
    } else {
        respell::into_description(draft, name, hints);
    }
}

/// `properties` without a list named `required`, which belongs one level further out.
fn without_misplaced_required<'a>(draft: &mut Draft<'a>, name: &str, members: &Json<'a>) -> Json<'a> {
    let Some(list) = members.get("required").filter(|list| name == "properties" && list.is_array()) else {
        return members.clone();
    };
    let names: Vec<&str> = list.items().iter().filter_map(Json::as_str).collect();
    if !names.is_empty() {
        draft.describe(&format!("Required: {}.", names.join(", ")));
    }
    members.retain(|other, _| other != "required")
}

/// `properties` without `"type": "object"` and what slipped in with it, where any property is allowed anyway.
fn without_misplaced_type<'a>(draft: &mut Draft<'a>, name: &str, members: &Json<'a>) -> Json<'a> {
    let is_argument = draft.has("additionalProperties")
        || draft.has("unevaluatedProperties")
        || draft.node.get_items("required").contains(&Json::string("type"));
    if name != "properties" || members.get_str("type") != Some("object") || is_argument {
        return members.clone();
    }
    draft.facts |= Facts { wider: true, lost_annotations: true };
    members.retain(|other, value| other != "type" && (other != "additionalProperties" || value.is_object()))
}

fn as_schema<'a>(value: &Json<'a>, dialect: Dialect) -> Json<'a> {
    match (value, value.as_str().and_then(Types::named)) {
        (Json::Object(_), _) => value.clone(),
        (Json::Bool(_), _) if dialect > Dialect::Draft4 => value.clone(),
        (_, Some(types)) => Json::fields([("type", types.to_json())]),
        (Json::String(_), None) => Json::fields([("description", value.clone())]),
        _ if value.items().iter().any(|item| item.as_str().is_some()) => {
            Json::fields([("description", Json::string(&value.compact()))])
        }
        _ => Json::empty(),
    }
}
