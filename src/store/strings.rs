//! The kinds of string in a result: short labels, long texts and base64.

use crate::json::{Json, recurse};

/// Strings of up to this many characters are structure, and are never cut.
pub(crate) const SHORT_CHARS: usize = 200;

pub(crate) fn is_short(text: &str) -> bool {
    text.len() <= SHORT_CHARS || text.chars().nth(SHORT_CHARS).is_none()
}

/// Fewer characters than this make a filler or a sequence, such as DNA, which can be read in part.
const BASE64_VARIETY: u32 = 20;

/// Encoded data, which is worthless in part. `is_named` says that its place is one for such data.
pub(crate) fn is_base64(text: &str, is_named: bool) -> bool {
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
pub(crate) fn address(text: &str) -> usize {
    text.as_ptr().addr()
}

pub(crate) fn has_long_string(value: &Json<'_>) -> bool {
    let mut is_found = false;
    long_strings(value, &mut |_| is_found = true);
    is_found
}

pub(crate) fn long_strings<'v>(value: &'v Json<'_>, visit: &mut impl FnMut(&'v str)) {
    match value.as_str() {
        Some(text) if !is_short(text) => visit(text),
        _ if value.bytes() > SHORT_CHARS => recurse(|| value.children().for_each(|child| long_strings(child, visit))),
        _ => {}
    }
}
