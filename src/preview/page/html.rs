//! The landmarks of HTML: its headings.

use super::outline::{Landmarks, TOP, clipped};
use crate::preview::pattern::pattern;
use crate::preview::sample::Sample;
use crate::store::lines::{floor_boundary, line_breaks};

const MAX_HEADING_BYTES: usize = 72;
/// A heading's text is looked for so far from its tag.
const REACH_BYTES: usize = 2000;

pattern!(HEADING = r"(?i-u)<h[1-6][ >\r\n]");
pattern!(PAGE = r"(?i-u)<!doctype html|<(?:html|body|div|h[1-6]|p)[ >]");

pub(super) fn is_likely(sample: &Sample) -> bool {
    let first = sample.start.iter().map(|line| line.trim_start()).find(|line| !line.is_empty());
    // Markdown may open with a logo in HTML.
    first.is_some_and(|line| line.starts_with('<') && !line.starts_with("<?php"))
        && sample.start.iter().any(|line| PAGE.is_match(line))
        && sample.reaches(0.1, |line| line.contains('<'))
        && sample.start.iter().filter(|line| line.starts_with("## ")).count() < 2
}

pub(super) fn scan(text: &str, outline: &mut Landmarks) {
    let (mut counted, mut index, mut line_start) = (0, 0, 0);
    let mut tags = HEADING.find_iter(text).map(|tag| tag.start()).peekable();
    while let Some(tag) = tags.next() {
        let end = floor_boundary(text, tags.peek().map_or(text.len(), |&next| next).min(tag + REACH_BYTES));
        let inner = &text[tag..end];
        let inner = &inner[..inner.find("</h").or_else(|| inner.find("</H")).unwrap_or(inner.len())];
        let pieces = inner.split('<').filter_map(|part| Some(part.split_once('>')?.1.trim()));
        let mut pieces = pieces.filter(|piece| piece.contains(char::is_alphanumeric)).peekable();
        let Some(start) = pieces.peek().map(|piece| piece.as_ptr().addr() - text.as_ptr().addr()) else { continue };
        index += line_breaks(&text[counted..start]);
        line_start = text[counted..start].rfind('\n').map_or(line_start, |at| counted + at + 1);
        counted = start;

        // An entry quotes one line, with an ellipsis for each run of markup.
        let line_end = text[start..end].find('\n').map_or(end, |at| start + at);
        let pieces = pieces.take_while(|piece| piece.as_ptr().addr() - text.as_ptr().addr() < line_end);
        let name = (tag >= line_start).then(|| &text[tag..tag + 3]);
        let parts: Vec<_> = name.into_iter().chain(pieces.filter_map(|piece| piece.lines().next())).collect();
        let level = usize::from(text.as_bytes()[tag + 2] - b'1');
        if let Some(entry) = outline.add(index, TOP + level, || clipped(&parts.join("…"), MAX_HEADING_BYTES)) {
            outline.entries[entry].place.1 = start - line_start;
        }
    }
}
