//! The passes for schemas that refer to themselves.

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::Draft;
use super::engine::Pass;
use super::sketch::Hints;
use crate::json::{Json, recurse};
use crate::schema::{Schema, Types, walk};

/// Ends each cycle at a reference that closes it.
pub(crate) struct EndRecursion<'s, 'a> {
    schema: &'s Schema<'a>,
    hints: Hints<'s, 'a>,
    /// Each node that was met, and whether the search is done with it.
    done: FxHashMap<usize, bool>,
    closing: FxHashSet<usize>,
    /// The nodes to which those references lead back.
    reentered: FxHashSet<usize>,
}

impl<'s, 'a> EndRecursion<'s, 'a> {
    pub fn new(schema: &'s Schema<'a>, hint_bytes: usize) -> Self {
        let hints = Hints::new(schema, hint_bytes);
        let mut pass = Self {
            schema,
            hints,
            done: FxHashMap::default(),
            closing: FxHashSet::default(),
            reentered: FxHashSet::default(),
        };
        pass.search(&schema.root, 0);
        pass
    }

    /// `holder` is the node with the last reference on the way here.
    fn search(&mut self, node: &Json<'a>, holder: usize) {
        match self.done.get(&node.id()) {
            Some(false) => {
                self.closing.insert(holder);
                self.reentered.insert(node.id());
            }
            None if node.is_object() => {
                self.done.insert(node.id(), false);
                walk::subschemas(node, |step, child| {
                    if !step.is_definition() {
                        recurse(|| self.search(child, holder));
                    }
                });
                if let Some(target) = self.schema.target(node) {
                    recurse(|| self.search(&target.node, node.id()));
                }
                self.done.insert(node.id(), true);
            }
            _ => {}
        }
    }
}

impl<'a> Pass<'a> for EndRecursion<'_, 'a> {
    fn edit(&mut self, draft: &mut Draft<'a>, _room: usize) {
        if self.reentered.contains(&draft.id) && super::unions::fold_any_value(self.schema, draft) {
            return;
        }
        let Some(target) = self.schema.target(&draft.node).filter(|_| self.closing.contains(&draft.id)) else { return };
        draft.drop("$ref");
        let target = &target.node;
        if let Some(types) = Types::declared(target).filter(|_| !draft.has("type") && !target.has("$ref")) {
            draft.set("type", types.to_json());
            target.get("nullable").into_iter().for_each(|nullable| draft.set("nullable", nullable.clone()));
            if types.contains(Types::ARRAY) && !draft.has("items") {
                draft.set("items", Json::empty());
            }
        }
        self.hints.add(draft, target);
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

    fn root_room(&self) -> usize {
        1
    }

    fn step(&self, _node: &Json<'_>, _keyword: &str, _holding: walk::Holding) -> usize {
        1
    }

    fn definition_room(&self, _room: usize) -> Option<usize> {
        Some(0)
    }
}
