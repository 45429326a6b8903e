use super::Fault;
use crate::catalog::Tool;
use crate::schema::Schema;

pub(super) fn inspect(tool: &Tool, schema: &Schema<'_>) -> Option<Fault> {
    let is_object = |name: &str| name == "object" || (tool.gemini && name == "OBJECT");
    let (pointer, message) = match schema.source.get("type") {
        Some(name) if name.as_str().is_some_and(is_object) => return None,
        Some(_) => ("/type", r#"the root's type must be "object""#),
        None if tool.schema_span.is_none() => ("", "has no input schema"),
        None => ("", r#"the root must have "type": "object""#),
    };
    Some(Fault::new("root-not-object", pointer, message))
}
