//! An output schema that every capped result satisfies.
//!
//! Below the root, the capper keeps a value valid or leaves it out whole. So only the root changes:
//! it requires nothing, and has a place for the notice.

use super::alternatives::is_any;
use super::draft::Draft;
use super::engine;
use super::pass::{Pass, Tidy};
use super::recursion::DetachRoot;
use super::root::flatten_root;
use super::sketch::Hints;
use crate::json::{Json, Member};
use crate::schema::{Schema, Types, keyword};

/// The output schema to advertise for a tool whose results may be cut, or `None` if `schema` can stay.
///
/// An open object that requires nothing can stay. So can a map, although the notice cannot stand in it.
pub(crate) fn output_for_cuts(schema: Json<'_>, notice_key: &str) -> Option<String> {
    let is_map = schema.get_members("properties").is_empty();
    let survives_cuts = |(name, value): &Member<'_>| match name.as_str() {
        "additionalProperties" => is_any(value) || (is_map && value.is_object()),
        "propertyNames" | "maxProperties" => is_map,
        "required" => value.items().is_empty(),
        name => !must_go(name, value),
    };
    (!schema.members().iter().all(survives_cuts)).then(|| widen_output(schema, notice_key))
}

/// Whether a keyword of the root could reject a result from which members or items were left out.
fn must_go(name: &str, value: &Json<'_>) -> bool {
    match name {
        "type" | "properties" | "patternProperties" | "additionalProperties" | "maxItems" => false,
        "items" => value.is_array(),
        _ => keyword::lookup(name).asserts(),
    }
}

/// `schema` with a root that requires nothing and declares the notice, as compact JSON.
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
    fn edit(&mut self, draft: &mut Draft<'a>, _levels_left: usize) {
        if !draft.is_root {
            return;
        }
        if ["$ref", "allOf", "anyOf", "oneOf"].iter().any(|name| draft.has(name)) {
            flatten_root(self.schema, draft, Hints::new(self.schema, super::Cut::Keep, 0));
        }
        draft.drop_where(must_go);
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

    fn leaves(&mut self, _node: &Json<'a>, _levels_left: usize) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn advertised(text: &str) -> Option<String> {
        output_for_cuts(Json::parse(text).unwrap(), "notice")
    }

    #[test]
    fn only_a_schema_that_a_cut_could_break_is_changed() {
        assert_eq!(advertised(r#"{"type":"object","properties":{"a":{"type":"string"}}}"#), None);
        assert_eq!(advertised(r#"{"type":"object","additionalProperties":{"type":"integer"}}"#), None);
        let closed =
            advertised(r#"{"type":"object","properties":{"a":{}},"required":["a"],"additionalProperties":false}"#);
        assert!(closed.is_some_and(|new| new.contains(r#""notice":"#) && !new.contains("required")));
        assert_eq!(advertised(r#"{"type":"array","minItems":3}"#).as_deref(), Some(r#"{"type":"array"}"#));
    }
}
