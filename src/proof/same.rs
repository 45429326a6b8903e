//! Whether a subschema of the old schema and one of the new say the very same.

use rustc_hash::FxHashSet;

use crate::json::{Json, recurse};
use crate::schema::walk::Holding;
use crate::schema::{Dialect, Schema, keyword, pattern};

fn is_same_pattern(old: &Json<'_>, new: &Json<'_>) -> bool {
    old == new || old.as_str().zip(new.as_str()).is_some_and(|(old, new)| pattern::is_same(old, new))
}

pub(super) struct Sameness<'s, 'a> {
    old: &'s Schema<'a>,
    new: &'s Schema<'a>,
    /// Pairs of targets that are taken to be the same while they are compared.
    supposed: FxHashSet<(usize, usize)>,
    pub steps: usize,
}

impl<'s, 'a> Sameness<'s, 'a> {
    pub fn new(old: &'s Schema<'a>, new: &'s Schema<'a>) -> Self {
        Self { old, new, supposed: FxHashSet::default(), steps: 0 }
    }

    /// Annotations do not count, and references count by their targets.
    pub fn schemas(&mut self, old: &Json<'a>, new: &Json<'a>) -> bool {
        self.steps += 1;
        // A subschema that was moved to a definition is still the same one.
        let is_bare = new.keys().all(|name| name == "$ref" || !keyword::lookup(name).asserts());
        if let Some(target) =
            self.new.target(new).filter(|target| is_bare && !old.has("$ref") && !target.node.has("$ref"))
        {
            return self.schemas(old, &target.node);
        }
        if !old.is_object() || !new.is_object() {
            return old == new;
        }
        let asserting = |node: &Json<'a>| node.keys().filter(|name| keyword::lookup(name).asserts()).count();
        self.old.dialect == self.new.dialect
            && Dialect::declared(old).unwrap_or(self.old.dialect) == Dialect::declared(new).unwrap_or(self.new.dialect)
            && asserting(old) == asserting(new)
            && new
                .keys()
                .filter(|name| keyword::lookup(name).asserts())
                .all(|name| recurse(|| self.keyword(name, old, new)))
    }

    /// Whether both have the keyword, with the same meaning, or both lack it.
    pub fn keyword(&mut self, name: &str, old_node: &Json<'a>, new_node: &Json<'a>) -> bool {
        let (Some(old), Some(new)) = (old_node.get(name), new_node.get(name)) else {
            return old_node.has(name) == new_node.has(name);
        };
        match (name, Holding::of(name, new)) {
            ("$dynamicRef" | "$recursiveRef", _) => false,
            ("$ref", _) => match (self.old.target(old_node), self.new.target(new_node)) {
                (Some(old), Some(new)) => {
                    let pair = (old.node.id(), new.node.id());
                    (new.node.is_object() && !self.supposed.insert(pair)) || self.schemas(&old.node, &new.node)
                }
                (old_target, new_target) => old_target.is_none() && new_target.is_none() && old == new,
            },
            ("pattern", _) => is_same_pattern(old, new),
            (_, None) => old == new,
            (_, Some(Holding::One)) => self.schemas(old, new),
            (_, Some(Holding::Many)) => {
                old.is_array() == new.is_array()
                    && old.children().count() == new.children().count()
                    && old.keys().eq(new.keys())
                    && old.children().zip(new.children()).all(|(old, new)| self.schemas(old, new))
            }
        }
    }
}
