//! Messages with a `role`: OpenAI chat, Ollama and `{turn, role, text}` records, and the frame of other forms.

use super::{FormError, ai_sdk, content};
use crate::compact::fields::given;
use crate::compact::media::IMAGE_TOKENS;
use crate::compact::message::{Call, Kind, Message, Role};
use crate::json::Json;

const CALL_KEYS: [&str; 4] = ["tool_calls", "function_call", "reasoning_content", "reasoning"];

pub(super) fn message<'a>(value: &Json<'a>, role: Role) -> Result<Message<'a>, FormError> {
    let has_body =
        ["text", "content", "refusal", "audio", "tools", "images"].iter().chain(&CALL_KEYS).any(|key| value.has(key));
    if !has_body {
        return Err(FormError::NoContent);
    }
    let mut message = Message::new(value, role);
    body(&mut message, value);
    calls(&mut message, value);
    let images = if ollama_images(&mut message, value) { "images" } else { "" };
    message.prose.add_members(value, &[[body_key(value), images].as_slice(), &CALL_KEYS].concat());
    Ok(message)
}

/// Ollama has images as bare base64 beside the text. That list can hold no stub, so the stub joins the text.
fn ollama_images<'a>(message: &mut Message<'a>, value: &Json<'a>) -> bool {
    let has_parts = value.get("content").is_some_and(Json::is_array);
    let Some(images) = value.get("images").filter(|images| !images.items().is_empty() && !has_parts) else {
        return false;
    };
    let kind = Kind::Media { tokens: images.items().len() * IMAGE_TOKENS };
    message.piece(kind, images.compact(), &Call::default(), value, |old, stub| {
        let text = format!("{}\n{stub}", old.get_str("content").unwrap_or_default());
        old.retain(|key, _| key != "images").with("content", Json::string(text.trim_start_matches('\n')))
    });
    true
}

fn body_key(value: &Json<'_>) -> &'static str {
    if value.has("content") { "content" } else { "text" }
}

pub(super) fn body<'a>(message: &mut Message<'a>, holder: &Json<'a>) {
    let key = body_key(holder);
    if message.role == Role::Tool && !ai_sdk::is_tool_message(holder) {
        let tool = given(holder, &["name", "tool", "tool_name"]).and_then(|(_, name)| name.as_str());
        let call = Call::new(holder.get_str("tool_call_id"), tool);
        message.answer(&call, holder);
        message.result(&call, holder, key);
    } else if let Some(body) = holder.get(key) {
        content(message, body);
    }
}

/// Reads the members at [`CALL_KEYS`].
pub(super) fn calls<'a>(message: &mut Message<'a>, holder: &Json<'a>) {
    for key in ["reasoning_content", "reasoning"] {
        message.string(Kind::Authored, &Call::default(), holder, key);
    }
    for entry in holder.get_items("tool_calls") {
        let Some((key, inner)) = given(entry, &["function", "custom"]) else {
            message.unknown(entry);
            continue;
        };
        let call = Call::new(entry.get_str("id"), inner.get_str("name"));
        if key == "function" {
            message.call(&call, inner, "arguments");
        } else {
            message.custom_call(call, inner);
        }
    }
    if let Some((_, function)) = given(holder, &["function_call"]) {
        let name = function.get_str("name");
        message.call(&Call::new(name, name), function, "arguments");
    }
}
