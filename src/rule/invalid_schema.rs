use serde::Deserialize;

use super::lint::{self, Context, Fix, SchemaLint, Subject};
use super::{Rule, Violation};
use crate::json::Json;
use crate::schema::{validity, walk};
use crate::widen::{Draft, malformed};

pub(super) const RULE: Rule = Rule {
    id: "invalid-schema",
    summary: "The schema breaks the metaschema of its own dialect",
    why: "Clients and providers that compile the schema fail on it. Under a profile, the rewrite repairs the \
        bad member alone. A type's name in the place of a schema gets its `type`, and any other member goes, with its \
        meaning in the description.",
    before: r#"{"a": "string"}"#,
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
        Fix::EachNode(fix)
    }
}

fn fix<'a>(draft: &mut Draft<'a>, context: &Context<'_, 'a>) {
    // A first repair may only make the value fit for a second, as with a tuple of type names.
    for _ in 0..2 {
        let node = if context.is_gemini { without_gemini_spellings(&draft.node) } else { draft.node.clone() };
        let mut keywords: Vec<String> =
            validity::in_node(&node, draft.dialect).into_iter().map(|it| it.keyword).collect();
        keywords.dedup();
        if keywords.is_empty() {
            return;
        }
        for keyword in &keywords {
            // Draft 4 finds fault with the whole node when a flag such as `exclusiveMinimum` lacks its bound.
            let flags = ["exclusiveMinimum", "exclusiveMaximum"].into_iter().filter(|_| keyword.is_empty());
            flags.chain([keyword.as_str()]).for_each(|name| malformed::repair(draft, name, context.hints));
        }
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
