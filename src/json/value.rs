//! An immutable tree that is cheap to clone and shares what an edit leaves alone.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::fold::Folded;
use super::{Text, recurse};

pub(crate) type Member<'a> = (Text<'a>, Json<'a>);

#[derive(Clone, Debug)]
pub(crate) enum Json<'a> {
    Null,
    Bool(bool),
    /// A number, by its spelling.
    Number(Text<'a>),
    String(Text<'a>),
    Array(Rc<Container<'a, Json<'a>>>),
    Object(Rc<Container<'a, Member<'a>>>),
    /// Only in a tree whose reader was told to [keep](super::Reader::keeping) such.
    Folded(Folded<'a>),
}

#[derive(Debug)]
pub(crate) struct Container<'a, T> {
    items: Vec<T>,
    /// The source text that this was read or edited from; empty if there is none.
    origin: &'a str,
    edited: bool,
    levels: u32,
    bytes: usize,
}

impl<'a, T> Container<'a, T> {
    fn new(items: Vec<T>, origin: &'a str, edited: bool, size: impl Fn(&T) -> (usize, usize)) -> Rc<Self> {
        let (mut below, mut bytes) = (0, items.len().max(1) + 1);
        for (item_levels, item_bytes) in items.iter().map(size) {
            below = below.max(item_levels);
            bytes = bytes.saturating_add(item_bytes);
        }
        let levels = u32::try_from(below + 1).unwrap_or(u32::MAX);
        Rc::new(Self { items, origin, edited, levels, bytes })
    }
}

impl<'a> Json<'a> {
    pub fn string(value: &str) -> Self {
        Self::String(value.into())
    }

    pub fn count(value: usize) -> Self {
        Self::Number(value.to_string().as_str().into())
    }

    pub fn array(items: impl IntoIterator<Item = Self>) -> Self {
        Self::array_from(items.into_iter().collect(), "", true)
    }

    pub fn object(members: impl IntoIterator<Item = Member<'a>>) -> Self {
        Self::object_from(members.into_iter().collect(), "", true)
    }

    /// An object whose keys are known when we write the code.
    pub fn fields(fields: impl IntoIterator<Item = (&'static str, Self)>) -> Self {
        Self::object(fields.into_iter().map(|(key, value)| (Text::Plain(key), value)))
    }

    pub fn empty() -> Self {
        Self::object([])
    }

    pub(super) fn array_from(items: Vec<Self>, origin: &'a str, edited: bool) -> Self {
        Self::Array(Container::new(items, origin, edited, |item| (item.levels(), item.bytes())))
    }

    pub(super) fn object_from(members: Vec<Member<'a>>, origin: &'a str, edited: bool) -> Self {
        Self::Object(Container::new(members, origin, edited, |(key, value)| {
            (value.levels(), value.bytes().saturating_add(key.compact_len() + 1))
        }))
    }

    /// This object with other members, or this very object if they are the ones that it has.
    pub fn with_members(&self, members: Vec<Member<'a>>) -> Self {
        let unchanged = self.is_object()
            && self.members().len() == members.len()
            && self.members().iter().zip(&members).all(|(a, b)| a.0.same(&b.0) && a.1.is(&b.1));
        if unchanged { self.clone() } else { Self::object_from(members, self.origin(), true) }
    }

    /// This object with `key` set in its place, or else at the end.
    pub fn with(&self, key: &str, value: Self) -> Self {
        let mut members = self.members().to_vec();
        match members.iter_mut().find(|(name, _)| name.as_str() == key) {
            Some(member) => member.1 = value,
            None => members.push((key.into(), value)),
        }
        self.with_members(members)
    }

    /// This object with only the members that `keep` wants. Other values come back as they are.
    pub fn retain(&self, mut keep: impl FnMut(&str, &Self) -> bool) -> Self {
        if !self.is_object() {
            return self.clone();
        }
        let kept = self.members().iter().filter(|(key, value)| keep(key.as_str(), value));
        self.with_members(kept.cloned().collect())
    }

    /// Replaces each item or member value. The key of an item is `None`.
    pub fn map_children(&self, mut change: impl FnMut(Option<&str>, &Self) -> Self) -> Self {
        match self {
            Self::Array(array) => {
                let items: Vec<Self> = array.items.iter().map(|item| change(None, item)).collect();
                if items.iter().zip(&array.items).all(|(a, b)| a.is(b)) {
                    return self.clone();
                }
                Self::array_from(items, array.origin, true)
            }
            Self::Object(object) => {
                let member = |(key, value): &Member<'a>| (key.clone(), change(Some(key.as_str()), value));
                self.with_members(object.items.iter().map(member).collect())
            }
            _ => self.clone(),
        }
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Array(_))
    }

    /// Empty unless this is an object.
    pub fn members(&self) -> &[Member<'a>] {
        if let Self::Object(object) = self { &object.items } else { &[] }
    }

    /// Empty unless this is an array.
    pub fn items(&self) -> &[Self] {
        if let Self::Array(array) = self { &array.items } else { &[] }
    }

    /// The items, or the values of the members.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.items().iter().chain(self.members().iter().map(|(_, value)| value))
    }

    pub fn child_count(&self) -> usize {
        self.items().len() + self.members().len()
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.members().iter().map(|(key, _)| key.as_str())
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.members().iter().find(|(name, _)| name.as_str() == key).map(|(_, value)| value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    #[inline]
    pub fn get_str(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    /// The items of the member `key`; empty if it is absent or no array.
    pub fn get_items(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    /// The members of the member `key`; empty if it is absent or no object.
    pub fn get_members(&self, key: &str) -> &[Member<'a>] {
        self.get(key).map_or(&[], Self::members)
    }

    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text.as_str()) } else { None }
    }

    pub fn as_f64(&self) -> Option<f64> {
        if let Self::Number(spelling) = self { spelling.as_str().parse().ok() } else { None }
    }

    /// Nested objects and arrays, this one included: 0 for a scalar and 1 for `{}`.
    #[inline]
    pub fn levels(&self) -> usize {
        match self {
            Self::Array(array) => array.levels as usize,
            Self::Object(object) => object.levels as usize,
            Self::Folded(folded) => folded.levels as usize,
            _ => 0,
        }
    }

    /// The size as compact JSON.
    #[inline]
    pub fn bytes(&self) -> usize {
        match self {
            Self::Null | Self::Bool(true) => 4,
            Self::Bool(false) => 5,
            Self::Number(spelling) => spelling.as_str().len(),
            Self::String(text) => text.compact_len(),
            Self::Array(array) => array.bytes,
            Self::Object(object) => object.bytes,
            Self::Folded(folded) => folded.bytes as usize,
        }
    }

    /// Identifies a container for as long as it lives. Scalars are all 0.
    pub fn id(&self) -> usize {
        match self {
            Self::Array(array) => Rc::as_ptr(array).addr(),
            Self::Object(object) => Rc::as_ptr(object).addr(),
            Self::Folded(folded) => folded.source.as_ptr().addr(),
            _ => 0,
        }
    }

    /// The very same container, or an equal scalar.
    pub fn is(&self, other: &Self) -> bool {
        self.id() == other.id() && (self.id() != 0 || self == other)
    }

    /// The source text that this container was read or edited from; empty if there is none.
    pub fn origin(&self) -> &'a str {
        match self {
            Self::Array(array) => array.origin,
            Self::Object(object) => object.origin,
            Self::Folded(folded) => folded.source,
            _ => "",
        }
    }

    /// The source text of a container that nobody has edited.
    pub fn source(&self) -> Option<&'a str> {
        match self {
            Self::Array(array) if !array.edited => Some(array.origin),
            Self::Object(object) if !object.edited => Some(object.origin),
            Self::Folded(folded) => Some(folded.source),
            _ => None,
        }
    }

    /// Numbers beyond 64 bits are rounded, and lone surrogates become U+FFFD.
    pub fn to_value(&self) -> Value {
        recurse(|| match self {
            Self::Null => Value::Null,
            Self::Bool(value) => Value::Bool(*value),
            Self::Number(spelling) => spelling
                .as_str()
                .parse()
                .map_or_else(|_| self.as_f64().unwrap_or_default().clamp(f64::MIN, f64::MAX).into(), Value::Number),
            Self::String(text) => text.as_str().into(),
            Self::Array(array) => array.items.iter().map(Self::to_value).collect(),
            Self::Object(object) => object.items.iter().map(|(key, value)| (key.as_str(), value.to_value())).collect(),
            Self::Folded(folded) => folded.read().to_value(),
        })
    }
}

/// Equal as JSON: the order of members and the spelling of strings and numbers do not count.
impl PartialEq for Json<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::String(a), Self::String(b)) => a.same(b),
            (Self::Number(a), Self::Number(b)) => {
                // Up to 15 digits, equal floats mean equal decimals.
                let exact = |number: &Text<'_>| number.as_str().len() <= 15;
                let value = self.as_f64().filter(|value| value.is_finite());
                a.same(b) || (exact(a) && exact(b) && value.is_some() && value == other.as_f64())
            }
            _ if self.levels() != other.levels() => false,
            (Self::Folded(a), Self::Folded(b)) if a.source == b.source => true,
            (Self::Folded(_), _) | (_, Self::Folded(_)) => self.unfolded() == other.unfolded(),
            (Self::Array(a), Self::Array(b)) => Rc::ptr_eq(a, b) || recurse(|| a.items == b.items),
            (Self::Object(a), Self::Object(b)) => Rc::ptr_eq(a, b) || recurse(|| same_members(&a.items, &b.items)),
            _ => false,
        }
    }
}

fn same_members<'a>(a: &[Member<'a>], b: &[Member<'a>]) -> bool {
    if a.len() != b.len() {
        return false;
    }
    if a.iter().zip(b).all(|(a, b)| a.0.same(&b.0)) {
        return a.iter().zip(b).all(|(a, b)| a.1 == b.1);
    }
    let by_key: FxHashMap<&str, &Member<'a>> = b.iter().map(|member| (member.0.as_str(), member)).collect();
    a.iter().all(|(key, value)| by_key.get(key.as_str()).is_some_and(|b| b.0.same(key) && b.1 == *value))
}
