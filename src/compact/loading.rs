//! Tools that a provider loads late. A deferred tool costs nothing, and a loaded one is gone with the turn that loaded it.

use super::message::{Kind, Message};
use crate::json::{Json, recurse};

/// The values of `type`, or of pydantic-ai's `tool_kind`, in a part that loads a tool.
const LOADING_TYPES: &[&str] = &[
    "tool_reference",
    "tool-reference",
    "tool_search_output",
    "tool_search_tool_result",
    "additional_tools",
    "tool-search",
    "capability-load",
];

/// A request's `tools` without those that are deferred, also inside a namespace.
pub(super) fn without_deferred<'a>(tools: &Json<'a>) -> Json<'a> {
    let is_deferred = |tool: &Json<'_>| {
        let providers = tool.get("providerOptions").into_iter().flat_map(Json::children);
        let flags =
            providers.chain([tool]).flat_map(|holder| ["defer_loading", "deferLoading"].map(|key| holder.get(key)));
        flags.flatten().any(|flag| matches!(flag, Json::Bool(true)))
    };
    if !tools.is_array() {
        return tools.retain(|_, tool| !is_deferred(tool));
    }
    let loaded = tools.items().iter().filter(|tool| !is_deferred(tool));
    Json::array(loaded.map(|tool| match tool.get("tools") {
        Some(inner) => tool.with("tools", recurse(|| without_deferred(inner))),
        None => tool.clone(),
    }))
}

/// Keeps the turn of a message that loads a tool, and keeps whole each result that does the loading.
pub(super) fn keep_loaded(message: &mut Message<'_>) {
    let is_search = |tool: &Option<String>| matches!(tool.as_deref(), Some("tool_search" | "toolSearch"));
    if !loads(&message.value) && !message.answers.iter().any(|answer| is_search(&answer.call.tool)) {
        return;
    }
    message.holds_turn = true;
    let is_only_answer = message.answers.len() == 1 && !message.value.has("role");
    let (whole, others): (Vec<_>, Vec<_>) = std::mem::take(&mut message.pieces).into_iter().partition(|piece| {
        let is_loading = || is_search(&piece.call.tool) || LOADING_TYPES.iter().any(|kind| piece.text.contains(kind));
        piece.kind == Kind::Result && (is_only_answer || is_loading())
    });
    message.pieces = others;
    whole.iter().for_each(|piece| message.prose.add(&Json::string(&piece.text)));
}

fn loads(value: &Json<'_>) -> bool {
    ["type", "tool_kind"].iter().any(|key| value.get_str(key).is_some_and(|kind| LOADING_TYPES.contains(&kind)))
        || value.children().any(|child| recurse(|| loads(child)))
}
