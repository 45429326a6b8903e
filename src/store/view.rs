//! A result as lines of decoded text. Previews and retrieval number them alike.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustc_hash::FxHashMap;

use super::blocks;
use super::lines::{ceil_boundary, line_count, line_end};
use super::reading::inner_json;
use super::strings::{SHORT_CHARS, address, is_base64, is_short, long_strings};
use crate::json::{Json, pointer, recurse};

/// The long strings of `values` that hold JSON, read, by their addresses.
pub(crate) fn inner_documents<'v, 'a: 'v>(
    values: impl IntoIterator<Item = &'v Json<'a>>,
) -> FxHashMap<usize, Json<'v>> {
    let mut found = FxHashMap::default();
    for value in values {
        long_strings(value, &mut |text| found.extend(inner_json(text).map(|inner| (address(text), inner))));
    }
    found
}

/// The texts that come first in the view: those of the blocks, and then the long strings of the data.
fn texts<'v>(value: &'v Json<'_>) -> Vec<&'v str> {
    let mut texts: Vec<_> = blocks::blocks(value).into_iter().flatten().filter_map(blocks::text_of).collect();
    for (_, data) in data(value) {
        long_strings(data, &mut |text| texts.extend((!is_base64(text, false)).then_some(text)));
    }
    texts
}

/// The parts of a result that are no text blocks and no media, with their pointers.
pub(super) fn data<'v, 'a>(value: &'v Json<'a>) -> Vec<(String, &'v Json<'a>)> {
    let Some(blocks) = blocks::blocks(value) else { return vec![(String::new(), value)] };
    let structured = value.get("structuredContent").map(|value| ("/structuredContent".to_owned(), value));
    let links = blocks.iter().enumerate().filter(|(_, block)| block.get_str("type") == Some("resource_link"));
    let links = links.map(|(index, block)| (format!("/content/{index}"), block));
    let others = value.members().iter().map(|(key, value)| (key.as_str(), value));
    let others = others.filter(|(key, _)| !matches!(*key, "content" | "structuredContent" | "isError" | "resultType"));
    structured.into_iter().chain(links).chain(others.map(|(key, value)| (pointer::join("", key), value))).collect()
}

/// Each text with the number of its first line, and whether it is new. Copies share their lines.
pub(super) fn numbered(texts: Vec<&str>) -> impl Iterator<Item = (&str, usize, bool)> {
    let (mut known, mut next) = (FxHashMap::default(), 1);
    texts.into_iter().map(move |text| {
        let first = if is_short(text) { next } else { *known.entry(text).or_insert(next) };
        let is_new = first == next;
        next += if is_new { line_count(text) } else { 0 };
        (text, first, is_new)
    })
}

/// The number of the first line of each long text, by its address.
pub(crate) fn first_lines(value: &Json<'_>) -> FxHashMap<usize, usize> {
    numbered(texts(value)).filter(|(text, ..)| !is_short(text)).map(|(text, first, _)| (address(text), first)).collect()
}

/// Visits the texts of `value`, and then a line `pointer: value` for each other value of its data, and
/// then the text in its blobs.
///
/// The lines come without their line feeds. Together they can be several times as long as the value.
pub(crate) fn lines(value: &Json<'_>, at: &str, visit: &mut dyn FnMut(&str)) {
    let (texts, mut data) = (texts(value), data(value));
    let is_mirrored = |data: &Json<'_>| texts.iter().any(|text| inner_json(text).as_ref() == Some(data));
    data.retain(|(place, data)| place != "/structuredContent" || !is_mirrored(data));
    for (text, ..) in numbered(texts).filter(|&(.., is_new)| is_new) {
        text.split(line_end(text)).take(line_count(text)).for_each(&mut *visit);
    }
    for (place, data) in data {
        list_values(data, &mut format!("{at}{place}"), &mut String::new(), visit);
    }
    for block in blocks::blocks(value).into_iter().flatten() {
        if let Some(text) = text_in_blob(block) {
            text.split(line_end(&text)).take(line_count(&text)).for_each(&mut *visit);
        }
    }
}

/// Whether a result has binary data, and no line to retrieve.
pub(crate) fn is_only_binary(value: &Json<'_>) -> bool {
    let is_binary = |block: &Json<'_>| {
        let has_data = block.has("data") || block.get("resource").is_some_and(|resource| resource.has("blob"));
        has_data && blocks::text_of(block).is_none() && text_in_blob(block).is_none()
    };
    blocks::blocks(value)
        .is_some_and(|blocks| !blocks.is_empty() && data(value).is_empty() && blocks.iter().all(is_binary))
}

/// The data of an embedded resource, if it is UTF-8 text.
fn text_in_blob(block: &Json<'_>) -> Option<String> {
    let bytes = STANDARD.decode(block.get("resource")?.get_str("blob")?).ok()?;
    String::from_utf8(bytes).ok().filter(|text| !text.is_empty() && !text.contains('\0'))
}

fn list_values(value: &Json<'_>, at: &mut String, line: &mut String, visit: &mut dyn FnMut(&str)) {
    let value = &*value.unfolded();
    if value.children().next().is_none() && value.as_str().is_none_or(is_short) {
        // A long pointer on every line would make the view grow with the square of the input.
        let shown = &at[ceil_boundary(at, at.len().saturating_sub(SHORT_CHARS))..];
        line.clear();
        shown.split('\n').for_each(|part| line.extend([part, " "]));
        line.pop();
        line.push_str(": ");
        value.write_compact(line);
        visit(line);
    }
    for (index, child) in value.children().enumerate() {
        let length = at.len();
        pointer::push_child(at, value, index);
        recurse(|| list_values(child, at, line, visit));
        at.truncate(length);
    }
}
