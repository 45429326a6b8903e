//! The one tool that the proxy adds. It reads the original of a result, or of a tool that was simplified.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::journal::Event;
use super::non_finite;
use super::requests::Call;
use super::session::Session;
use super::tools::{Listed, RETRIEVE_TOOL};
use crate::cap::{Capper, TextLimit};
use crate::json::Json;
use crate::mcp::message::Fields;
use crate::store::{Kind, hash_in, tool};

pub(super) const SCHEMA_SCHEME: &str = "schema://";
const MAX_NAMES_SHOWN: usize = 50;

/// Why there is nothing to retrieve. The message is for the model.
#[derive(Debug, thiserror::Error)]
enum RetrieveError {
    #[error("`{0}` was not simplified: its listed schema is whole.")]
    NotSimplified(String),
    #[error("No tool has been listed since this server was started.")]
    NothingListed,
    #[error("This server has no such tool, and none of its schemas was simplified.")]
    NothingSimplified,
    #[error("This server has no such tool. These were simplified: {0}.")]
    UnknownTool(String),
    #[error(transparent)]
    Retrieval(#[from] tool::RetrievalError),
}

impl Session {
    /// The tool's definition, as JSON. `None` if results are not capped.
    pub(super) fn own_tool(&self) -> Option<String> {
        let (description, references) =
            ("Read what was cut from a result, or a tool's full definition.", "offload://… or schema://TOOL");
        Some(
            self.cappers
                .default
                .as_ref()?
                .tool_definition(&self.cappers.retrieve_name, description, references)
                .to_string(),
        )
    }

    /// The result of a call of the tool, as JSON. `None` if a proxy behind this one is to answer.
    pub(super) fn retrieve(&self, params: &Fields<'_>, call: &Call) -> Option<String> {
        let arguments = params.json("arguments").unwrap_or(Json::Null);
        let reference = arguments.get_str("ref").unwrap_or_default();
        if self.is_chained.load(Ordering::Relaxed) && !self.serves(reference) && self.simplified(reference).is_err() {
            return None;
        }
        let capper = self.cappers.of(RETRIEVE_TOOL).or(self.cappers.default.as_ref())?;
        let found = self.find(&arguments, capper);
        let capper =
            self.for_own_answer(capper, call, false).unwrap_or_else(|| capper.for_each_copy(TextLimit::default()));
        let result = capper.tool_result(&arguments, &found, call.peer.names_version);
        if let Some(hash) = hash_in(reference).filter(|_| found.is_ok()) {
            let (tool, reference) = (self.cappers.retrieve_name.clone(), Some(format!("offload://{hash}")));
            self.journal.record(Event::Retrieve { tool, before: 0, after: result.len() as u64, reference });
        }
        Some(result)
    }

    fn find(&self, arguments: &Json<'_>, capper: &Capper) -> Result<String, RetrieveError> {
        let reference = tool::reference_in(arguments)?;
        let mut query = tool::query_in(arguments)?;
        let tool = match self.simplified(reference) {
            Ok(tool) => tool,
            Err(error) if reference.starts_with(SCHEMA_SCHEME) => return Err(error),
            Err(_) if self.cappers.store().is_some_and(|store| self.access.allows(reference, store)) => {
                return Ok(capper.find(reference, &query)?);
            }
            Err(_) => return Err(tool::RetrievalError::UnknownReference.into()),
        };
        let description = tool.description.as_ref().filter(|_| query.pointer.is_none() && query.jq.is_none());
        let description = description.map(|text| format!("\n\nDescription: {text}")).unwrap_or_default();
        let schema = tool.input_schema.as_deref().unwrap_or("{}");
        let answer = if description.is_empty() || query.is_empty() {
            query.pointer.get_or_insert_default();
            query.answer(Kind::Json, schema.as_bytes(), capper.jq_program()).map(|answer| answer + &description)
        } else {
            query.answer(Kind::Text, (schema.to_owned() + &description).as_bytes(), None)
        };
        Ok(non_finite::restore(&answer.map_err(tool::RetrievalError::Query)?))
    }

    /// The simplified tool that `reference` names, with or without the scheme and a client's prefix.
    fn simplified(&self, reference: &str) -> Result<Arc<Listed>, RetrieveError> {
        let (name, listed) = (reference.strip_prefix(SCHEMA_SCHEME).unwrap_or(reference), self.tools.all());
        // Clients also replace the characters that providers refuse.
        let plain = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "_");
        let wanted = plain(name);
        let is_meant = |own: &str| {
            wanted.strip_suffix(&plain(own)).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('_'))
        };
        let named = listed.iter().flat_map(|tool| tool.alias.iter().chain([&tool.name]).map(move |own| (own, tool)));
        match named.filter(|(own, _)| is_meant(own)).max_by_key(|(own, _)| (*own == name, own.len())) {
            Some((_, tool)) if tool.is_simplified => return Ok(tool.clone()),
            Some((own, _)) => return Err(RetrieveError::NotSimplified(own.clone())),
            None => {}
        }
        let simplified =
            listed.iter().filter(|tool| tool.is_simplified).map(|tool| tool.alias.as_ref().unwrap_or(&tool.name));
        Err(match simplified.take(MAX_NAMES_SHOWN).cloned().collect::<Vec<_>>().join(", ") {
            _ if listed.is_empty() => RetrieveError::NothingListed,
            names if names.is_empty() => RetrieveError::NothingSimplified,
            names => RetrieveError::UnknownTool(names),
        })
    }
}
