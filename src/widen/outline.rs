//! The sketch of last resort: the names and choices of all alternatives as one, with as much of their types as fits.

use super::root::declarations;
use crate::json::{Json, Text};
use crate::schema::{Schema, Types, listed_values};

/// How deep lists of lists are followed.
const MOST_LISTS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    Choices,
    Types,
    Names,
}

/// An outline of `node`, if `sketch` has no room or leaves out a name or a choice. It may be longer than `room`.
pub(super) fn instead_of<'a>(sketch: &str, schema: &Schema<'a>, node: &Json<'a>, room: usize) -> Option<String> {
    let mut words = Vec::new();
    let names = outline(schema, node, Detail::Names, MOST_LISTS, &mut words);
    if sketch.len() <= room && (names.len() > room || words.iter().all(|word| sketch.contains(word))) {
        return None;
    }
    let [choices, types] =
        [Detail::Choices, Detail::Types].map(|detail| outline(schema, node, detail, MOST_LISTS, &mut Vec::new()));
    // Where not even the names fit, the first of them are better off with their types.
    [choices, types.clone(), names].into_iter().find(|outline| outline.len() <= room).or(Some(types))
}

pub(super) fn field_name(name: &Text<'_>) -> String {
    let is_plain = name.as_str().chars().all(|character| character.is_alphanumeric() || "_$-.".contains(character));
    if is_plain { name.as_str().to_owned() } else { Json::String(name.clone()).compact() }
}

/// Adds each name and choice that it spells to `words`.
fn outline<'a>(schema: &Schema<'a>, node: &Json<'a>, detail: Detail, lists: usize, words: &mut Vec<String>) -> String {
    let group = schema.same_value(node);
    let is_required = |name: &Text<'a>| {
        let mut lists = group.iter().flat_map(|node| node.get_items("required"));
        lists.any(|item| item.as_str() == Some(name.as_str()))
    };
    let mut fields: Vec<_> =
        declarations(schema, node).into_iter().take(1000).map(|(name, all)| (is_required(&name), name, all)).collect();
    fields.sort_by_key(|(is_required, ..)| !is_required);
    let fields = fields.iter().map(|(is_required, name, all)| {
        words.push(field_name(name));
        let name = format!("{}{}", field_name(name), if *is_required { "" } else { "?" });
        let any = Json::fields([("anyOf", Json::array(all.iter().cloned()))]);
        if detail == Detail::Names {
            name
        } else {
            format!("{name}: {}", scalars(schema, &any, Types::ALL, detail).join("|"))
        }
    });
    let fields = fields.collect::<Vec<_>>().join(", ");

    let (mut parts, mut left) = (Vec::new(), vec![]);
    if fields.is_empty() {
        left.push(Types::OBJECT)
    } else {
        parts.push(format!("{{{fields}}}"))
    }
    let items: Vec<Json<'a>> =
        group.iter().filter_map(|node| node.get("items")).filter(|items| items.is_object()).cloned().collect();
    if items.is_empty() || lists == 0 {
        left.push(Types::ARRAY);
    } else {
        let item = outline(schema, &Json::fields([("anyOf", Json::array(items))]), detail, lists - 1, words);
        parts.push(if item.starts_with('{') && item.ends_with('}') || !item.contains('|') {
            format!("{item}[]")
        } else {
            format!("({item})[]")
        });
    }
    let wanted =
        left.into_iter().fold(Types::STRING | Types::NUMBER | Types::BOOLEAN | Types::NULL, |all, more| all | more);
    if parts.is_empty() || Types::possible(schema, node) != Types::ALL {
        parts.extend(scalars(schema, node, wanted, Detail::Choices));
    }
    words.extend(choices(schema, node).map(Json::compact));
    parts.join("|")
}

fn choices<'n, 'a>(schema: &'n Schema<'a>, node: &'n Json<'a>) -> impl Iterator<Item = &'n Json<'a>> {
    let lists = schema.same_value(node).into_iter().filter_map(|node| listed_values(node, schema.dialect));
    lists.flatten().filter(|value| value.levels() == 0).take(200)
}

/// The choices of `node`, and the names of those of its `wanted` types that have none.
fn scalars<'a>(schema: &Schema<'a>, node: &Json<'a>, wanted: Types, detail: Detail) -> Vec<String> {
    let possible = Types::possible(schema, node);
    let values: Vec<&Json<'a>> = choices(schema, node).filter(|_| detail == Detail::Choices).collect();
    let mut seen = std::collections::HashSet::new();
    let mut spellings: Vec<String> =
        values.iter().map(|value| value.compact()).filter(|text| seen.insert(text.clone())).collect();
    let group = schema.same_value(node);
    let is_free = |only: Types| {
        let is_open = |node: &&Json<'a>| {
            listed_values(node, schema.dialect).is_none()
                && Types::declared(node).is_some_and(|types| types.overlaps(only))
        };
        group.iter().any(is_open) || !values.iter().any(|value| Types::of_value(value).overlaps(only))
    };
    match possible {
        Types::ALL => spellings.push("any".to_owned()),
        _ => spellings
            .extend((possible & wanted).each().filter(|&(_, only)| is_free(only)).map(|(name, _)| name.to_owned())),
    }
    spellings
}
