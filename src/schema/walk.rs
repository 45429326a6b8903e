//! The one schema walker. It goes by position: keys of `properties` are names, and data is data.

use std::fmt::Write;

use super::keyword::{self, Role, Shape};
use crate::json::{Json, pointer, recurse};

/// How the value of a keyword holds its subschemas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holding {
    One,
    /// In a list or a map, one JSON level further down.
    Many,
}

impl Holding {
    /// `None` for data, and for a value of the wrong shape, which is data to us.
    pub fn of(name: &str, value: &Json<'_>) -> Option<Self> {
        if value.levels() == 0 && !matches!(value, Json::Bool(_)) {
            return None;
        }
        match (keyword::lookup(name).shape, value) {
            (Shape::Schema | Shape::SchemaOrList, Json::Object(_) | Json::Bool(_)) => Some(Self::One),
            (Shape::SchemaList | Shape::SchemaOrList, Json::Array(_))
            | (Shape::SchemaMap | Shape::Dependencies, Json::Object(_)) => Some(Self::Many),
            _ => None,
        }
    }

    /// JSON levels from the schema down to the subschemas.
    pub fn levels(self) -> usize {
        if self == Self::One { 1 } else { 2 }
    }
}

/// One step from a schema to a subschema.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step<'n> {
    pub keyword: &'n str,
    pub entry: Entry<'n>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Entry<'n> {
    Only,
    Index(usize),
    Name(&'n str),
}

impl Step<'_> {
    pub fn holding(self) -> Holding {
        if matches!(self.entry, Entry::Only) { Holding::One } else { Holding::Many }
    }

    pub fn is_definition(self) -> bool {
        is_table(self.keyword)
    }

    pub fn append_to(self, out: &mut String) {
        pointer::push(out, self.keyword);
        match self.entry {
            Entry::Only => {}
            Entry::Index(index) => drop(write!(out, "/{index}")),
            Entry::Name(name) => pointer::push(out, name),
        }
    }
}

pub(crate) fn is_table(name: &str) -> bool {
    keyword::lookup(name).role == Role::Table
}

pub(crate) fn pointer_of(path: &[Step<'_>]) -> String {
    let mut out = String::new();
    path.iter().for_each(|step| step.append_to(&mut out));
    out
}

/// Visits each direct subschema, definitions included.
pub(crate) fn subschemas<'n, 'a>(node: &'n Json<'a>, mut visit: impl FnMut(Step<'n>, &'n Json<'a>)) {
    for (keyword, value) in node.members() {
        let keyword = keyword.as_str();
        let mut entry = |entry, child: &'n Json<'a>| {
            if matches!(child, Json::Object(_) | Json::Bool(_)) {
                visit(Step { keyword, entry }, child);
            }
        };
        match Holding::of(keyword, value) {
            None => {}
            Some(Holding::One) => entry(Entry::Only, value),
            Some(Holding::Many) => {
                value.items().iter().enumerate().for_each(|(index, child)| entry(Entry::Index(index), child));
                value.members().iter().for_each(|(name, child)| entry(Entry::Name(name.as_str()), child));
            }
        }
    }
}

/// Visits `root` and every subschema in it, parents first, each with the path to it.
pub(crate) fn descend<'n, 'a>(root: &'n Json<'a>, mut visit: impl FnMut(&[Step<'n>], &'n Json<'a>)) {
    fn go<'n, 'a>(node: &'n Json<'a>, path: &mut Vec<Step<'n>>, visit: &mut impl FnMut(&[Step<'n>], &'n Json<'a>)) {
        visit(path, node);
        subschemas(node, |step, child| {
            path.push(step);
            if child.levels() > 16 {
                recurse(|| go(child, path, visit))
            } else {
                go(child, path, visit)
            }
            path.pop();
        });
    }
    go(root, &mut Vec::new(), &mut visit);
}

/// Replaces each direct subschema, definitions included.
pub(crate) fn map_subschemas<'a>(node: &Json<'a>, mut change: impl FnMut(&Json<'a>) -> Json<'a>) -> Json<'a> {
    if !node.is_object() {
        return node.clone();
    }
    recurse(|| {
        node.map_children(|name, value| match Holding::of(name.unwrap_or_default(), value) {
            None => value.clone(),
            Some(Holding::One) => change(value),
            Some(Holding::Many) => value.map_children(|_, child| change(child)),
        })
    })
}

/// The subschema at `pointer`, if each step of the way is one that the walker takes.
pub(crate) fn subschema_at<'n, 'a>(
    root: &'n Json<'a>,
    pointer: &str,
    finder: &mut pointer::Finder<'n>,
) -> Option<&'n Json<'a>> {
    let mut tokens = pointer::tokens(pointer);
    let mut node = root;
    while let Some(keyword) = tokens.next() {
        let value = node.get(&keyword)?;
        node = match Holding::of(&keyword, value)? {
            Holding::One => value,
            Holding::Many => finder.step(value, &tokens.next()?)?,
        };
    }
    Some(node)
}
