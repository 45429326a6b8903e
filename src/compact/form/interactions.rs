//! The steps of Gemini's Interactions API. Its `function_call` is read as that of OpenAI's Responses.

use super::content;
use crate::compact::fields::given;
use crate::compact::message::{Call, Message, Role};
use crate::json::Json;

pub(super) fn step<'a>(step: &Json<'a>) -> Option<Message<'a>> {
    let kind = step.get_str("type")?;
    let role = match kind {
        "user_input" => Role::User,
        "function_result" => Role::Tool,
        _ => Role::Assistant,
    };
    let mut message = Message::new(step, role);
    if matches!(kind, "user_input" | "model_output") {
        step.get("content").into_iter().for_each(|parts| content(&mut message, parts));
        return Some(message);
    }
    part(&mut message, kind, step).then_some(message)
}

/// Older logs have these as parts of a message with a role.
pub(super) fn part<'a>(message: &mut Message<'a>, kind: &str, step: &Json<'a>) -> bool {
    let call = Call::new(step.get_str("call_id"), step.get_str("name"));
    match kind {
        "thought" => message.prose.add_members(step, &[]),
        "function_result" => {
            message.answer(&call, step);
            message.result(&call, step, "result");
            message.prose.add_members(step, &["result"]);
        }
        // Google runs these tools. A signature holds only for the result that it came with.
        _ if kind.ends_with("_result") && call.id.is_some() && step.has("result") => {
            if given(step, &["signature"]).is_none() && step.get_str("result").is_some() {
                message.result(&call, step, "result");
            } else {
                message.prose.add_members(step, &[]);
            }
        }
        _ => return false,
    }
    true
}
