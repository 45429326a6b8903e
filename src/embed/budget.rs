//! The packages' `Budget`: a [`ReplyBudget`] with the retrieval tool that its notices name.

use serde_json::Value;

use super::output::{EmbedError, Output, string};
use crate::cap::{CapOptions, Capper, Claim, Limit, ReplyBudget};
use crate::compact::is_inline_media;
use crate::json::Json;
use crate::proxy::retrieve_tool_name;
use crate::settings::{Host, Job, Settings};

pub(super) const DEFAULT_REPLY_TOKENS: usize = 30_000;

/// One budget for the results of a reply.
pub struct Budget {
    capper: Capper,
    reply: ReplyBudget,
}

/// A call whose result is still to come. It holds a share of the budget until it is capped or dropped.
pub struct RunningCall(Claim);

/// A capper whose notices name a tool, since the model of an agent loop may have no shell.
pub(super) fn capper(settings: &Settings, limit: Limit) -> Result<Capper, EmbedError> {
    let retrieve_tool = settings.retrieve_tool.clone().or_else(|| Some(retrieve_tool_name(None)));
    let options = settings.cap_options(CapOptions::default());
    Ok(Capper::new(CapOptions { limit: options.limit.and(limit), retrieve_tool, ..options })?)
}

/// The retrieval tool as `{name, description, inputSchema}`.
pub(super) fn tool_definition(capper: &Capper) -> String {
    let mut tool = capper.retrieve_tool().unwrap_or_default();
    tool.as_object_mut().into_iter().for_each(|tool| tool.retain(|key, _| key != "annotations"));
    tool.to_string()
}

/// The text with which the retrieval tool answers. A mistake in the call is told there too, for the model to read.
pub(super) fn answer(capper: &Capper, arguments: &str) -> String {
    // OpenAI's APIs give the arguments as a text of JSON.
    let text = string(arguments);
    let arguments: Value = serde_json::from_str(text.as_deref().unwrap_or(arguments)).unwrap_or_default();
    capper.retrieve(&arguments).pointer("/content/0/text").and_then(Value::as_str).unwrap_or_default().to_owned()
}

impl Budget {
    /// `options` is a JSON object.
    pub fn new(options: &str, host: &dyn Host) -> Result<Self, EmbedError> {
        let settings = Settings::from_json(options, &[Job::Budget], host)?;
        let capper = capper(&settings, Limit::default())?;
        let total = settings.reply_limit().unwrap_or(Limit::tokens(DEFAULT_REPLY_TOKENS));
        Ok(Self { reply: ReplyBudget::new(capper.clone(), total), capper })
    }

    /// Starts the next reply.
    pub fn reset(&self) {
        self.reply.reset();
    }

    /// Notes that a tool has begun to run.
    pub fn begin(&self) -> RunningCall {
        RunningCall(self.reply.begin())
    }

    /// The retrieval tool's definition, as JSON.
    pub fn retrieve_tool(&self) -> String {
        tool_definition(&self.capper)
    }

    /// The retrieval tool's answer as a JSON string. It is charged like any result.
    pub fn retrieve(&self, arguments: &str) -> String {
        Json::string(&self.reply.begin().page(|capper| answer(capper, arguments))).compact()
    }
}

impl RunningCall {
    /// Caps the call's result, which is JSON. A string is cut as text.
    pub fn cap(self, result: &str) -> Result<Output, EmbedError> {
        let value = Json::parse(result).unwrap_or(Json::Null);
        let parts = if value.is_array() { value.items() } else { std::slice::from_ref(&value) };
        let is_content = parts.iter().any(is_inline_media) || value.is_array() && parts.iter().all(is_text_part);
        Ok(match value.as_str() {
            Some(text) => Output::of_capped(&self.0.cap_text(text), true),
            None if is_content => self.cap_content(parts),
            None => Output::of_capped(&self.0.cap_json("result", result.as_bytes())?, false),
        })
    }

    /// Caps the parts of a message, in any SDK's spelling. Their media stay whole, and the rest is cut as one text.
    fn cap_content(self, parts: &[Json<'_>]) -> Output {
        let (media, others): (Vec<_>, Vec<_>) = parts.iter().cloned().partition(is_inline_media);
        let text_of = |part: &Json<'_>| {
            let text = if is_text_part(part) { part.get_str("text") } else { part.as_str() };
            text.map_or_else(|| part.compact(), str::to_owned)
        };
        let text = others.iter().map(text_of).collect::<Vec<_>>().join("\n");
        let output = Output::of_capped(&self.0.cap_text(&text), true);
        let json = output.json.as_deref().and_then(|cut| Json::parse(cut).ok()).map(|cut| {
            let like = others.iter().find(|part| is_text_part(part));
            let part = like.map_or_else(|| cut.clone(), |like| like.with("text", cut.clone()));
            Json::array([part].into_iter().chain(media.iter().cloned())).compact()
        });
        Output { json, ..output }
    }
}

/// Rows of data may have a `type` and a `text` too, but they have more beside them.
fn is_text_part(part: &Json<'_>) -> bool {
    let is_own = |key: &str| matches!(key, "type" | "text" | "annotations" | "_meta" | "cache_control");
    matches!(part.get_str("type"), Some("text" | "input_text"))
        && part.get_str("text").is_some()
        && part.members().iter().all(|(key, _)| is_own(key.as_str()))
}
