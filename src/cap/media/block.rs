//! [`Binary`]: the base64 in a content block, whether it stands in the block or in an embedded resource.

use crate::json::Json;
use crate::store::blocks::blocks;

pub(super) struct Binary<'v, 'a> {
    block: &'v Json<'a>,
    /// The block itself, or its resource.
    holder: &'v Json<'a>,
    key: &'static str,
    pub base64: &'v str,
}

impl<'v, 'a> Binary<'v, 'a> {
    pub fn of(block: &'v Json<'a>) -> Option<Self> {
        let holder = block.get("resource").unwrap_or(block);
        ["blob", "data"].into_iter().find_map(|key| Some(Self { block, holder, key, base64: holder.get_str(key)? }))
    }

    /// As [`of`](Self::of), for what a model can take in as media. With `takes_files`, that is any embedded file.
    pub fn media(block: &'v Json<'a>, takes_files: bool) -> Option<Self> {
        let is_media =
            |found: &Self| found.is_image() || found.is_of("audio") || found.mime_type() == "application/pdf";
        Self::of(block).filter(|found| is_media(found) || (takes_files && found.key == "blob"))
    }

    pub fn is_image(&self) -> bool {
        self.is_of("image")
    }

    fn is_of(&self, kind: &str) -> bool {
        match self.block.get_str("type") {
            Some("resource") => self.mime_type().split('/').next() == Some(kind),
            declared => declared == Some(kind),
        }
    }

    /// In lower case, and without parameters.
    fn mime_type(&self) -> String {
        self.holder
            .get_str("mimeType")
            .and_then(|text| text.split(';').next())
            .unwrap_or_default()
            .trim()
            .to_lowercase()
    }

    pub fn data(&self) -> Json<'a> {
        self.holder.get(self.key).cloned().unwrap_or(Json::Null)
    }

    /// The size of the decoded data.
    pub fn bytes(&self) -> usize {
        self.base64.trim_end_matches('=').len() * 3 / 4
    }

    /// What it is, in a few words: its block's type, its own and its URI.
    pub fn description(&self) -> String {
        let facts = [self.block.get_str("type"), self.holder.get_str("mimeType"), self.holder.get_str("uri")];
        facts.into_iter().flatten().filter(|fact| fact.len() <= 120).collect::<Vec<_>>().join(" ")
    }

    /// The block with other data, and with another type if one is given.
    pub fn with(&self, data: Json<'a>, mime_type: Option<&str>) -> Json<'a> {
        let holder = self.holder.with(self.key, data);
        let holder = mime_type.map_or(holder.clone(), |mime_type| holder.with("mimeType", Json::string(mime_type)));
        if self.block.has("resource") { self.block.with("resource", holder) } else { holder }
    }
}

/// `result` with each of its content blocks changed.
pub(super) fn map_blocks<'a>(result: &Json<'a>, mut change: impl FnMut(&Json<'a>) -> Json<'a>) -> Json<'a> {
    match result.get("content").filter(|_| blocks(result).is_some()) {
        Some(content) => result.with("content", content.map_children(|_, block| change(block))),
        None => result.clone(),
    }
}
