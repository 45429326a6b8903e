//! The texts in a message: its prose, and the tool results that may be replaced.

use std::borrow::Cow;

use crate::json::{Json, recurse};

fn is_tool_message(message: &Json<'_>) -> bool {
    message
        .get_str("role")
        .is_some_and(|role| ["tool", "function"].iter().any(|tool| role.trim().eq_ignore_ascii_case(tool)))
}

fn body_key(message: &Json<'_>) -> &'static str {
    if message.has("content") { "content" } else { "text" }
}

/// A string, the text parts of a list, or other JSON as it is written.
pub(super) fn text_in<'v>(content: &'v Json<'_>) -> Cow<'v, str> {
    match content {
        Json::String(text) => text.as_str().into(),
        Json::Null => "".into(),
        _ if is_parts(content) => content.items().iter().filter_map(part_text).collect::<Vec<_>>().join("\n").into(),
        _ => content.compact().into(),
    }
}

/// What a model reads of one part; `None` for media, calls and results.
fn part_text<'v>(part: &'v Json<'_>) -> Option<Cow<'v, str>> {
    match part.get_str("type")? {
        "document" => {
            let source = part.get("source").filter(|source| source.get_str("type") == Some("text"))?;
            source.get_str("data").map(Cow::from)
        }
        "resource" => part.get("resource")?.get_str("text").map(Cow::from),
        "search_result" => {
            let fields = ["title", "source", "content"].into_iter().filter_map(|key| part.get(key));
            Some(recurse(|| fields.map(text_in).collect::<Vec<_>>()).join("\n").into())
        }
        _ => part.get_str("text").map(Cow::from),
    }
}

/// Rows of data may have a `type` too, so one part at least must be of a kind that a provider knows.
fn is_parts(content: &Json<'_>) -> bool {
    let is_known = |part: &Json<'_>| {
        let kind = part.get_str("type").unwrap_or_default();
        let words = ["text", "image", "audio", "document", "resource", "result", "tool", "thinking", "refusal"];
        kind.split('_').any(|word| words.contains(&word)) || part.has(kind)
    };
    let parts = content.items();
    content.is_array() && parts.iter().all(|part| part.has("type")) && (parts.is_empty() || parts.iter().any(is_known))
}

/// `parts` with one of `text` in the place of all that had any.
fn with_text<'a>(parts: &[Json<'a>], text: Json<'a>) -> Json<'a> {
    let (texts, mut others): (Vec<_>, Vec<_>) = parts.iter().cloned().partition(|part| part_text(part).is_some());
    let plain = Json::fields([("type", Json::string("text"))]);
    let mut part = texts.first().filter(|first| first.has("text")).unwrap_or(&plain).with("text", text);
    // Without its mark, the provider would cache nothing up to here.
    if let Some(mark) = texts.iter().rev().find_map(|part| part.get("cache_control")) {
        part = part.with("cache_control", mark.clone());
    }
    others.insert(parts.iter().position(|part| part_text(part).is_some()).unwrap_or(0), part);
    Json::array(others)
}

pub(super) fn prose(message: &Json<'_>) -> Vec<String> {
    let body = message.get(body_key(message)).filter(|_| !is_tool_message(message));
    let parts = body.map_or(&[][..], Json::items).iter();
    let functions = message
        .get_items("tool_calls")
        .iter()
        .filter_map(|call| call.get("function"))
        .chain(message.get("function_call"));
    let fields = parts
        .chain(functions)
        .flat_map(|part| ["thinking", "name", "input", "arguments"].into_iter().filter_map(|key| part.get(key)));
    body.into_iter().chain(fields).map(|field| text_in(field).into_owned()).collect()
}

/// Offers `replace` the text of each tool result in a message. Images in a result stay.
pub(super) fn map_results<'a>(message: &Json<'a>, mut replace: impl FnMut(&str) -> Option<String>) -> Json<'a> {
    let mut in_holder = |holder: &Json<'a>, key: &str| {
        let Some((content, text)) = holder.get(key).and_then(|content| Some((content, replace(&text_in(content))?)))
        else {
            return holder.clone();
        };
        let text = Json::string(&text);
        holder.with(key, if is_parts(content) { with_text(content.items(), text) } else { text })
    };
    match message.get("content") {
        _ if is_tool_message(message) => in_holder(message, body_key(message)),
        Some(content) if content.is_array() => {
            let is_result = |block: &Json<'a>| matches!(block.get_str("type"), Some("tool_result" | "mcp_tool_result"));
            message.with(
                "content",
                content.map_children(
                    |_, block| if is_result(block) { in_holder(block, "content") } else { block.clone() },
                ),
            )
        }
        _ => message.clone(),
    }
}
