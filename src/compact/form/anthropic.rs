//! The content blocks of Anthropic's Messages API.

use crate::compact::message::{Call, Message};
use crate::json::Json;

pub(super) fn part<'a>(message: &mut Message<'a>, kind: &str, block: &Json<'a>) -> bool {
    let made = || Call::new(block.get_str("id"), block.get_str("name"));
    let answered = Call::new(block.get_str("tool_use_id"), None);
    match kind {
        "thinking" if block.get_str("signature").is_some_and(|signature| !signature.is_empty()) => {
            message.thought(block)
        }
        "redacted_thinking" => message.thought(block),
        "tool_use" | "mcp_tool_use" => message.call(&made(), block, "input"),
        "server_tool_use" => {
            message.calls.push(made());
            message.prose.add_members(block, &[]);
        }
        "tool_result" | "mcp_tool_result" => {
            message.answer(&answered, block);
            message.result(&answered, block, "content");
            message.prose.add_members(block, &["content"]);
        }
        _ if kind.ends_with("_tool_result") && answered.id.is_some() => {
            message.answer(&answered, block);
            message.typed_result(&answered, block);
        }
        "compaction" => {
            message.prose.add_members(block, &[]);
            message.holds_turn = true;
        }
        _ => return false,
    }
    true
}
