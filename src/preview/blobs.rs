//! Finds base64 inside other text.

use std::ops::Range;

/// The narrowest line of wrapped base64, and the least data that is taken out of a data URI.
const RUN_BYTES: usize = 60;
/// A shorter run may be a digest or a key that the reader needs.
const BLOB_BYTES: usize = 200;
/// Fewer characters than this make a filler or a sequence, such as DNA.
const VARIETY: u32 = 20;

fn in_alphabet(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'-' | b'_')
}

/// The places of encoded data, in order.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut found, mut start) = (text.as_bytes(), Vec::new(), 0);
    // Looking from the far end of a window skips most of ordinary text.
    while let Some(window) = bytes.get(start..start + RUN_BYTES) {
        if let Some(at) = window.iter().rposition(|byte| !in_alphabet(byte)) {
            start += at + 1;
            continue;
        }
        let end = end_of_blob(bytes, start);
        if bytes[..start].ends_with(b";base64,") || end - start >= BLOB_BYTES && looks_encoded(&bytes[start..end]) {
            found.push(start..end);
        }
        start = end;
    }
    found
}

/// Wrapped data goes on in lines of one width, and ends with a shorter one.
fn end_of_blob(bytes: &[u8], start: usize) -> usize {
    let run = |from: usize| bytes[from..].iter().take_while(|byte| in_alphabet(byte)).count();
    let width = run(start);
    let (mut end, mut is_wrapped) = (start + width, false);
    while let Some(gap) = [&b"\n"[..], b"\r\n"].into_iter().find(|gap| bytes[end..].starts_with(gap)) {
        let next = end + gap.len();
        let length = run(next);
        let fills_line = matches!(bytes.get(next + length), None | Some(b'\n' | b'\r' | b'='));
        let is_last = is_wrapped && (1..width).contains(&length) && fills_line && bytes[next] != b'-';
        if length == width || is_last {
            (end, is_wrapped) = (next + length, true);
        }
        if length != width {
            break;
        }
    }
    end + bytes[end..].iter().take(2).take_while(|&&byte| byte == b'=').count()
}

/// Paths and names have few capitals, and hexadecimal has one case.
fn looks_encoded(data: &[u8]) -> bool {
    let variety = data.iter().fold(0_u128, |seen, byte| seen | 1 << (byte & 127)).count_ones();
    let capitals = data.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    variety >= VARIETY && capitals * 4 >= data.len() && data.iter().any(u8::is_ascii_lowercase)
}
