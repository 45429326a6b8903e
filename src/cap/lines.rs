//! Places in a text that are safe to cut at.

use std::ops::Range;

/// The line that holds `offset`, without its line end, and no more than `reach` bytes of it on each side.
pub(super) fn line_around(text: &str, offset: usize, reach: usize) -> Range<usize> {
    let (low, high) =
        (ceil_boundary(text, offset.saturating_sub(reach)), floor_boundary(text, offset.saturating_add(reach)));
    let start = memchr::memrchr(b'\n', &text.as_bytes()[low..offset]).map_or(low, |at| low + at + 1);
    let end = memchr::memchr(b'\n', &text.as_bytes()[offset..high]).map_or(high, |at| offset + at);
    start..start + text[start..end].trim_end_matches('\r').len()
}

pub(super) fn floor_boundary(text: &str, offset: usize) -> usize {
    (0..=offset.min(text.len())).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

pub(super) fn ceil_boundary(text: &str, offset: usize) -> usize {
    (offset..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len())
}

pub(super) fn line_breaks(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}
