//! Reads a result. The rows of a large one are folded, and whatever looks into a row unfolds it for that moment.

use super::{blocks, cursor, strings};
use crate::json::{Json, Reader, Syntax};

/// The tree of a smaller text is small enough, and saves reading its rows again.
const FOLDING_BYTES: usize = 1 << 20;
/// A row is unfolded whole, so a larger one has its own rows folded instead.
const ROW_BYTES: usize = 32 << 10;
/// Bounds the times that a value is looked at, as a part of each row around it.
const ROW_LEVELS: usize = 16;
/// The most children of a row that count as its columns.
pub(crate) const MAX_COLUMNS: usize = 64;
/// The members that are looked up by name.
const PROTOCOL_KEYS: [&str; 4] = ["content", "structuredContent", "resource", "_meta"];

/// Why a result cannot be read as JSON.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ReadError {
    #[error("{0}")]
    Encoding(&'static str),
    #[error("{0}")]
    Syntax(String),
}

/// As [`Json::parse_lenient`].
pub(crate) fn document(text: &str) -> Result<(Json<'_>, bool), ReadError> {
    reader(text, Syntax::Lenient).document_and_more().map_err(ReadError::Syntax)
}

/// The JSON object, array or string that `text` holds.
pub(crate) fn inner_json(text: &str) -> Option<Json<'_>> {
    text.trim_start().starts_with(['{', '[', '"']).then(|| reader(text, Syntax::Strict).document().ok())?
}

fn reader(text: &str, syntax: Syntax) -> Reader<'_> {
    let reader = Reader::new(text, syntax);
    if text.len() > FOLDING_BYTES { reader.keeping(kept) } else { reader }
}

fn kept<'a>(key: Option<&str>, index: usize, child: Json<'a>) -> Json<'a> {
    if key == Some("content") && child.is_array() && child.children().all(|row| blocks::is_block(&row.unfolded())) {
        return child.map_children(|_, block| block.unfolded().into_owned());
    }
    // The first children of a container are the columns of a table, if the container is a row itself.
    let is_row = index >= MAX_COLUMNS && child.bytes() <= ROW_BYTES && child.levels() <= ROW_LEVELS;
    if is_row && !is_sought(key, &child) { child.folded() } else { child }
}

/// Whether it is or holds something that is searched for without unfolding.
fn is_sought(key: Option<&str>, row: &Json<'_>) -> bool {
    strings::has_long_string(row)
        || match key {
            Some(key) => PROTOCOL_KEYS.contains(&key) || cursor::needed_bytes(row) > 0,
            None => blocks::is_emptied_media(row),
        }
}
