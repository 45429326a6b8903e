//! One adapter for each SDK's form of a message. Each message and part says by its own keys which SDK wrote it, and SDKs that wrap
//! others, such as LangChain, hold their parts. So the form is told for each, not for the log.

mod ai_sdk;
mod anthropic;
pub(super) mod bedrock;
mod chat;
mod gemini;
mod interactions;
mod langchain;
pub(super) mod pydantic_ai;
mod responses;

use super::message::{Call, Message, Role};
use crate::json::Json;

/// Parts that are only counted.
const PROSE_TYPES: &[&str] = &[
    "text",
    "input_text",
    "output_text",
    "text-plain",
    "refusal",
    "reasoning",
    "thinking",
    "document",
    "search_result",
    "resource",
    "container_upload",
];

/// Why a message cannot be read. Each text completes the sentence "message 3 …".
#[derive(Debug, thiserror::Error)]
pub(super) enum FormError {
    #[error("is a UIMessage of the AI SDK; pass the log through `convertToModelMessages` first")]
    UiMessage,
    #[error("is in the form of LangChain's `dumpd`; save the log with `messages_to_dict`")]
    Dumped,
    #[error("has no `role`, and is in no other form of a conversation log")]
    NoRole,
    #[error("has the unknown role `{0}`")]
    UnknownRole(String),
    #[error("has neither `content` nor `text`")]
    NoContent,
    #[error("has no part of a known form of conversation log, and neither has any other")]
    NoKnownPart,
    #[error("has a `turn` that is no whole number from 0 to 100,000")]
    Turn,
}

pub(super) fn read<'a>(value: &Json<'a>) -> Result<Message<'a>, FormError> {
    if pydantic_ai::is_message(value) {
        Ok(pydantic_ai::message(value))
    } else if value.get_items("parts").first().is_some_and(|part| part.has("type")) {
        Err(FormError::UiMessage)
    } else if value.get("parts").is_some_and(Json::is_array) {
        gemini::message(value)
    } else if let Some(name) = value.get_str("role") {
        chat::message(value, role(name)?)
    } else if value.has("lc") && value.has("kwargs") {
        Err(FormError::Dumped)
    } else if let Some((kind, data)) = value.get_str("type").zip(value.get("data").filter(|data| data.has("content"))) {
        langchain::message(value, kind, data)
    } else {
        interactions::step(value).or_else(|| responses::item(value)).ok_or(FormError::NoRole)
    }
}

fn role(name: &str) -> Result<Role, FormError> {
    match name.trim().to_ascii_lowercase().as_str() {
        "system" | "developer" => Ok(Role::System),
        "user" | "human" => Ok(Role::User),
        "assistant" | "model" | "ai" => Ok(Role::Assistant),
        "tool" | "function" => Ok(Role::Tool),
        other => Err(FormError::UnknownRole(other.chars().take(40).collect())),
    }
}

/// Reads the content of a message that is not one tool's result.
fn content<'a>(message: &mut Message<'a>, content: &Json<'a>) {
    let parts = if content.is_array() { content.items() } else { std::slice::from_ref(content) };
    for part in parts {
        let kind = part.get_str("type").unwrap_or_default();
        let is_read = message.media(&Call::default(), part)
            || anthropic::part(message, kind, part)
            || ai_sdk::part(message, kind, part)
            || langchain::part(message, kind, part)
            || interactions::part(message, kind, part)
            || kind.is_empty() && bedrock::part(message, part);
        match part {
            _ if is_read => {}
            Json::Null => {}
            Json::String(_) => {
                message.prose.add(part);
                message.words.push(part.clone());
            }
            _ if PROSE_TYPES.contains(&kind) => {
                message.prose.add_members(part, &["annotations", "logprobs"]);
                message.words.push(part.clone());
            }
            _ => message.unknown(part),
        }
    }
}
