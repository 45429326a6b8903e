//! Says with shallower keywords a part of what had no room.

use super::draft::Draft;
use super::hull::{Alternatives, any_item, any_of, any_other_property};
use crate::json::Json;
use crate::schema::keyword::{self, Group, Role};
use crate::schema::{Dialect, Schema, Types, listed_values};

/// A longer pattern costs a model more than it tells.
const MAX_PATTERN_BYTES: usize = 600;

/// `whole` is the draft before its keywords went. Everything that is added follows from it.
pub(crate) fn salvage<'a>(
    schema: &Schema<'a>,
    whole: &Json<'a>,
    draft: &mut Draft<'a>,
    has_room: impl Fn(&str, &Json<'a>) -> bool,
) {
    let dialect = draft.dialect;
    let cut = draft.node.clone();
    let lost = |name: &str| whole.has(name) && !cut.has(name);
    let mut offer = |name: &str, value: Json<'a>| {
        if !draft.has(name) && has_room(name, &value) {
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
                .filter(|names| has_room("propertyNames", names))
            {
                Some(names) => offer("propertyNames", names),
                None => offer("maxProperties", Json::count(names.len())),
            }
        }
        let values = names.iter().map(|(_, schema)| schema.clone()).chain([other]);
        if let Some(common) = has_room("additionalProperties", &Json::empty())
            .then(|| one_type(schema, any_of(values.collect())))
            .flatten()
        {
            offer("additionalProperties", common);
        }
    }
    if !cut.has("items") && (lost("prefixItems") || lost("items")) && has_room("items", &Json::empty()) {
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
    let (hull, _) = alternatives.hull();
    let single = hull.get_str("type").is_some_and(|name| name != "array");
    // A keyword of a group, such as `additionalProperties`, would mean more without the others.
    let is_plain =
        |name: &str| keyword::lookup(name).role == Role::Assertion && keyword::lookup(name).group != Group::Contains;
    single.then(|| hull.retain(|name, value| value.levels() == 0 && (name == "nullable" || is_plain(name))))
}

/// `node` with what its `enum` or `const` implies for strings and numbers.
pub(crate) fn with_values_as_bounds<'a>(node: &Json<'a>, dialect: Dialect) -> Json<'a> {
    let bounds = listed_values(node, dialect).map(bounds_of).unwrap_or_default();
    bounds
        .into_iter()
        .fold(node.clone(), |node, (name, value)| if node.has(name) { node } else { node.with(name, value) })
}

fn bounds_of<'a>(values: &[Json<'a>]) -> Vec<(&'static str, Json<'a>)> {
    // Beyond 15 digits, floats cannot tell which of two numbers is larger.
    let numbers = || values.iter().filter(|value| value.as_f64().is_some());
    let by_size =
        |a: &&Json<'a>, b: &&Json<'a>| a.as_f64().unwrap_or_default().total_cmp(&b.as_f64().unwrap_or_default());
    let comparable = numbers().all(|number| number.bytes() <= 15);
    let bounds = [
        ("pattern", pattern_of(values.iter().filter_map(Json::as_str))),
        ("minimum", numbers().min_by(by_size).filter(|_| comparable).cloned()),
        ("maximum", numbers().max_by(by_size).filter(|_| comparable).cloned()),
    ];
    bounds.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

/// A pattern for exactly these words, in the syntax that all engines share.
fn pattern_of<'w, 'a>(words: impl Iterator<Item = &'w str>) -> Option<Json<'a>> {
    let mut pattern = String::from("^(");
    for word in words {
        for character in word.chars() {
            if character.is_control() || character == char::REPLACEMENT_CHARACTER || pattern.len() > MAX_PATTERN_BYTES {
                return None;
            }
            pattern.extend(r"^$\.*+?()[]{}|".contains(character).then_some('\\'));
            pattern.push(character);
        }
        pattern.push('|');
    }
    Some(Json::string(&format!("{})$", pattern.strip_suffix('|')?)))
}
