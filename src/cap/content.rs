//! The parts of a result that are not cut as text or data: media, and the protocol's own `_meta`.

use rustc_hash::FxHashMap;

use super::limit::Limit;
use crate::json::Json;
pub(super) use crate::store::blocks::{blocks, payload, text_block, text_of};
use crate::store::strings::is_short;
use crate::tokens::Tokenizer;

/// The protocol defines only a few members of `_meta`.
const MAX_PROTOCOL_MEMBERS: usize = 16;

/// The parts of a block that no client can do without, as a schema for `Guide`.
pub(super) const BLOCKS_SCHEMA: &str = r##"{"items": {"$ref": "#/$defs/part"}, "$defs": {"part": {
    "required": ["type", "text", "data", "mimeType", "resource", "blob", "uri", "name", "src"],
    "properties": {"uri": {"format": "uri"}, "src": {"format": "uri"}, "resource": {"$ref": "#/$defs/part"},
        "icons": {"items": {"$ref": "#/$defs/part"}}}}}}"##;

/// The same for the `error` of a JSON-RPC reply.
pub(super) const ERROR_SCHEMA: &str = r#"{"required": ["code", "message"]}"#;

/// The data of the images and audio that pass whole, by the source of their blocks.
#[derive(Default)]
pub(super) struct Media<'a>(FxHashMap<usize, Json<'a>>);

impl<'a> Media<'a> {
    /// `result` as it is counted: without the data of media of up to `most` bytes.
    pub fn take(result: &Json<'a>, most: usize) -> (Json<'a>, Self) {
        let mut media = Self::default();
        let counted = map_blocks(result, |block| match (block.get_str("type"), block.get("data")) {
            (Some("image" | "audio"), Some(data)) if data.as_str().is_some_and(|data| decoded_len(data) <= most) => {
                media.0.insert(block.origin().as_ptr().addr(), data.clone());
                block.with("data", Json::string(""))
            }
            _ => block.clone(),
        });
        (counted, media)
    }

    /// The text of the result as it is counted.
    pub fn without_data(&self, text: &str) -> String {
        self.0.values().fold(text.to_owned(), |text, data| text.replacen(&data.compact(), "", 1))
    }

    pub fn put_back(&self, result: &Json<'a>) -> Json<'a> {
        let data_of = |block: &Json<'a>| self.0.get(&block.origin().as_ptr().addr());
        map_blocks(result, |block| {
            data_of(block).map_or_else(|| block.clone(), |data| block.with("data", data.clone()))
        })
    }
}

/// The members of a result's `_meta` that the protocol itself needs, such as `related-task`. They are set aside
/// while the rest is cut.
pub(super) struct ProtocolMeta<'a>(Json<'a>);

impl<'a> ProtocolMeta<'a> {
    /// `result` without them. Any server can use the protocol's prefix, so only as many are set aside as fit in a
    /// third of `limit`, the smallest first. Those that route the result go before them, and stay even when a budget
    /// has lowered `limit` far below the result's `own`.
    pub fn take(result: &Json<'a>, limit: Limit, own: Limit, tokenizer: Tokenizer) -> (Json<'a>, Self) {
        let routes = |key: &str| matches!(key, "io.modelcontextprotocol/related-task" | "progressToken");
        let third =
            |limit: Limit| Limit { tokens: limit.tokens.map(|max| max / 3), bytes: limit.bytes.map(|max| max / 3) };
        let mut wanted: Vec<_> = result.get_members("_meta").iter().collect();
        wanted.retain(|(key, _)| routes(key.as_str()) || key.as_str().starts_with("io.modelcontextprotocol/"));
        wanted.sort_by_key(|(key, value)| (!routes(key.as_str()), value.bytes()));
        let mut kept = Json::empty();
        for (key, value) in wanted.into_iter().take(MAX_PROTOCOL_MEMBERS) {
            let more = kept.with(key.as_str(), value.clone());
            let fits = |limit: Limit| more.bytes() <= limit.longest() && limit.admits(&more.compact(), tokenizer);
            if fits(third(limit)) || routes(key.as_str()) && fits(third(own).and(Limit::bytes(Limit::MIN_BYTES))) {
                kept = more;
            }
        }
        // With no limit on the whole result, all of `_meta` passes.
        let is_needed = !kept.members().is_empty() && limit != Limit::default();
        let Some(meta) = result.get("_meta").filter(|_| is_needed) else { return (result.clone(), Self(Json::Null)) };
        let others = meta.retain(|key, _| !kept.has(key));
        let rest = if others.members().is_empty() {
            result.retain(|key, _| key != "_meta")
        } else {
            result.with("_meta", others)
        };
        (rest, Self(meta.retain(|key, _| kept.has(key))))
    }

    pub fn is_present(&self) -> bool {
        self.0.is_object()
    }

    /// What is left of `limit` for the rest.
    pub fn leaves_of(&self, limit: Limit, tokenizer: Tokenizer) -> Limit {
        if !self.is_present() {
            return limit;
        }
        let text = format!(r#"}},"_meta":{}"#, self.0.compact());
        limit.less(limit.tokens.map_or(0, |_| tokenizer.count(&text)), text.len())
    }

    pub fn put_back(&self, result: &Json<'a>) -> Json<'a> {
        let members = self.0.members().iter().chain(result.get_members("_meta")).cloned();
        if self.is_present() { result.with("_meta", Json::object(members)) } else { result.clone() }
    }
}

/// Gives a result that has only `structuredContent` a copy of it as text, which may be cut freely.
pub(super) fn with_data_as_text<'a>(result: &Json<'a>) -> Json<'a> {
    match result.get("structuredContent").filter(|_| blocks(result).is_some_and(<[_]>::is_empty)) {
        Some(data) => result.with("content", Json::array([text_block(&data.compact())])),
        None => result.clone(),
    }
}

/// Puts a line of text in the place of each block of binary data that is counted.
pub(super) fn describe_binary<'a>(result: &Json<'a>) -> Json<'a> {
    map_blocks(result, |block| {
        let holder = block.get("resource").unwrap_or(block);
        let Some(data) = holder.get_str("blob").or(holder.get_str("data")).filter(|data| !is_short(data)) else {
            return block.clone();
        };
        let facts = [block.get_str("type"), holder.get_str("mimeType"), holder.get_str("uri")];
        let facts: Vec<&str> = facts.into_iter().flatten().filter(|fact| fact.len() <= 120).collect();
        text_block(&format!("[{} bytes omitted: {}]", decoded_len(data), facts.join(" ")))
    })
}

fn map_blocks<'a>(result: &Json<'a>, mut change: impl FnMut(&Json<'a>) -> Json<'a>) -> Json<'a> {
    match result.get("content").filter(|_| blocks(result).is_some()) {
        Some(content) => result.with("content", content.map_children(|_, block| change(block))),
        None => result.clone(),
    }
}

fn decoded_len(base64: &str) -> usize {
    base64.trim_end_matches('=').len() * 3 / 4
}
