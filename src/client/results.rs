//! Where a client cuts a tool's result.

use serde::Deserialize;

use crate::cap::TextLimit;
use crate::json::Json;

/// What a client's limit depends on in a result. The default is one block of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ResultShape {
    pub is_error: bool,
    pub has_image: bool,
    pub blocks: usize,
}

impl Default for ResultShape {
    fn default() -> Self {
        Self { is_error: false, has_image: false, blocks: 1 }
    }
}

/// Each limit replaces `limit` in its own case, and an empty one means that nothing is cut.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Results {
    limit: Option<TextLimit>,
    error: Option<TextLimit>,
    beside_image: Option<TextLimit>,
    several_blocks: Option<TextLimit>,
    known_models: Option<KnownModels>,
    raised_by_tool: Option<RaisedByTool>,
    script: Option<Script>,
    /// The length of what the client adds to a result before it measures.
    header: usize,
    header_per_block: usize,
    /// Of a result with `structuredContent`, the model is shown no text block.
    pub shows_data_alone: bool,
    /// An embedded file is handed to the model or saved, and never shown as base64.
    pub takes_files: bool,
    pub max_message_bytes: Option<usize>,
}

#[derive(Debug, Deserialize)]
struct KnownModels {
    /// The keys that lead to the model's name in a call's `_meta`.
    meta: Vec<String>,
    prefixes: Vec<String>,
    limit: TextLimit,
}

/// A number of characters in a tool's `_meta`.
#[derive(Debug, Deserialize)]
struct RaisedByTool {
    meta: String,
    max: usize,
}

/// The mark of a call that a script makes. The script gets the whole result, and computes on it.
#[derive(Debug, Deserialize)]
struct Script {
    meta: String,
    prefix: String,
}

impl Results {
    pub fn can_be_raised(&self) -> bool {
        self.raised_by_tool.is_some()
    }

    pub fn limit(&self, shape: ResultShape, call: Option<&Json<'_>>, tool: Option<&Json<'_>>) -> Option<TextLimit> {
        let Some(usual) = self.limit else { return Some(TextLimit::OF_UNKNOWN_CLIENT) };
        if self.script.as_ref().zip(call).is_some_and(|(script, call)| script.made(call)) {
            return None;
        }
        let limit = (self.error.filter(|_| shape.is_error))
            .or(self.beside_image.filter(|_| shape.has_image))
            .or_else(|| self.raised_by_tool.as_ref()?.limit(tool?))
            .or_else(|| self.known_models.as_ref()?.limit(call?))
            .or(self.several_blocks.filter(|_| shape.blocks > 1))
            .unwrap_or(usual);
        let added = self.header_per_block.saturating_mul(shape.blocks.max(1)).saturating_add(self.header);
        let less_header = |max: usize| max.saturating_sub(added);
        let (characters, bytes) = (limit.characters.map(less_header), limit.bytes.map(less_header));
        Some(TextLimit { characters, bytes, ..limit })
    }
}

impl Script {
    fn made(&self, call: &Json<'_>) -> bool {
        call.get_str(&self.meta).is_some_and(|id| id.starts_with(&self.prefix))
    }
}

impl KnownModels {
    /// A gateway's prefix, as in `openai/gpt-6`, does not count.
    fn limit(&self, call: &Json<'_>) -> Option<TextLimit> {
        let model = self.meta.iter().try_fold(call, |value, key| value.get(key))?.as_str()?.rsplit('/').next()?;
        self.prefixes.iter().any(|prefix| model.starts_with(prefix)).then_some(self.limit)
    }
}

impl RaisedByTool {
    fn limit(&self, tool: &Json<'_>) -> Option<TextLimit> {
        let wanted = tool.get(&self.meta)?.as_f64().filter(|&wanted| wanted >= 1.0)?;
        Some(TextLimit { characters: Some(self.max.min(wanted as usize)), ..TextLimit::default() })
    }
}
