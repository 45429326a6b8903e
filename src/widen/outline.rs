//! The sketch of last resort: the names and choices of all alternatives as one, with as much of their types as fits.

use rustc_hash::FxHashSet;

use super::root::declarations;
use crate::json::{Json, Text};
use crate::schema::{Schema, Types, listed_values};

/// How deep lists of lists are followed.
const MAX_LISTS: usize = 3;
const MAX_FIELDS: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum OutlineDetail {
    Choices,
    Types,
    Names,
}

/// An outline of `node`, if `sketch` is too long or leaves out a name or a choice. It may be longer than `max_len`.
pub(super) fn instead_of<'a>(sketch: &str, schema: &Schema<'a>, node: &Json<'a>, max_len: usize) -> Option<String> {
    let (mut words, shape) = (Vec::new(), Outline::of(schema, node, MAX_LISTS));
    let names = shape.outline(schema, OutlineDetail::Names, max_len, &mut words);
    if sketch.len() <= max_len && (names.len() > max_len || words.iter().all(|word| sketch.contains(word))) {
        return None;
    }
    let with = |detail: OutlineDetail| shape.outline(schema, detail, max_len, &mut Vec::new());
    if names.len() <= max_len
        && let choices = with(OutlineDetail::Choices)
        && choices.len() <= max_len
    {
        return Some(choices);
    }
    // Where not even the names fit, the first of them are better off with their types.
    let types = with(OutlineDetail::Types);
    Some(if types.len() > max_len && names.len() <= max_len { names } else { types })
}

pub(super) fn field_name(name: &Text<'_>) -> String {
    let is_plain = name.as_str().chars().all(|character| character.is_alphanumeric() || "_$-.".contains(character));
    if is_plain { name.as_str().to_owned() } else { Json::String(name.clone()).compact() }
}

/// What all the alternatives of a subschema say, taken together.
struct Outline<'a> {
    /// Whether each is required, its name and its declarations; the required ones first.
    fields: Vec<(bool, Text<'a>, Vec<Json<'a>>)>,
    items: Option<Box<Self>>,
    /// The spellings of all that is neither fields nor items.
    rest: Vec<String>,
    choices: Vec<String>,
}

impl<'a> Outline<'a> {
    fn of(schema: &Schema<'a>, node: &Json<'a>, lists: usize) -> Self {
        let group = schema.same_value(node);
        let required: FxHashSet<&str> =
            group.iter().flat_map(|node| node.get_items("required")).filter_map(Json::as_str).collect();
        let declared = declarations(schema, node).into_iter().take(MAX_FIELDS);
        let mut fields: Vec<_> = declared.map(|(name, all)| (required.contains(name.as_str()), name, all)).collect();
        fields.sort_by_key(|(is_required, ..)| !is_required);

        let items: Vec<Json<'a>> =
            group.iter().filter_map(|node| node.get("items")).filter(|items| items.is_object()).cloned().collect();
        let items = (!items.is_empty() && lists > 0).then(|| Box::new(Self::of(schema, &union_of(items), lists - 1)));

        let mut wanted = Types::STRING | Types::NUMBER | Types::BOOLEAN | Types::NULL;
        wanted = wanted | if fields.is_empty() { Types::OBJECT } else { Types::NONE };
        wanted = wanted | if items.is_none() { Types::ARRAY } else { Types::NONE };
        let has_rest = (fields.is_empty() && items.is_none()) || Types::possible(schema, node) != Types::ALL;
        let rest = if has_rest { scalars(schema, node, wanted, OutlineDetail::Choices) } else { Vec::new() };
        Self { fields, items, rest, choices: choices(schema, &group).map(Json::compact).collect() }
    }

    /// Adds each name and choice that it spells to `words`. It stops at the first field that passes `max_len`.
    fn outline(&self, schema: &Schema<'a>, detail: OutlineDetail, max_len: usize, words: &mut Vec<String>) -> String {
        let mut fields = String::new();
        for (is_required, name, all) in &self.fields {
            if fields.len() > max_len {
                break;
            }
            let name = field_name(name);
            fields +=
                &format!("{}{name}{}", if fields.is_empty() { "" } else { ", " }, if *is_required { "" } else { "?" });
            if detail != OutlineDetail::Names {
                fields += &format!(": {}", scalars(schema, &union_of(all.clone()), Types::ALL, detail).join("|"));
            }
            words.push(name);
        }
        let mut parts = Vec::from_iter((!fields.is_empty()).then(|| format!("{{{fields}}}")));
        if let Some(items) = &self.items {
            let item = items.outline(schema, detail, max_len, words);
            let is_one = item.starts_with('{') && item.ends_with('}') || !item.contains('|');
            parts.push(if is_one { format!("{item}[]") } else { format!("({item})[]") });
        }
        parts.extend(self.rest.iter().cloned());
        words.extend(self.choices.iter().cloned());
        parts.join("|")
    }
}

fn union_of(nodes: Vec<Json<'_>>) -> Json<'_> {
    Json::fields([("anyOf", Json::array(nodes))])
}

fn choices<'n, 'a>(schema: &Schema<'a>, group: &[&'n Json<'a>]) -> impl Iterator<Item = &'n Json<'a>> {
    let lists = group.iter().filter_map(|node| listed_values(node, schema.dialect));
    lists.flatten().filter(|value| value.levels() == 0).take(200)
}

/// The choices of `node`, and the names of those of its `wanted` types that have none.
fn scalars<'a>(schema: &Schema<'a>, node: &Json<'a>, wanted: Types, detail: OutlineDetail) -> Vec<String> {
    let possible = Types::possible(schema, node);
    let group = if detail == OutlineDetail::Choices { schema.same_value(node) } else { Vec::new() };
    let values: Vec<&Json<'a>> = choices(schema, &group).collect();
    let mut seen = FxHashSet::default();
    let mut spellings: Vec<String> =
        values.iter().map(|value| value.compact()).filter(|text| seen.insert(text.clone())).collect();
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
