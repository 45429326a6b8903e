//! LangChain's `messages_to_dict`. Metadata and artifacts never reach a model, so they are not counted.

use super::{FormError, chat, role};
use crate::compact::fields::given;
use crate::compact::message::{Call, Message};
use crate::json::Json;

pub(super) fn message<'a>(value: &Json<'a>, kind: &str, data: &Json<'a>) -> Result<Message<'a>, FormError> {
    let name = kind.strip_suffix("MessageChunk").unwrap_or(kind);
    let mut message = Message::new(value, role(data.get_str("role").unwrap_or(name))?);
    chat::body(&mut message, data);
    for entry in data.get_items("tool_calls").iter().chain(data.get_items("invalid_tool_calls")) {
        message.call(&Call::new(entry.get_str("id"), entry.get_str("name")), entry, "args");
    }
    if let Some(extra) = data.get("additional_kwargs") {
        chat::calls(&mut message, extra);
    }
    Ok(message)
}

/// Its standard content blocks, and the calls that it keeps from OpenAI's Responses.
pub(super) fn part<'a>(message: &mut Message<'a>, kind: &str, block: &Json<'a>) -> bool {
    let id = given(block, &["call_id", "tool_call_id", "id"]).and_then(|(_, id)| id.as_str());
    let call = Call::new(id, block.get_str("name"));
    match kind {
        "reasoning" if block.get("extras").is_some_and(|extras| extras.has("signature")) => message.thought(block),
        "tool_call" | "server_tool_call" => message.call(&call, block, "args"),
        "function_call" => message.call(&call, block, "arguments"),
        "server_tool_result" => {
            message.answer(&call, block);
            message.typed_result(&call, block);
        }
        _ => return false,
    }
    true
}
