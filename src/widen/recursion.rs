//! The passes for schemas that refer to themselves.

use rustc_hash::FxHashSet;

use super::draft::Draft;
use super::pass::Pass;
use super::portable;
use super::sketch::Hints;
use crate::json::Json;
use crate::schema::cycles::Cycles;
use crate::schema::{Schema, Types, walk};

/// Ends each cycle at a reference that closes it.
pub(crate) struct EndRecursion<'s, 'a> {
    schema: &'s Schema<'a>,
    hints: Hints<'s, 'a>,
    cycles: Cycles,
    arguments: FxHashSet<usize>,
}

impl<'s, 'a> EndRecursion<'s, 'a> {
    pub fn new(schema: &'s Schema<'a>, cycles: Cycles, hints: Hints<'s, 'a>) -> Self {
        Self { schema, hints, cycles, arguments: super::root::argument_ids(schema) }
    }
}

impl<'a> Pass<'a> for EndRecursion<'_, 'a> {
    fn edit(&mut self, draft: &mut Draft<'a>, _levels_left: usize) {
        if self.cycles.reentered.contains(&draft.id) && super::unions::fold_any_value(self.schema, draft) {
            return;
        }
        let Some(target) = self.schema.target(&draft.node).filter(|_| self.cycles.closing.contains(&draft.id)) else {
            return;
        };
        // What is learnt through a reference is remembered for the next one.
        let reference = draft.node.retain(|name, _| name == "$ref");
        draft.drop("$ref");
        let (target, types) = (&target.node, Types::possible(self.schema, &reference));
        let gains_type = ![Types::ALL, Types::NONE].contains(&types) && !draft.has("type") && !draft.has("anyOf");
        if gains_type && self.hints.is_portable {
            portable::state_types(draft, types, Types::NONE);
        } else if gains_type {
            draft.set("type", types.to_json());
            if types.contains(Types::ARRAY) && !draft.has("items") {
                draft.set("items", Json::empty());
            }
        }
        if let Some(nullable) = target.get("nullable").filter(|_| gains_type && draft.has("type")) {
            draft.set("nullable", nullable.clone());
        }
        self.hints.add(draft, &reference);
    }

    fn finish(&mut self, draft: &mut Draft<'a>, original: &Json<'a>, _levels_left: usize) {
        // An argument's description stays for when it is given its types again.
        let is_bare = portable::has_shape(original) && !portable::has_shape(&draft.node);
        if self.hints.is_portable && is_bare && !draft.is_root && !self.arguments.contains(&draft.id) {
            portable::blank(draft);
        }
    }

    fn keeps_idle_definitions(&self) -> bool {
        false
    }
}

/// Points the references to the root at a copy, so that the root can rely on a call being an object.
pub(crate) struct DetachRoot;

impl Pass<'_> for DetachRoot {
    fn copies_root(&self) -> bool {
        true
    }

    fn root_levels(&self) -> usize {
        1
    }

    fn step(&self, _node: &Json<'_>, _keyword: &str, _holding: walk::Holding) -> usize {
        1
    }

    fn definition_levels(&self, _levels_left: usize) -> Option<usize> {
        Some(0)
    }
}
