use super::{Breach, Mend, Needs, Rule, Subject, Terms, Test};
use crate::schema::Types;

pub(super) const RULE: Rule = Rule {
    id: "root-not-object",
    summary: "The root of the schema is not of type object",
    why: "MCP requires it, and the official TypeScript client loses the whole tool list without it. A call is \
        always an object, so under a profile the rewrite adds the type wherever the schema allows objects.",
    before: r#"{"properties": {}}"#,
    after: r#"{"type": "object", "properties": {}}"#,
    test: Test::Schema(inspect),
    needs: Needs::Nothing,
    mend: Mend::Widening,
};

fn inspect(Subject { tool, schema }: Subject<'_, '_>, _: &Terms) -> Option<Breach> {
    let is_object = |name: &str| name == "object" || (tool.gemini && name == "OBJECT");
    let (pointer, message) = match schema.source.get("type") {
        Some(name) if name.as_str().is_some_and(is_object) => return None,
        Some(_) => ("/type", r#"the root's type must be "object""#),
        None if tool.schema_span.is_none() => ("", "has no input schema"),
        None => ("", r#"the root must have "type": "object""#),
    };
    let allows_objects = Types::declared(&schema.source).is_none_or(|types| types.contains(Types::OBJECT));
    Some(Breach { is_final: !allows_objects || !schema.source.is_object(), ..Breach::at(pointer, message) })
}
