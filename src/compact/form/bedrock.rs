//! The content blocks of Amazon Bedrock's Converse API. A block has no `type`: its one key names its kind.

use crate::compact::fields::given;
use crate::compact::media;
use crate::compact::message::{Call, Kind, Message};
use crate::json::Json;

/// Blocks that are only counted.
const PROSE_KEYS: &[&str] = &["text", "guardContent", "citationsContent", "document", "searchResult"];

/// Whether the message is Bedrock's, whose roles must take turns.
pub(in crate::compact) fn is_message(value: &Json<'_>) -> bool {
    value.get_items("content").first().is_some_and(|block| block.is_object() && !block.has("type"))
}

pub(super) fn part<'a>(message: &mut Message<'a>, block: &Json<'a>) -> bool {
    if let Some(made) = block.get("toolUse") {
        message.call(&Call::new(made.get_str("toolUseId"), made.get_str("name")), made, "input");
    } else if let Some(answer) = block.get("toolResult") {
        result(message, answer);
    } else if let Some(reasoning) = block.get("reasoningContent") {
        match reasoning.get("reasoningText") {
            Some(text) if given(text, &["signature"]).is_none() => message.prose.add_members(text, &[]),
            text => message.thought_in(block, text.unwrap_or(reasoning)),
        }
    } else if given(block, PROSE_KEYS).is_some() {
        message.prose.add_members(block, &[]);
        message.words.push(block.clone());
    } else {
        return block.has("cachePoint");
    }
    true
}

fn result<'a>(message: &mut Message<'a>, answer: &Json<'a>) {
    let (call, blocks) = (Call::new(answer.get_str("toolUseId"), None), answer.get_items("content"));
    message.answer(&call, answer);
    message.prose.add_members(answer, &["content"]);
    let text = blocks.iter().filter_map(text_of).collect::<Vec<_>>().join("\n");
    message.piece(Kind::Result, text, &call, answer, |old, text| {
        let others = old.get_items("content").iter().filter(|block| text_of(block).is_none()).cloned();
        old.with("content", Json::array([Json::fields([("text", Json::string(text))])].into_iter().chain(others)))
    });
    for block in blocks.iter().filter(|block| text_of(block).is_none()) {
        message.media(&call, block);
    }
}

/// What a model reads of one block of a result, unless the block is media.
fn text_of(block: &Json<'_>) -> Option<String> {
    let data = || block.get("json").unwrap_or(block).compact();
    media::of(block).is_none().then(|| block.get_str("text").map_or_else(data, str::to_owned))
}
