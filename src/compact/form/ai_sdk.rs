//! The parts of the Vercel AI SDK's `ModelMessage`, and of the `CoreMessage` before it.

use crate::compact::message::{Call, Kind, Message, Role};
use crate::json::Json;

/// Its tool message holds the results of several calls.
pub(super) fn is_tool_message(message: &Json<'_>) -> bool {
    message.get_items("content").iter().any(|part| part.has("toolCallId") || part.has("approvalId"))
}

pub(super) fn part<'a>(message: &mut Message<'a>, kind: &str, part: &Json<'a>) -> bool {
    let call = Call::new(part.get_str("toolCallId"), part.get_str("toolName"));
    let approval = || Call::new(part.get_str("approvalId"), None);
    match kind {
        "reasoning" | "redacted-reasoning" if is_signed(part) => message.thought(part),
        "tool-call" => message.call(&call, part, if part.has("input") { "input" } else { "args" }),
        "tool-result" => {
            message.answer(&call, part);
            message.result(&call, part, "result");
            part.get("output").into_iter().for_each(|value| output(message, &call, value));
            message.prose.add_members(part, &["result", "output"]);
        }
        "tool-approval-request" => message.calls.push(approval()),
        "tool-approval-response" => {
            message.answer(&approval(), part);
            message.prose.add_members(part, &[]);
        }
        _ => return false,
    }
    true
}

fn is_signed(part: &Json<'_>) -> bool {
    let providers = part.get("providerOptions").into_iter().flat_map(Json::children);
    providers.chain([part]).any(|holder| ["signature", "redactedData", "data"].iter().any(|key| holder.has(key)))
}

fn output<'a>(message: &mut Message<'a>, call: &Call, output: &Json<'a>) {
    match output.get_str("type").zip(output.get("value")) {
        Some(("text" | "error-text" | "content", _)) => message.result(call, output, "value"),
        // The provider that ran the tool reads its result back by its own schema.
        Some(("json" | "error-json", value)) if message.role == Role::Assistant => message.typed_result(call, value),
        Some((kind @ ("json" | "error-json"), value)) => {
            let kind = if kind == "json" { "text" } else { "error-text" };
            message.piece(Kind::Result, value.compact(), call, output, move |old, text| {
                old.with("type", Json::string(kind)).with("value", Json::string(text))
            });
        }
        _ => message.prose.add(output),
    }
}
