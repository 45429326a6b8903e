//! Retrieval as a tool that a model calls.

use std::error::Error;

use serde_json::{Value, json};

use super::capper::Capper;
use crate::json::Json;
use crate::store::Query;
pub(crate) use crate::store::tool::{RetrievalError, argument, query_in, reference_in, text_result};

impl Capper {
    /// The tool that the notices name, for a server's own list. `None` without a
    /// [`retrieve_tool`](super::CapOptions::retrieve_tool).
    pub fn retrieve_tool(&self) -> Option<Value> {
        let name = self.options.retrieve_tool.as_ref()?;
        Some(self.tool_definition(name, "Read what was cut from a result.", "offload://…"))
    }

    /// The result of a call of [that tool](Self::retrieve_tool), within the limit. A bad call gets an error result.
    ///
    /// It serves any reference in the store, and blocks while a filter runs.
    pub fn retrieve(&self, arguments: &Value) -> Value {
        let arguments = arguments.to_string();
        let arguments = Json::parse(&arguments).unwrap_or(Json::Null);
        let found = reference_in(&arguments).and_then(|reference| self.find(reference, &query_in(&arguments)?));
        serde_json::from_str(&self.tool_result(&arguments, &found, false)).unwrap_or_default()
    }

    pub(crate) fn jq_program(&self) -> Option<&std::path::Path> {
        self.options.store.as_ref()?.jq_program.as_deref()
    }

    pub(crate) fn tool_definition(&self, name: &str, description: &str, references: &str) -> Value {
        // It is in every request, so every word counts.
        let mut properties = json!({
            "ref": {"type": "string", "description": references},
            "grep": {"type": "string", "description": "regex"},
            "context": {"type": "integer", "description": "lines around matches"},
            "lines": {"type": "string", "description": "as 100-160"},
            "pointer": {"type": "string", "description": "JSON Pointer"},
            "offset": {"type": "integer"},
        });
        if self.jq_program().is_some() {
            properties["jq"] = json!({"type": "string", "description": "filter on the data"});
        }
        json!({
            "name": name,
            "description": description,
            "inputSchema": {"type": "object", "required": ["ref"], "properties": properties},
            "annotations": {"readOnlyHint": true, "idempotentHint": true, "openWorldHint": false},
        })
    }

    pub(crate) fn find(&self, reference: &str, query: &Query) -> Result<String, RetrievalError> {
        let store = self.options.store.as_ref().ok_or(RetrievalError::UnknownReference)?;
        let (kind, original) = store.get(reference)?;
        Ok(query.answer(kind, &original, self.jq_program())?)
    }

    /// The result of a call that has `found` this, as JSON.
    pub(crate) fn tool_result(
        &self,
        arguments: &Json<'_>,
        found: &Result<String, impl Error>,
        is_modern: bool,
    ) -> String {
        let result = |text: &str| text_result(text, found.is_err(), is_modern);
        let is_given = |name| argument(arguments, name).is_some();
        match found {
            Ok(text) if text.is_empty() && is_given("jq") && !is_given("grep") => result("The filter gives nothing."),
            Ok(text) if text.is_empty() => result("No line matches."),
            Ok(text) => {
                let offset = argument(arguments, "offset").and_then(|offset| offset.parse::<f64>().ok());
                self.excerpt(text, offset.unwrap_or(0.0) as usize, result)
            }
            Err(cause) => self.start_of(&cause.to_string(), result),
        }
    }
}
