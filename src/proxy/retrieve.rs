//! The one tool that the proxy adds.

use parking_lot::Mutex;

use super::bounded::Bounded;
use super::tools::Tools;
use crate::cap::{Capper, Kind, hash_in, tool};
use crate::json::Json;

pub(super) const NAME: &str = "schemacap_retrieve";
pub(super) const SCHEMA_SCHEME: &str = "schema://";
const MOST_NAME_BYTES: usize = 64;
const MOST_REFERENCES: usize = 100_000;

/// The name under which a proxy lists the tool, in the 64 characters that every provider takes.
pub(crate) fn name_for(proxy: Option<&str>) -> String {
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

pub(super) fn definition(tools: &Tools) -> Option<String> {
    let description = "Read what was cut from a result, or a tool's full definition.";
    let tool =
        tools.capper.as_ref()?.tool_definition(&tools.retrieve_name, description, "offload://… or schema://TOOL");
    Some(tool.to_string())
}

#[derive(Default)]
pub(super) struct Retriever {
    /// The references that it gave out, if it serves no others.
    own: Option<Mutex<Bounded<()>>>,
    #[cfg(not(target_family = "wasm"))]
    pub turns: super::filtering::Turns,
}

impl Retriever {
    /// For the one client of a process, who may have got a reference from an earlier process.
    pub fn for_any_reference() -> Self {
        Self::default()
    }

    pub fn for_own_references() -> Self {
        Self { own: Some(Mutex::new(Bounded::new(MOST_REFERENCES))), ..Self::default() }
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
        capper.tool_result(arguments, &self.find(arguments, tools, capper), is_modern)
    }

    fn find(&self, arguments: &Json<'_>, tools: &Tools, capper: &Capper) -> Result<String, String> {
        let (reference, mut query) = (tool::reference_in(arguments)?, tool::query_in(arguments)?);
        match tools.simplified(tool_in(reference)) {
            Ok(tool) => {
                let description = tool.description.as_ref().filter(|_| query.pointer.is_none() && query.jq.is_none());
                let description = description.map(|text| format!("\n\nDescription: {text}")).unwrap_or_default();
                let schema = tool.input_schema.as_deref().unwrap_or("{}");
                if description.is_empty() || query.is_empty() {
                    query.pointer.get_or_insert_default();
                    return Ok(query.answer(Kind::Json, schema.as_bytes(), capper.jq_program())? + &description);
                }
                return query.answer(Kind::Text, (schema.to_owned() + &description).as_bytes(), None);
            }
            Err(cause) if reference.starts_with(SCHEMA_SCHEME) => return Err(cause),
            Err(_) => {}
        }
        if self.is_allowed(reference) { capper.find(reference, &query) } else { Err(tool::UNKNOWN_REFERENCE.into()) }
    }
}

fn tool_in(reference: &str) -> &str {
    reference.strip_prefix(SCHEMA_SCHEME).unwrap_or(reference)
}
