//! An output schema that every capped result satisfies.
//!
//! Below the root, the capper keeps a value valid or leaves it out whole. So only the root changes:
//! it requires nothing, and has a place for the notice.

use super::draft::Draft;
use super::engine;
use super::pass::{Pass, Tidy};
use super::recursion::DetachRoot;
use super::root::flatten_root;
use super::sketch::Hints;
use crate::json::Json;
use crate::schema::{Schema, Types, keyword};

/// Compact JSON.
pub(crate) fn widen_output(schema: Json<'_>, notice_key: &str) -> String {
    let mut schema = Schema::new(schema);
    if schema.irregular {
        schema = Schema::new(engine::run(&schema, &mut Tidy).0);
    }
    if schema.all_targets().any(|target| target.pointer.is_empty()) {
        schema = Schema::new(engine::run(&schema, &mut DetachRoot).0);
    }
    engine::run(&schema, &mut OpenRoot { schema: &schema, notice_key }).0.compact()
}

struct OpenRoot<'s, 'a> {
    schema: &'s Schema<'a>,
    notice_key: &'s str,
}

impl<'a> Pass<'a> for OpenRoot<'_, 'a> {
    fn edit(&mut self, draft: &mut Draft<'a>, _room: usize) {
        if !draft.is_root {
            return;
        }
        if ["$ref", "allOf", "anyOf", "oneOf"].iter().any(|name| draft.has(name)) {
            flatten_root(self.schema, draft, Hints::new(self.schema, super::Cut::Keep, 0));
        }
        draft.drop_where(|name, value| match name {
            "type" | "properties" | "patternProperties" | "additionalProperties" | "maxItems" => false,
            "items" => value.is_array(),
            _ => keyword::lookup(name).asserts(),
        });
        if Types::declared(&draft.node).is_none_or(|types| types.contains(Types::OBJECT)) {
            let properties =
                draft.node.get("properties").filter(|all| all.is_object()).cloned().unwrap_or_else(Json::empty);
            let notice =
                [("type", Json::string("string")), ("description", Json::string("Present if the result was cut."))];
            if !properties.has(self.notice_key) {
                draft.set("properties", properties.with(self.notice_key, Json::fields(notice)));
            }
        }
    }

    fn leaves(&mut self, _node: &Json<'a>, _room: usize) -> bool {
        true
    }
}
