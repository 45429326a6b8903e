use serde::Deserialize;

use super::lint::{self, Context, Fix, SchemaLint, Subject};
use super::{Rule, Violation};
use crate::schema::Types;
use crate::widen::Draft;

pub(super) const RULE: Rule = Rule {
    id: "root-not-object",
    summary: "The root of the schema is not of type object",
    why: "MCP requires it, and the official TypeScript client loses the whole tool list without it. A call is \
        always an object, so under a profile the rewrite adds the type wherever the schema allows objects.",
    before: r#"{"properties": {}}"#,
    after: r#"{"type": "object", "properties": {}}"#,
    configure: lint::schema::<RootNotObject>,
};

#[derive(Debug, Deserialize)]
struct RootNotObject {}

impl SchemaLint for RootNotObject {
    fn check(&self, Subject { schema, is_gemini, is_missing, is_output }: Subject<'_, '_>) -> Option<Violation> {
        let is_object = |name: &str| name == "object" || (is_gemini && name == "OBJECT");
        let (pointer, message) = match schema.source.get("type") {
            Some(name) if name.as_str().is_some_and(is_object) => return None,
            Some(_) => ("/type", r#"the root's type must be "object""#),
            None if is_missing => ("", "has no input schema"),
            None => ("", r#"the root must have "type": "object""#),
        };
        // Unlike a call, a result may be any value.
        let allows_objects = match is_output {
            true => Types::possible(schema, &schema.root) == Types::OBJECT,
            false => Types::declared(&schema.source).is_none_or(|types| types.contains(Types::OBJECT)),
        };
        Some(Violation {
            is_unfixable: !allows_objects || !schema.source.is_object(),
            ..Violation::at(pointer, message)
        })
    }

    fn fix(&self) -> Fix {
        Fix::EachNode(fix)
    }
}

/// A call is an object, so saying so rejects none.
fn fix<'a>(draft: &mut Draft<'a>, _: &Context<'_, 'a>) {
    let types = Types::declared(&draft.node).unwrap_or(Types::ALL);
    if draft.is_root
        && types.contains(Types::OBJECT)
        && !draft.node.get_str("type").is_some_and(|name| name.eq_ignore_ascii_case("object"))
    {
        draft.note("type", "added");
        draft.set("type", Types::OBJECT.to_json());
    }
}
