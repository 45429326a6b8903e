//! The adapters. Each message and part says by its own keys which SDK wrote it, and SDKs that wrap
//! others, such as LangChain, hold their parts. So the form is told for each, not for the log.

mod ai_sdk;
mod anthropic;
mod chat;
mod gemini;
mod langchain;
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

/// The error completes the sentence "message 3 …".
pub(super) fn read<'a>(value: &Json<'a>) -> Result<Message<'a>, String> {
    let first_part = value.get_items("parts").first();
    if first_part.is_some_and(|part| part.has("part_kind")) {
        Err("is in pydantic-ai's form, which is not supported".into())
    } else if first_part.is_some_and(|part| part.has("type")) {
        Err("is a UIMessage of the AI SDK; pass the log through `convertToModelMessages` first".into())
    } else if value.get("parts").is_some_and(Json::is_array) {
        gemini::message(value)
    } else if let Some(name) = value.get_str("role") {
        chat::message(value, role(name)?)
    } else if value.has("lc") && value.has("kwargs") {
        Err("is in the form of LangChain's `dumpd`; save the log with `messages_to_dict`".into())
    } else if let Some((kind, data)) = value.get_str("type").zip(value.get("data").filter(|data| data.has("content"))) {
        langchain::message(value, kind, data)
    } else if let Some(item) = responses::item(value) {
        Ok(item)
    } else {
        Err("has no `role`, and is in no other form of a conversation log".into())
    }
}

fn role(name: &str) -> Result<Role, String> {
    match name.trim().to_ascii_lowercase().as_str() {
        "system" | "developer" => Ok(Role::System),
        "user" | "human" => Ok(Role::User),
        "assistant" | "model" | "ai" => Ok(Role::Assistant),
        "tool" | "function" => Ok(Role::Tool),
        other => Err(format!("has the unknown role `{}`", other.chars().take(40).collect::<String>())),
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
            || langchain::part(message, kind, part);
        match part {
            _ if is_read => {}
            Json::Null => {}
            Json::String(_) => {
                message.prose.add(part);
                message.has_words = true;
            }
            _ if PROSE_TYPES.contains(&kind) => {
                message.prose.add_members(part, &["annotations", "logprobs"]);
                message.has_words = true;
            }
            _ => message.unknown(part),
        }
    }
}
