use super::Fault;
use crate::catalog::Tool;
use crate::json::Json;
use crate::schema::{Schema, validity, walk};

pub(super) fn inspect(tool: &Tool, schema: &Schema<'_>) -> Option<Fault> {
    if !schema.source.is_object() {
        return None;
    }
    let source = if tool.gemini { without_gemini_spellings(&schema.source) } else { schema.source.clone() };
    let found = validity::invalidities(&source, schema.dialect);
    let first = found.first()?;
    let message = format!("not valid JSON Schema ({}): {}", schema.dialect.name(), first.message);
    Some(Fault { more: found.len() - 1, ..Fault::new("invalid-schema", &first.pointer, message) })
}

/// Gemini's SDKs write `"type": "OBJECT"` and `"minItems": "1"`.
fn without_gemini_spellings<'a>(node: &Json<'a>) -> Json<'a> {
    let node = walk::map_subschemas(node, without_gemini_spellings);
    node.map_children(|key, value| match (key.unwrap_or_default(), value.as_str()) {
        ("type", Some(name)) => Json::string(&name.to_ascii_lowercase()),
        (key, Some(digits)) if key.starts_with("min") || key.starts_with("max") => {
            digits.parse().map_or_else(|_| value.clone(), Json::count)
        }
        _ => value.clone(),
    })
}
