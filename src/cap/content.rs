//! The parts of a result that are not cut as text or data: the protocol's own `_meta`.

use super::limit::Limit;
use crate::json::Json;
pub(super) use crate::store::blocks::{blocks, payload, text_block, text_of};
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
