//! `StrictShape`: how one part of a strict call is read back into the value that it stands for.

use crate::json::{Json, recurse};
use crate::schema::Types;

/// The one key of the object that stands for null where null itself stands for an absent property.
pub(super) const EXPLICIT_NULL: &str = "explicit_null";
/// Branches are told apart by this many levels of a value. More could take exponential time.
pub(super) const LOOKAHEAD: usize = 4;

#[derive(Clone, Debug)]
pub(super) enum StrictShape {
    /// A value of these types that passes as it is, and its choices if it has any.
    Scalar(Types, Vec<serde_json::Value>),
    JsonText,
    ExplicitNull,
    Array(Box<Self>),
    Object(Vec<StrictField>),
    Union(Vec<Self>),
    Definition(usize),
}

#[derive(Clone, Debug)]
pub(super) struct StrictField {
    pub name: String,
    pub shape: StrictShape,
    pub is_optional: bool,
}

#[derive(Debug)]
pub(super) struct StrictShapes {
    pub root: StrictShape,
    pub definitions: Vec<StrictShape>,
}

impl StrictShapes {
    /// Whether `value` is written as the strict schema asks, going by types, keys and choices.
    pub fn is_strict(&self, value: &Json<'_>) -> bool {
        self.fits(&self.root, value, LOOKAHEAD)
    }

    /// The call that `value` stands for, as compact JSON. Of several branches that fit, the first or the last counts.
    pub fn read(&self, value: &Json<'_>, prefers_last: bool) -> String {
        let mut out = String::new();
        self.write(&self.root, value, prefers_last, &mut out);
        out
    }

    /// The alternatives of `shape` that are neither unions nor references.
    pub fn alternatives<'s>(&'s self, shape: &'s StrictShape) -> Vec<&'s StrictShape> {
        self.open(shape).0
    }

    /// The definitions that `shape` leads to through unions and references alone.
    pub fn definitions_in(&self, shape: &StrictShape) -> Vec<usize> {
        self.open(shape).1
    }

    fn open<'s>(&'s self, shape: &'s StrictShape) -> (Vec<&'s StrictShape>, Vec<usize>) {
        fn collect<'s>(
            shapes: &'s StrictShapes,
            shape: &'s StrictShape,
            seen: &mut Vec<usize>,
            found: &mut Vec<&'s StrictShape>,
        ) {
            match shape {
                StrictShape::Union(branches) => branches.iter().for_each(|branch| collect(shapes, branch, seen, found)),
                StrictShape::Definition(index) if !seen.contains(index) => {
                    seen.push(*index);
                    shapes.definitions.get(*index).inspect(|inner| recurse(|| collect(shapes, inner, seen, found)));
                }
                StrictShape::Definition(_) => {}
                plain => found.push(plain),
            }
        }
        let (mut found, mut seen) = (Vec::new(), Vec::new());
        collect(self, shape, &mut seen, &mut found);
        (found, seen)
    }

    pub fn any(&self, shape: &StrictShape, holds: impl Fn(&StrictShape) -> bool) -> bool {
        self.alternatives(shape).into_iter().any(holds)
    }

    /// Looks so many `levels` into the value.
    fn fits(&self, shape: &StrictShape, value: &Json<'_>, levels: usize) -> bool {
        let inner =
            |shape: &StrictShape, value: &Json<'_>| levels == 0 || recurse(|| self.fits(shape, value, levels - 1));
        self.any(shape, |plain| match plain {
            StrictShape::Scalar(types, choices) => {
                let is_listed = || {
                    choices.iter().any(|choice| {
                        *choice == value.to_value()
                            || choice.as_f64().is_some_and(|number| Some(number) == value.as_f64())
                    })
                };
                types.overlaps(Types::of_value(value)) && (choices.is_empty() || is_listed())
            }
            StrictShape::JsonText => value.as_str().is_some(),
            StrictShape::ExplicitNull => value.members().len() == 1 && value.has(EXPLICIT_NULL),
            StrictShape::Array(item) => value.is_array() && value.items().iter().all(|value| inner(item, value)),
            StrictShape::Object(fields) => {
                let has = |field: &StrictField| {
                    value
                        .get(&field.name)
                        .is_some_and(|value| (field.is_optional && *value == Json::Null) || inner(&field.shape, value))
                };
                value.is_object() && value.members().len() == fields.len() && fields.iter().all(has)
            }
            StrictShape::Union(_) | StrictShape::Definition(_) => false,
        })
    }

    fn write(&self, shape: &StrictShape, value: &Json<'_>, prefers_last: bool, out: &mut String) {
        let mut alternatives = self.alternatives(shape);
        if prefers_last {
            alternatives.reverse();
        }
        let is_of_its_kind = |plain: &&StrictShape| {
            matches!(
                (plain, value),
                (StrictShape::Object(_), Json::Object(_))
                    | (StrictShape::Array(_), Json::Array(_))
                    | (StrictShape::JsonText, Json::String(_))
            )
        };
        let fitting =
            alternatives.iter().copied().find(|plain| alternatives.len() > 1 && self.fits(plain, value, LOOKAHEAD));
        let (open, close) = if value.is_array() { ('[', ']') } else { ('{', '}') };
        let parts: Vec<(Option<String>, Option<&StrictShape>, &Json<'_>)> = match fitting
            .or(alternatives.into_iter().find(is_of_its_kind))
        {
            Some(StrictShape::ExplicitNull) => return out.push_str("null"),
            Some(StrictShape::JsonText) => {
                // A model that writes a bare word where any value will do means that string.
                let inner = value.as_str().and_then(|text| Json::parse(text).ok());
                return out.push_str(&inner.as_ref().unwrap_or(value).compact());
            }
            Some(StrictShape::Array(item)) => value.items().iter().map(|value| (None, Some(&**item), value)).collect(),
            Some(StrictShape::Object(fields)) => {
                let members = value.members().iter().filter_map(|(key, value)| {
                    let field = fields.iter().find(|field| field.name == key.as_str());
                    let is_absent = *value == Json::Null && field.is_some_and(|field| field.is_optional);
                    (!is_absent).then(|| {
                        (Some(Json::String(key.clone()).compact() + ":"), field.map(|field| &field.shape), value)
                    })
                });
                members.collect()
            }
            _ => return out.push_str(&value.compact()),
        };
        out.push(open);
        for (index, (key, shape, value)) in parts.into_iter().enumerate() {
            out.extend((index > 0).then_some(','));
            out.extend(key);
            match shape {
                Some(shape) => recurse(|| self.write(shape, value, prefers_last, out)),
                None => out.push_str(&value.compact()),
            }
        }
        out.push(close);
    }
}
