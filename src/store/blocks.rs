//! MCP's content blocks, and the JSON-RPC reply around a result.

use crate::json::Json;

/// The content blocks, if `value` is a tool result.
pub(crate) fn blocks<'v, 'a>(value: &'v Json<'a>) -> Option<&'v [Json<'a>]> {
    let blocks = value.get("content").filter(|content| content.is_array())?.items();
    let is_result = !blocks.is_empty() || value.has("structuredContent");
    (is_result && blocks.iter().all(is_block)).then_some(blocks)
}

pub(crate) fn is_block(value: &Json<'_>) -> bool {
    value.get_str("type").is_some()
}

/// A block whose data is not counted, and so has been taken out.
pub(crate) fn is_emptied_media(block: &Json<'_>) -> bool {
    let is_emptied = |holder: &Json<'_>, key| holder.get_str(key) == Some("") && holder.has("mimeType");
    (block.members().len() >= 3 && is_emptied(block, "data"))
        || block.get("resource").is_some_and(|resource| is_emptied(resource, "blob"))
}

pub(crate) fn text_of<'v>(block: &'v Json<'_>) -> Option<&'v str> {
    block.get("resource").unwrap_or(block).get_str("text")
}

pub(crate) fn text_block<'a>(text: &str) -> Json<'a> {
    Json::fields([("type", Json::string("text")), ("text", Json::string(text))])
}

/// The key and the value of what a JSON-RPC reply carries.
pub(crate) fn payload<'v, 'a>(document: &'v Json<'a>) -> Option<(&'static str, &'v Json<'a>)> {
    let is_envelope = |key: &str| matches!(key, "jsonrpc" | "id" | "result" | "error");
    let is_reply = document.has("jsonrpc") && document.members().len() <= 3 && document.keys().all(is_envelope);
    ["result", "error"].into_iter().find_map(|key| Some((key, document.get(key).filter(|_| is_reply)?)))
}
