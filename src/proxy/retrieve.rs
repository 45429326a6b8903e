//! The one tool that the proxy adds.

use parking_lot::Mutex;
use serde_json::json;

use super::bounded::Bounded;
use super::tools::Tools;
use crate::cap::{Capper, Kind, Query, hash_in};
use crate::json::Json;

pub(super) const NAME: &str = "schemacap_retrieve";
const SCHEMA_SCHEME: &str = "schema://";
const MOST_REFERENCES: usize = 100_000;

pub(super) fn definition() -> String {
    let text = |description: &str| json!({"type": "string", "description": description});
    let tool = json!({
        "name": NAME,
        "description": "Read what was cut from a tool result, without running the tool again. \
            Also gives the full input schema of a tool whose listed schema was simplified.",
        "inputSchema": {"type": "object", "required": ["ref"], "properties": {
            "ref": text("The offload:// reference from a notice, or schema://TOOL_NAME."),
            "grep": text("A regular expression. Gives the lines that match, with their numbers."),
            "lines": text("A range of lines, such as 100-160."),
            "pointer": text("A JSON Pointer, such as /structuredContent/rows/7."),
            "offset": {"type": "integer", "description": "Where to go on, as the previous answer said."},
        }},
        "annotations": {"readOnlyHint": true, "idempotentHint": true, "openWorldHint": false},
    });
    tool.to_string()
}

/// The references that this proxy gave out. The store may hold other servers' results too.
pub(super) struct Retriever(Mutex<Bounded<()>>);

impl Retriever {
    pub fn new() -> Self {
        Self(Mutex::new(Bounded::new(MOST_REFERENCES)))
    }

    pub fn allow(&self, reference: &str) {
        hash_in(reference).into_iter().for_each(|hash| self.0.lock().insert(&hash, ()));
    }

    pub fn knows(&self, arguments: &Json<'_>, tools: &Tools) -> bool {
        let reference = arguments.get_str("ref").unwrap_or_default();
        self.is_allowed(reference) || tools.original_schema(tool_in(reference)).is_some()
    }

    fn is_allowed(&self, reference: &str) -> bool {
        hash_in(reference).is_some_and(|hash| self.0.lock().get(&hash).is_some())
    }

    /// The result of a call, as JSON. `is_modern` is for the protocol whose results have a `resultType`.
    pub fn answer(&self, arguments: &Json<'_>, tools: &Tools, capper: &Capper, is_modern: bool) -> String {
        let found = self.find(arguments, tools, capper);
        let result = |text: &str| {
            let kind = is_modern.then(|| ("resultType", Json::string("complete")));
            let block = Json::fields([("type", Json::string("text")), ("text", Json::string(text))]);
            let flag = found.is_err().then_some(("isError", Json::Bool(true)));
            Json::fields(kind.into_iter().chain([("content", Json::array([block]))]).chain(flag)).compact()
        };
        let offset =
            arguments.get("offset").and_then(|offset| offset.as_f64().or_else(|| offset.as_str()?.parse().ok()));
        match &found {
            Ok(text) if text.is_empty() => result("No line matches."),
            Ok(text) => capper.excerpt(text, offset.unwrap_or(0.0) as usize, result),
            Err(cause) => capper.excerpt(cause, 0, result),
        }
    }

    fn find(&self, arguments: &Json<'_>, tools: &Tools, capper: &Capper) -> Result<String, String> {
        let reference = arguments.get_str("ref").ok_or("`ref` is required: the offload:// reference from a notice.")?;
        // Models send "" and null for what they mean to leave out, and a number for one line.
        let option = |name: &str| match arguments.get(name)? {
            Json::Null => None,
            value => {
                Some(value.as_str().map_or_else(|| value.compact(), str::to_owned)).filter(|text| !text.is_empty())
            }
        };
        let mut query = Query { pointer: option("pointer"), lines: option("lines"), grep: option("grep") };
        if let Some(schema) = tools.original_schema(tool_in(reference)) {
            query.pointer.get_or_insert_default();
            return query.answer(Kind::Json, schema.as_bytes());
        }
        if reference.starts_with(SCHEMA_SCHEME) {
            return Err("No tool of that name was simplified: a listed schema is whole.".into());
        }
        let store = capper.options.store.as_ref().filter(|_| self.is_allowed(reference));
        let store = store
            .ok_or("Unknown reference. Only those from this server's results, since it was started, can be read.")?;
        let (kind, original) = store.get(reference).map_err(|error| error.to_string())?;
        query.answer(kind, &original)
    }
}

fn tool_in(reference: &str) -> &str {
    reference.strip_prefix(SCHEMA_SCHEME).unwrap_or(reference)
}
