//! The items of OpenAI's Responses API, other than its messages, which have a `role`. The OpenAI Agents SDK for
//! JavaScript has the same items, with `callId` for `call_id` and `_call_result` for `_call_output`.

use crate::compact::fields::given;
use crate::compact::message::{Call, Kind, Message, Role, is_running};
use crate::json::Json;

pub(super) fn item<'a>(item: &Json<'a>) -> Option<Message<'a>> {
    let kind = item.get_str("type")?;
    let is_answer = kind.ends_with("_output") || kind.ends_with("_call_result") || kind == "mcp_approval_response";
    let mut message = Message::new(item, if is_answer { Role::Tool } else { Role::Assistant });
    let id = given(item, &["call_id", "callId", "approval_request_id", "id"]).and_then(|(_, id)| id.as_str());
    let call = Call::new(id, item.get_str("name").or(kind.strip_suffix("_call")));
    match kind {
        "function_call" => message.call(&call, item, "arguments"),
        "custom_tool_call" => message.custom_call(call, item),
        "function_call_output" | "custom_tool_call_output" | "function_call_result" => {
            message.answer(&call, item);
            match item.get("output").filter(|output| output.is_object()) {
                Some(part) if part.get_str("type") == Some("text") => message.string(Kind::Result, &call, part, "text"),
                Some(part) if message.media(&call, part) => {}
                _ => message.result(&call, item, "output"),
            }
            message.prose.add_members(item, &["output"]);
        }
        "reasoning" | "item_reference" => message.prose.add_members(item, &[]),
        // Each is true for the rest of the conversation, as a system prompt is.
        "compaction" | "mcp_list_tools" | "additional_tools" => {
            message.role = Role::System;
            message.prose.add_members(item, &[]);
        }
        "hosted_tool_call" if item.get_str("name") == Some("mcp_list_tools") => {
            message.role = Role::System;
            message.prose.add_members(item, &[]);
        }
        "mcp_approval_request" | "program" => {
            message.prose.add_members(item, &[]);
            message.calls.push(call);
        }
        _ if is_answer && call.id.is_some() => {
            message.answer(&call, item);
            message.typed_result(&call, item);
        }
        // The client runs this tool, and answers in an item of its own.
        _ if kind.ends_with("_call") && given(item, &["call_id", "callId"]).is_some() => {
            message.prose.add_members(item, &[]);
            message.calls.push(call);
        }
        _ if kind.ends_with("_call") => {
            message.typed_result(&call, item);
            message.holds_turn = is_running(item);
            if item.get_str("approval_request_id").is_some() {
                message.answer(&call, item);
            }
        }
        _ => message.unknown(item),
    }
    Some(message)
}
