//! [`Media`] holds the data that passes whole while the rest of a result is measured and cut.

use rustc_hash::FxHashMap;

use super::block::{Binary, map_blocks};
use crate::json::Json;
use crate::store::blocks::text_block;
use crate::store::strings::is_short;

/// The data of the media that pass whole, by the source of their blocks.
#[derive(Default)]
pub(in crate::cap) struct Media<'a>(FxHashMap<usize, Json<'a>>);

impl<'a> Media<'a> {
    /// `result` as it is counted: without the data of its media, which have been made to fit.
    pub fn take(result: &Json<'a>, takes_files: bool) -> (Json<'a>, Self) {
        let mut media = Self::default();
        let counted = map_blocks(result, |block| match Binary::media(block, takes_files) {
            Some(found) => {
                media.0.insert(block.origin().as_ptr().addr(), found.data());
                found.with(Json::string(""), None)
            }
            None => block.clone(),
        });
        (counted, media)
    }

    /// The text of the result as it is counted.
    pub fn without_data(&self, text: &str) -> String {
        self.0.values().fold(text.to_owned(), |text, data| text.replacen(&data.compact(), "", 1))
    }

    pub fn put_back(&self, result: &Json<'a>) -> Json<'a> {
        map_blocks(result, |block| match Binary::of(block).zip(self.0.get(&block.origin().as_ptr().addr())) {
            Some((emptied, data)) => emptied.with(data.clone(), None),
            None => block.clone(),
        })
    }
}

/// Puts a line of text in the place of each block of binary data that is counted.
pub(in crate::cap) fn describe_binary<'a>(result: &Json<'a>) -> Json<'a> {
    map_blocks(result, |block| match Binary::of(block).filter(|found| !is_short(found.base64)) {
        Some(found) => text_block(&format!("[{} bytes omitted: {}]", found.bytes(), found.description())),
        None => block.clone(),
    })
}
