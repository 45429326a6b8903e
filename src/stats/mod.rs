//! What each tool adds to every request.

use serde::Serialize;

use crate::catalog::{Catalog, Tool};
use crate::json::Json;
use crate::schema::{Count, Schema};
use crate::tokens::Tokenizer;

/// The size of one tool.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ToolCost {
    /// The name of the catalog.
    pub source: String,
    /// The name of the tool.
    pub name: String,
    /// The depth of its input schema; `None` if that is recursive.
    pub depth: Option<usize>,
    /// The size of its input schema as compact JSON.
    pub bytes: usize,
    /// The tokens in its name, description and input schema, as one compact JSON object.
    pub tokens: usize,
}

/// Measures each tool of `catalog`, in the catalog's order.
///
/// Output schemas and annotations are left out, since providers take neither. A provider puts
/// tools into its prompt in a form of its own, so its bill differs somewhat from these tokens.
///
/// ```
/// use schemacap::{Catalog, Count, cap::Tokenizer, stats};
///
/// let catalog = Catalog::parse("tool", r#"{"name": "ping", "inputSchema": {"type": "object"}}"#)?;
/// assert_eq!(stats(&catalog, Count::Json, Tokenizer::Chars4)[0].tokens, 12);
/// # Ok::<(), schemacap::InputError>(())
/// ```
pub fn stats(catalog: &Catalog, count: Count, tokenizer: Tokenizer) -> Vec<ToolCost> {
    let cost = |tool: &Tool| {
        let schema = Schema::new(catalog.schema_of(tool));
        let input = tool.schema_span.as_ref().map(|_| schema.source.clone());
        let bytes = input.as_ref().map_or(0, Json::bytes);
        let fields = [
            ("name", Some(Json::string(&tool.name))),
            ("description", catalog.description_of(tool)),
            ("parameters", input),
        ];
        let sent = Json::fields(fields.into_iter().filter_map(|(key, value)| Some((key, value?))));
        let (source, name) = (catalog.name().to_owned(), tool.name.clone());
        ToolCost { source, name, depth: schema.depth(count), bytes, tokens: tokenizer.count(&sent.compact()) }
    };
    catalog.tools.iter().map(cost).collect()
}
