use serde::Deserialize;

use super::lint::{self, Fix, SchemaLint, Subject};
use super::{Rule, Violation};
use crate::json::Json;
use crate::schema::walk;

pub(super) const RULE: Rule = Rule {
    id: "invalid-schema",
    summary: "The schema breaks the metaschema of its own dialect",
    why: "Clients and providers that compile the schema fail on it. Only its author knows what was meant, so the \
        rewrite leaves it.",
    before: r#"{"a": {"type": "text"}}"#,
    after: r#"{"a": {"type": "string"}}"#,
    configure: lint::schema::<InvalidSchema>,
};

#[derive(Debug, Deserialize)]
struct InvalidSchema {}

impl SchemaLint for InvalidSchema {
    fn check(&self, Subject { schema, is_gemini, .. }: Subject<'_, '_>) -> Option<Violation> {
        let found = if is_gemini { schema.invalidities_as(without_gemini_spellings) } else { schema.invalidities() };
        let first = found.first().filter(|_| schema.source.is_object())?;
        let message = format!("not valid JSON Schema ({}): {}", schema.dialect.name(), first.message);
        Some(Violation { more: found.len() - 1, ..Violation::at(&first.pointer, message) })
    }

    fn fix(&self) -> Fix {
        Fix::Manual
    }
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
