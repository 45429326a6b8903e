//! After a cut, says with shallower keywords a part of what the dropped keywords said.

use super::alternatives::{Alternatives, any_item, any_of, any_other_property};
use super::draft::Draft;
use crate::json::Json;
use crate::schema::keyword::{self, Group, Role};
pub(crate) use crate::schema::values::with_values_as_bounds;
use crate::schema::values::{bounds_of, pattern_of};
use crate::schema::{Dialect, Schema, Types, listed_values};

/// Adds to `draft` keywords that follow from `whole`, which is the draft before the cut, if each `fits` the limit.
pub(crate) fn salvage<'a>(
    schema: &Schema<'a>,
    whole: &Json<'a>,
    draft: &mut Draft<'a>,
    fits: impl Fn(&str, &Json<'a>) -> bool,
) {
    let dialect = draft.dialect;
    let cut = draft.node.clone();
    let lost = |name: &str| whole.has(name) && !cut.has(name);
    let mut offer = |name: &str, value: Json<'a>| {
        if !draft.has(name) && fits(name, &value) {
            draft.set(name, value);
        }
    };

    if let Some(values) = listed_values(whole, dialect).filter(|_| lost("enum") || lost("const")) {
        let types = Types::allowed(whole, dialect);
        // An array would need `items`, which nothing here can give.
        if !whole.has("type") && types != Types::NONE && !types.contains(Types::ARRAY) {
            offer("type", types.to_json());
        }
        match values {
            [only] if dialect > Dialect::Draft4 && only.levels() == 0 => offer("const", only.clone()),
            _ => bounds_of(values)
                .into_iter()
                .filter(|(name, _)| !whole.has(name))
                .for_each(|(name, value)| offer(name, value)),
        }
    }
    let mut required: Vec<&str> = whole.get_items("required").iter().filter_map(Json::as_str).collect();
    required.sort_unstable();
    required.dedup();
    if lost("required") && !required.is_empty() {
        offer("minProperties", Json::count(required.len()));
    }
    if lost("properties") {
        let (names, other) = (whole.get_members("properties"), any_other_property(whole));
        if matches!(other, Json::Bool(false)) {
            let pattern = pattern_of(names.iter().map(|(name, _)| name.as_str())).filter(|_| dialect > Dialect::Draft4);
            match pattern
                .map(|pattern| Json::fields([("pattern", pattern)]))
                .filter(|names| fits("propertyNames", names))
            {
                Some(names) => offer("propertyNames", names),
                None => offer("maxProperties", Json::count(names.len())),
            }
        }
        let values = names.iter().map(|(_, schema)| schema.clone()).chain([other]);
        if let Some(common) =
            fits("additionalProperties", &Json::empty()).then(|| one_type(schema, any_of(values.collect()))).flatten()
        {
            offer("additionalProperties", common);
        }
    }
    if !cut.has("items") && (lost("prefixItems") || lost("items")) && fits("items", &Json::empty()) {
        one_type(schema, any_item(whole, dialect)).into_iter().for_each(|common| offer("items", common));
    }
}

/// The one type that everything `node` accepts has, with the bounds that all of it keeps.
fn one_type<'a>(schema: &Schema<'a>, node: Json<'a>) -> Option<Json<'a>> {
    if !Types::possible(schema, &node).is_single() {
        return None;
    }
    let mut alternatives = Alternatives::of(schema, &[node]);
    // No subschema is kept, and merging them takes long.
    alternatives.nodes.iter_mut().for_each(|node| *node = node.retain(|name, _| !keyword::lookup(name).evaluates()));
    let (merged, _) = alternatives.merged();
    let single = merged.get_str("type").is_some_and(|name| name != "array");
    // A keyword of a group, such as `additionalProperties`, would mean more without the others.
    let is_plain =
        |name: &str| keyword::lookup(name).role == Role::Assertion && keyword::lookup(name).group != Group::Contains;
    single.then(|| merged.retain(|name, value| value.levels() == 0 && (name == "nullable" || is_plain(name))))
}
