//! The cycles of references in a schema.

use rustc_hash::{FxHashMap, FxHashSet};

use super::reference::Schema;
use super::walk::{self, Entry, Step};
use crate::json::{Json, recurse};

/// Which cycles count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CycleKind {
    Any,
    /// Only those that pass no optional property, and no array that may be empty.
    Required,
}

/// Subschemas by their ids.
#[derive(Default)]
pub(crate) struct Cycles {
    /// Those whose reference closes a cycle.
    pub closing: FxHashSet<usize>,
    /// Those to which such a reference leads back.
    pub reentered: FxHashSet<usize>,
    /// Each one that was met, and whether the search is done with it.
    done: FxHashMap<usize, bool>,
}

impl Cycles {
    pub fn of(schema: &Schema<'_>, kind: CycleKind) -> Self {
        let mut cycles = Self::default();
        match kind {
            CycleKind::Any => cycles.search(schema, kind, &schema.root, 0),
            CycleKind::Required if !schema.has_targets() => {}
            // Such a cycle may lie behind an optional property.
            CycleKind::Required => walk::descend(&schema.root, |_, node| cycles.search(schema, kind, node, 0)),
        }
        cycles
    }

    /// `holder` is the node with the last reference on the way here.
    fn search<'a>(&mut self, schema: &Schema<'a>, kind: CycleKind, node: &Json<'a>, holder: usize) {
        match self.done.get(&node.id()) {
            Some(false) => {
                self.closing.insert(holder);
                self.reentered.insert(node.id());
            }
            None if node.is_object() => {
                self.done.insert(node.id(), false);
                let required: FxHashSet<&str> = node.get_items("required").iter().filter_map(Json::as_str).collect();
                walk::subschemas(node, |step, child| {
                    if !step.is_definition() && (kind == CycleKind::Any || is_required(node, &required, step)) {
                        recurse(|| self.search(schema, kind, child, holder));
                    }
                });
                if let Some(target) = schema.target(node) {
                    recurse(|| self.search(schema, kind, &target.node, node.id()));
                }
                self.done.insert(node.id(), true);
            }
            _ => {}
        }
    }
}

fn is_required(node: &Json<'_>, required: &FxHashSet<&str>, step: Step<'_>) -> bool {
    match (step.keyword, step.entry) {
        ("properties", Entry::Name(name)) => required.contains(name),
        ("items" | "prefixItems", _) => node.get("minItems").and_then(Json::as_f64).is_some_and(|least| least > 0.0),
        (keyword, _) => matches!(keyword, "anyOf" | "oneOf" | "allOf" | "additionalProperties" | "patternProperties"),
    }
}
