//! Other ways to say the same of one node, or a little less.

use super::alternatives::any_item;
use super::conjoin::conjoin;
use super::draft::{Draft, Facts};
use super::sketch::Hints;
use crate::json::{Json, Text};
use crate::schema::header::has_header;
use crate::schema::keyword::{self, Role};
use crate::schema::{Dialect, Types, listed_values};

/// The longest value that is quoted in a description.
const MAX_QUOTED_BYTES: usize = 500;

pub(crate) fn add_open<'a>(draft: &mut Draft<'a>, name: &str, anything: Json<'a>) {
    draft.note(name, "added");
    draft.set(name, anything);
    // It marks more as evaluated, so an `unevaluated*` rejects less.
    draft.facts.wider = true;
}

pub(crate) fn tuple_as_list<'a>(draft: &mut Draft<'a>, hints: Hints<'_, 'a>) {
    let whole = draft.node.clone();
    let item = any_item(&whole, draft.dialect);
    draft.drop("prefixItems");
    draft.drop("items");
    draft.set("items", if item.is_object() { item } else { Json::empty() });
    hints.add(draft, &whole.with("type", Types::ARRAY.to_json()));
}

/// Repeats the node's type in each branch that has none.
pub(crate) fn type_branches(draft: &mut Draft<'_>) {
    let node = draft.node.clone();
    for (name, branches) in ["anyOf", "oneOf"].into_iter().filter_map(|name| Some((name, node.get(name)?))) {
        let typed =
            branches.map_children(|_, branch| match branch.is_object() && !branch.has("type") && !branch.has("$ref") {
                true => ["type", "nullable"].into_iter().fold(branch.clone(), |branch, name| match node.get(name) {
                    Some(value) => branch.with(name, value.clone()),
                    None => branch,
                }),
                false => branch.clone(),
            });
        draft.set(name, typed);
    }
}

/// Gives the node a single type, or makes it a union of single types. `cause` is the keyword that needs it.
pub(crate) fn one_type_each(draft: &mut Draft<'_>, cause: &str) {
    let (node, dialect) = (draft.node.clone(), draft.dialect);
    let types = Types::allowed(&node, dialect);
    let is_single = types.each().count() == 1;
    let has_union = ["anyOf", "$ref"].iter().any(|name| node.has(name));
    if !keyword::lookup(cause).judges.overlaps(types)
        || types == Types::NONE
        || (has_union && !(is_single && node.has("type")))
    {
        return draft.drop(cause);
    }
    if !is_single && cause == "type" && node.get_members("properties").iter().any(|(_, inner)| has_header(inner)) {
        return draft.drop(cause);
    }
    draft.note("type", "respelled");
    if is_single {
        return draft.set("type", types.to_json());
    }
    let branch = |(_, only): (&str, Types)| {
        let judged =
            |name: &str| keyword::lookup(name).judges != Types::ALL && keyword::lookup(name).judges.overlaps(only);
        let own = node
            .members()
            .iter()
            .filter(|(name, _)| judged(name.as_str()) || (name.as_str() == "format" && only == Types::STRING));
        let values = node.get("enum").filter(|_| only != Types::NULL).map(|values| {
            (
                Text::Plain("enum"),
                Json::array(values.items().iter().filter(|value| only.overlaps(Types::of_value(value))).cloned()),
            )
        });
        Json::object([(Text::Plain("type"), only.to_json())].into_iter().chain(values).chain(own.cloned()))
    };
    let nullable = if node.get("nullable") == Some(&Json::Bool(true)) { Types::NULL } else { Types::NONE };
    let branches: Vec<Json<'_>> = (types | nullable).each().map(branch).collect();
    // In a branch, these would no longer see what the node's other applicators evaluate.
    let sees_siblings = node.keys().any(|name| keyword::lookup(name).role == Role::InPlace);
    let branches =
        branches.iter().map(|branch| branch.retain(|name, _| !(sees_siblings && name.starts_with("unevaluated"))));
    draft.facts |= Facts { wider: true, lost_annotations: sees_siblings };
    draft.node = node.retain(|name, _| {
        keyword::lookup(name).judges == Types::ALL && !matches!(name, "type" | "nullable" | "enum" | "format")
    });
    draft.set("anyOf", Json::array(branches));
}

/// Adds the one type that the listed values have.
pub(crate) fn state_type(draft: &mut Draft<'_>) {
    let types = Types::allowed(&draft.node, draft.dialect);
    if !["type", "anyOf", "$ref"].iter().any(|name| draft.has(name)) && types.each().count() == 1 {
        draft.set("type", types.to_json());
    }
}

/// Drops a keyword, and tells the model what it meant.
pub(crate) fn into_description<'a>(draft: &mut Draft<'a>, name: &str, hints: Hints<'_, 'a>) {
    let whole = draft.node.clone();
    let Some(value) = whole.get(name) else { return };
    let is_list = matches!(name, "enum" | "const") && listed_values(&whole, draft.dialect).is_some();
    if is_list {
        state_type(draft);
    }
    draft.drop(name);
    match (name, value) {
        ("format", Json::String(format)) => draft.describe(&format!("Format: {}.", format.as_str())),
        _ if !keyword::lookup(name).asserts()
            || keyword::lookup(name).judges == Types::OBJECT && value.bytes() <= 5 && value.as_f64().is_none() => {}
        ("pattern", Json::String(pattern)) => draft.describe(&format!("Must match {}", pattern.as_str())),
        ("additionalProperties", _) if !whole.has("properties") => hints.add(draft, &whole),
        ("propertyNames", _) if value.keys().all(|name| name == "type") => {}
        _ if value.bytes() > MAX_QUOTED_BYTES || value.compact().contains("\"$ref\"") => hints.add(draft, &whole),
        ("enum", _) if !value.items().is_empty() => draft
            .describe(&format!("One of: {}.", value.items().iter().map(Json::compact).collect::<Vec<_>>().join(", "))),
        _ => draft.describe(&format!("{name}: {}.", value.compact())),
    }
}

/// Moves keywords from beside the node's `anyOf` into it: assertions into each branch, and prose into the main one.
pub(crate) fn move_into_branches<'a>(draft: &mut Draft<'a>, hints: Hints<'_, 'a>, moves: impl Fn(&str) -> bool) {
    let moves = |name: &str| {
        name != "anyOf" && !matches!(keyword::lookup(name).role, Role::Table | Role::Identity) && moves(name)
    };
    // In a branch, these would see less of what is evaluated.
    draft.drop_where(|name, _| moves(name) && (name == "$ref" || name.starts_with("unevaluated")));
    let (node, dialect) = (draft.node.clone(), draft.dialect);
    let branches = node.get_items("anyOf");
    if branches.is_empty() {
        return draft.drop("anyOf");
    }
    let main = branches
        .iter()
        .position(|branch| branch.is_object() && Types::declared(branch) != Some(Types::NULL))
        .unwrap_or(0);
    let mut lost_shape = false;
    let filled = branches.iter().enumerate().map(|(index, branch)| {
        let mut own = Draft::new(&if branch.is_object() { branch.clone() } else { Json::empty() }, dialect);
        let types = Types::allowed(branch, dialect);
        conjoin(
            &mut own,
            &node.retain(|name, _| {
                let keyword = keyword::lookup(name);
                moves(name) && if keyword.asserts() { keyword.judges.overlaps(types) } else { index == main }
            }),
        );
        lost_shape |= moves("properties") && node.has("properties") && own.has("$ref") && !own.has("properties");
        if let Some(outer) = node.get_str("description").filter(|_| index == main && moves("description")) {
            own.set("description", Json::string(outer));
            branch.get_str("description").inspect(|inner| own.describe(inner));
        }
        own.node
    });
    let filled = Json::array(filled);
    node.keys().filter(|name| moves(name)).for_each(|name| draft.note(name, "moved"));
    draft.node = draft.node.retain(|name, _| !moves(name)).with("anyOf", filled);
    let moved_assertion = node.keys().any(|name| moves(name) && keyword::lookup(name).asserts());
    draft.facts |= Facts {
        wider: moved_assertion || branches.iter().any(|branch| !branch.is_object()),
        lost_annotations: moved_assertion,
    };
    if lost_shape {
        hints.add(draft, &node);
    }
}

/// Leaves a property to `additionalProperties`, and tells the model of it in words.
pub(crate) fn property_into_description<'a>(draft: &mut Draft<'a>, name: &str, hints: Hints<'_, 'a>) {
    let whole = draft.node.clone();
    let Some((properties, property)) = whole.get("properties").and_then(|all| Some((all, all.get(name)?))) else {
        return;
    };
    draft.note("properties", "shortened");
    draft.set("properties", properties.retain(|other, _| other != name));
    draft.set("additionalProperties", Json::Bool(true));
    draft.facts |= Facts::ALL;
    let (named, others): (Vec<_>, Vec<_>) =
        whole.get_items("required").iter().cloned().partition(|item| item.as_str() == Some(name));
    if others.is_empty() {
        draft.drop("required")
    } else {
        draft.set("required", Json::array(others))
    }
    let mut prose = Draft::new(&Json::empty(), draft.dialect);
    prose.describe(if named.is_empty() { "An optional property." } else { "A required property." });
    property.get_str("description").inspect(|own| prose.describe(own));
    hints.add(&mut prose, property);
    draft.describe_part("properties", Some(name), prose.node.get_str("description").unwrap_or_default());
}

/// Leaves only what means the same, or less, once `$schema` is gone.
pub(crate) fn as_draft_2020<'a>(draft: &mut Draft<'a>, hints: Hints<'_, 'a>) {
    let dialect = draft.dialect;
    draft.drop_hidden_siblings();
    if draft.node.get("items").is_some_and(Json::is_array) {
        tuple_as_list(draft, hints);
    }
    let items = draft.node.get("items").cloned();
    draft.drop_where(|name, value| {
        let keyword = keyword::lookup(name);
        let is_flag = name.starts_with("exclusiveM") && matches!(value, Json::Bool(_));
        is_flag || (keyword.asserts() && keyword.exists_in(dialect) != keyword.exists_in(Dialect::Draft2020))
    });
    // A `prefixItems` that meant nothing took it along.
    items.into_iter().for_each(|items| draft.set("items", items));
}
