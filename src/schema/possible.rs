//! The types of the values that a subschema may accept, through its references and unions.

use rustc_hash::FxHashMap;

use super::reference::Schema;
use super::types::Types;
use crate::json::{Json, recurse};

impl Types {
    /// Every value that `node` accepts has one of these types.
    pub fn possible<'a>(schema: &Schema<'a>, node: &Json<'a>) -> Self {
        fn of<'a>(schema: &Schema<'a>, node: &Json<'a>, known: &mut FxHashMap<usize, Types>) -> Types {
            if !node.is_object() {
                return Types::ALL;
            }
            if let Some(&types) = known.get(&node.id()) {
                return types;
            }
            known.insert(node.id(), Types::ALL);
            let mut inner = |node: &Json<'a>| recurse(|| of(schema, node, known));
            // Thousands of references may lead to one long union.
            let mut types = schema.target(node).map_or(Types::ALL, |target| {
                let remembered = schema.target_types.borrow().get(&target.node.id()).copied();
                let types = remembered.unwrap_or_else(|| inner(&target.node));
                schema.target_types.borrow_mut().insert(target.node.id(), types);
                types
            });
            if !(schema.dialect.ref_hides_siblings() && node.has("$ref")) {
                types = node
                    .get_items("allOf")
                    .iter()
                    .fold(types & Types::allowed(node, schema.dialect), |all, part| all & inner(part));
                for branches in
                    [node.get_items("anyOf"), node.get_items("oneOf")].into_iter().filter(|all| !all.is_empty())
                {
                    types = types & branches.iter().fold(Types::NONE, |any, branch| any | inner(branch));
                }
            }
            known.insert(node.id(), types);
            types
        }
        of(schema, node, &mut FxHashMap::default())
    }
}
