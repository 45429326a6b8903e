//! The one tool that the proxy adds.

use parking_lot::Mutex;
use serde_json::json;

use super::bounded::Bounded;
use super::tools::Tools;
use crate::cap::{Capper, Kind, Query, hash_in};
use crate::json::Json;

pub(super) const NAME: &str = "schemacap_retrieve";
pub(super) const SCHEMA_SCHEME: &str = "schema://";
const MOST_NAME_BYTES: usize = 64;
const MOST_REFERENCES: usize = 100_000;

/// The name under which a proxy lists the tool, in the 64 characters that every provider takes.
pub(super) fn name_for(proxy: Option<&str>) -> String {
    let Some(proxy) = proxy.filter(|proxy| !proxy.is_empty()) else { return NAME.to_owned() };
    let plain: String = proxy.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect();
    let name = format!("{NAME}_{plain}");
    // Names that differ only in what is lost here must still differ.
    if name.len() <= MOST_NAME_BYTES && proxy.is_ascii() {
        name
    } else {
        format!("{name:.57}_{:.6}", Kind::Text.short_hash(proxy.as_bytes()))
    }
}

pub(super) fn definition(name: &str) -> String {
    // It is in every request, so every word counts.
    let tool = json!({
        "name": name,
        "description": "Read what was cut from a result, or a tool's full definition.",
        "inputSchema": {"type": "object", "required": ["ref"], "properties": {
            "ref": {"type": "string", "description": "offload://… or schema://TOOL"},
            "grep": {"type": "string", "description": "regex"},
            "lines": {"type": "string", "description": "as 100-160"},
            "pointer": {"type": "string", "description": "JSON Pointer"},
            "offset": {"type": "integer"},
        }},
        "annotations": {"readOnlyHint": true, "idempotentHint": true, "openWorldHint": false},
    });
    tool.to_string()
}

pub(super) struct Retriever {
    /// The references that it gave out, if it serves no others.
    own: Option<Mutex<Bounded<()>>>,
}

impl Retriever {
    /// For the one client of a process, who may have got a reference from an earlier process.
    pub fn for_any_reference() -> Self {
        Self { own: None }
    }

    pub fn for_own_references() -> Self {
        Self { own: Some(Mutex::new(Bounded::new(MOST_REFERENCES))) }
    }

    pub fn allow(&self, reference: &str) {
        if let Some((own, hash)) = self.own.as_ref().zip(hash_in(reference)) {
            own.lock().insert(&hash, ());
        }
    }

    pub fn knows(&self, arguments: &Json<'_>, tools: &Tools) -> bool {
        let reference = arguments.get_str("ref").unwrap_or_default();
        let store = tools.capper.as_ref().and_then(|capper| capper.options.store.as_ref());
        (self.is_allowed(reference) && store.is_some_and(|store| store.get(reference).is_ok()))
            || tools.simplified(tool_in(reference)).is_ok()
    }

    fn is_allowed(&self, reference: &str) -> bool {
        hash_in(reference).is_some_and(|hash| self.own.as_ref().is_none_or(|own| own.lock().get(&hash).is_some()))
    }

    /// The result of a call, as JSON.
    pub fn answer(&self, arguments: &Json<'_>, tools: &Tools, capper: &Capper, is_modern: bool) -> String {
        let found = self.find(arguments, tools, capper);
        let result = |text: &str| text_result(text, found.is_err(), is_modern);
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
        match tools.simplified(tool_in(reference)) {
            Ok(tool) => {
                let description = tool.description.as_ref().filter(|_| query.pointer.is_none());
                let description = description.map(|text| format!("\n\nDescription: {text}")).unwrap_or_default();
                let schema = tool.input_schema.as_deref().unwrap_or("{}");
                if description.is_empty() || query.is_empty() {
                    query.pointer.get_or_insert_default();
                    return Ok(query.answer(Kind::Json, schema.as_bytes())? + &description);
                }
                return query.answer(Kind::Text, (schema.to_owned() + &description).as_bytes());
            }
            Err(cause) if reference.starts_with(SCHEMA_SCHEME) => return Err(cause),
            Err(_) => {}
        }
        let store = capper.options.store.as_ref().filter(|_| self.is_allowed(reference));
        let store = store.ok_or("Unknown reference. Give the offload:// reference from a notice.")?;
        let (kind, original) = store.get(reference).map_err(|error| error.to_string())?;
        query.answer(kind, &original)
    }
}

/// A result of one block of text, as JSON. `is_modern` is for the protocol whose results have a `resultType`.
pub(super) fn text_result(text: &str, is_error: bool, is_modern: bool) -> String {
    let kind = is_modern.then(|| ("resultType", Json::string("complete")));
    let block = Json::fields([("type", Json::string("text")), ("text", Json::string(text))]);
    let flag = is_error.then_some(("isError", Json::Bool(true)));
    Json::fields(kind.into_iter().chain([("content", Json::array([block]))]).chain(flag)).compact()
}

fn tool_in(reference: &str) -> &str {
    reference.strip_prefix(SCHEMA_SCHEME).unwrap_or(reference)
}
