//! Messages with a `role`: OpenAI chat and `{turn, role, text}` records, and the frame of other forms.

use super::{ai_sdk, content};
use crate::compact::message::{Call, Kind, Message, Role, given};
use crate::json::Json;

const CALL_KEYS: [&str; 4] = ["tool_calls", "function_call", "reasoning_content", "reasoning"];

pub(super) fn message<'a>(value: &Json<'a>, role: Role) -> Result<Message<'a>, String> {
    let has_body = ["text", "content", "refusal", "audio", "tools"].iter().chain(&CALL_KEYS).any(|key| value.has(key));
    if !has_body {
        return Err("has neither `content` nor `text`".into());
    }
    let mut message = Message::new(value, role);
    body(&mut message, value);
    calls(&mut message, value);
    message.prose.add_members(value, &[[body_key(value)].as_slice(), &CALL_KEYS].concat());
    Ok(message)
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
