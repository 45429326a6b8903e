//! pydantic-ai's history, as `ModelMessagesTypeAdapter` writes it. A part's metadata never reaches a model.

use crate::compact::fields::given;
use crate::compact::media;
use crate::compact::message::{Call, Kind, Message, Role};
use crate::json::Json;

pub(in crate::compact) fn is_message(value: &Json<'_>) -> bool {
    value.has("parts") && matches!(value.get_str("kind"), Some("request" | "response"))
}

pub(super) fn message<'a>(value: &Json<'a>) -> Message<'a> {
    let role = if value.get_str("kind") == Some("request") { Role::User } else { Role::Assistant };
    let mut message = Message::new(value, role);
    value.get_items("parts").iter().for_each(|each| part(&mut message, each));
    message
}

fn part<'a>(message: &mut Message<'a>, part: &Json<'a>) {
    let (call, content) = (Call::new(part.get_str("tool_call_id"), part.get_str("tool_name")), part.get("content"));
    // pydantic-ai reads the arguments and the result of such a tool back by their types.
    let is_typed = given(part, &["tool_kind"]).is_some();
    match part.get_str("part_kind").unwrap_or_default() {
        "user-prompt" => {
            for item in content.map_or(&[][..], items) {
                if !message.media(&Call::default(), item) {
                    message.prose.add(item);
                }
            }
            message.words.push(part.clone());
        }
        "tool-call" if !is_typed => message.call(&call, part, "args"),
        "tool-call" | "builtin-tool-call" => {
            message.prose.add_members(part, &[]);
            message.calls.push(call);
        }
        "tool-return" if !is_typed => result(message, &call, part),
        "tool-return" | "builtin-tool-return" => {
            message.answer(&call, part);
            content.into_iter().for_each(|content| message.typed_result(&call, content));
        }
        "retry-prompt" | "retry-feedback" => {
            message.answer(&call, part);
            message.string(Kind::Result, &call, part, "content");
        }
        "thinking" if is_signed_by_claude(part) => message.thought(part),
        "text" | "thinking" | "file" => content.into_iter().for_each(|content| message.prose.add(content)),
        "speech" => {
            message.prose.add_members(part, &["timestamps"]);
            message.words.push(part.clone());
        }
        // Each of these holds for the rest of the conversation.
        kind if kind == "system-prompt"
            || kind == "compaction"
            || kind.starts_with("instruction")
            || kind.ends_with("-delta") =>
        {
            message.prose.add_members(part, &[]);
            message.is_pinned = true;
        }
        _ => message.unknown(part),
    }
}

/// Other providers refuse a call whose reasoning is gone, so theirs stays with its turn.
fn is_signed_by_claude(part: &Json<'_>) -> bool {
    given(part, &["signature"]).is_some() && matches!(part.get_str("provider_name"), Some("anthropic" | "bedrock"))
}

fn items<'v, 'a>(content: &'v Json<'a>) -> &'v [Json<'a>] {
    if content.is_array() { content.items() } else { std::slice::from_ref(content) }
}

/// A result is any JSON, a file, or a list with files among its items.
fn result<'a>(message: &mut Message<'a>, call: &Call, part: &Json<'a>) {
    message.answer(call, part);
    let Some(content) = part.get("content") else { return };
    let is_file = |item: &&Json<'a>| item.has("kind") && media::of(item).is_some();
    let text_of = |item: &Json<'a>| item.as_str().map_or_else(|| item.compact(), str::to_owned);
    let (files, others): (Vec<_>, Vec<_>) = items(content).iter().partition(is_file);
    if files.is_empty() {
        message.piece(Kind::Result, text_of(content), call, part, |old, text| old.with("content", Json::string(text)));
    } else if !others.is_empty() {
        let text = others.into_iter().map(text_of).collect::<Vec<_>>().join("\n");
        message.piece(Kind::Result, text, call, part, move |old, text| {
            let files = old.get_items("content").iter().filter(is_file).cloned();
            old.with("content", Json::array([Json::string(text)].into_iter().chain(files)))
        });
    }
    for file in files {
        message.media(call, file);
    }
}
