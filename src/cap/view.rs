//! A result as lines of decoded text. Previews and retrieval number them alike.

use rustc_hash::FxHashMap;

use super::content;
use super::reading::inner_json;
use crate::json::{Json, pointer, recurse};
use crate::store::lines::{ceil_boundary, line_breaks};

/// Strings of up to this many characters are structure, and are never cut.
const SHORT_CHARS: usize = 200;

pub(super) fn is_short(text: &str) -> bool {
    text.len() <= SHORT_CHARS || text.chars().nth(SHORT_CHARS).is_none()
}

/// Fewer characters than this make a filler or a sequence, such as DNA, which can be read in part.
const BASE64_VARIETY: u32 = 20;

/// Encoded data, which is worthless in part. `is_named` says that its place is one for such data.
pub(super) fn is_base64(text: &str, is_named: bool) -> bool {
    let data_uri = text.get(..100).filter(|start| start.starts_with("data:")).and_then(|start| start.find(";base64,"));
    let data = &text.as_bytes()[data_uri.map_or(0, |at| at + 8)..];
    let in_alphabet = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=-_".contains(byte);
    // Wrapped base64 has lines of one length, which tells it from a list of words.
    let mut lines = data.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
    let width = lines.clone().next().map_or(0, <[u8]>::len);
    let variety = || data.iter().fold(0_u128, |seen, byte| seen | 1 << (byte & 127)).count_ones();
    width >= 60
        && lines.clone().rev().skip(2).all(|line| line.len() == width)
        && lines.all(|line| line.iter().all(in_alphabet))
        && data.iter().any(u8::is_ascii_uppercase)
        && (is_named || data_uri.is_some() || data.trim_ascii_end().ends_with(b"=") || variety() >= BASE64_VARIETY)
}

/// Identifies a string of the original while the original lives.
pub(super) fn address(text: &str) -> usize {
    text.as_ptr().addr()
}

/// The long strings of `values` that hold JSON, read, by their addresses.
pub(super) fn inner_documents<'v, 'a: 'v>(
    values: impl IntoIterator<Item = &'v Json<'a>>,
) -> FxHashMap<usize, Json<'v>> {
    let mut found = FxHashMap::default();
    for value in values {
        long_strings(value, &mut |text| found.extend(inner_json(text).map(|inner| (address(text), inner))));
    }
    found
}

pub(super) fn has_long_string(value: &Json<'_>) -> bool {
    let mut is_found = false;
    long_strings(value, &mut |_| is_found = true);
    is_found
}

fn long_strings<'v>(value: &'v Json<'_>, visit: &mut impl FnMut(&'v str)) {
    match value.as_str() {
        Some(text) if !is_short(text) => visit(text),
        _ if value.bytes() > SHORT_CHARS => recurse(|| value.children().for_each(|child| long_strings(child, visit))),
        _ => {}
    }
}

/// The texts that come first in the view, and the data whose other values follow them, with its pointers.
fn parts<'v, 'a>(value: &'v Json<'a>) -> (Vec<&'v str>, Vec<(String, &'v Json<'a>)>) {
    let (mut texts, mut data) = (Vec::new(), Vec::new());
    if let Some(blocks) = content::blocks(value) {
        data.extend(value.get("structuredContent").map(|value| ("/structuredContent".to_owned(), value)));
        for (index, block) in blocks.iter().enumerate() {
            match content::text_of(block) {
                Some(text) => texts.push(text),
                None if block.get_str("type") == Some("resource_link") => {
                    data.push((format!("/content/{index}"), block))
                }
                None => {}
            }
        }
        let others = value.members().iter().map(|(key, value)| (key.as_str(), value));
        let others =
            others.filter(|(key, _)| !matches!(*key, "content" | "structuredContent" | "isError" | "resultType"));
        data.extend(others.map(|(key, value)| (pointer::join("", key), value)));
    } else {
        data.push((String::new(), value));
    }
    for (_, data) in &data {
        long_strings(data, &mut |text| texts.extend((!is_base64(text, false)).then_some(text)));
    }
    (texts, data)
}

/// Each text with the number of its first line, and whether it is new. Copies share their lines.
fn numbered(texts: Vec<&str>) -> impl Iterator<Item = (&str, usize, bool)> {
    let (mut known, mut next) = (FxHashMap::default(), 1);
    texts.into_iter().map(move |text| {
        let first = if is_short(text) { next } else { *known.entry(text).or_insert(next) };
        let is_new = first == next;
        next += if is_new { line_breaks(text) + usize::from(!text.ends_with('\n')) } else { 0 };
        (text, first, is_new)
    })
}

/// The number of the first line of each long text, by its address.
pub(super) fn first_lines(value: &Json<'_>) -> FxHashMap<usize, usize> {
    numbered(parts(value).0)
        .filter(|(text, ..)| !is_short(text))
        .map(|(text, first, _)| (address(text), first))
        .collect()
}

/// Visits the texts of `value`, and then a line `pointer: value` for each other value of its data.
///
/// The lines come without their line feeds. Together they can be several times as long as the value.
pub(super) fn lines(value: &Json<'_>, at: &str, visit: &mut dyn FnMut(&str)) {
    let (texts, mut data) = parts(value);
    let is_mirrored = |data: &Json<'_>| texts.iter().any(|text| inner_json(text).as_ref() == Some(data));
    data.retain(|(place, data)| place != "/structuredContent" || !is_mirrored(data));
    for (text, ..) in numbered(texts).filter(|&(.., is_new)| is_new) {
        text.strip_suffix('\n').unwrap_or(text).split('\n').for_each(&mut *visit);
    }
    for (place, data) in data {
        list_values(data, &mut format!("{at}{place}"), &mut String::new(), visit);
    }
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
