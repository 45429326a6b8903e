//! The lines that the caller asked for, by a pattern to keep or by a text to focus on.

use regex::Regex;

use super::failure::Detector;
use crate::store::lines::{Line, WHOLE_LINE, WINDOW, ceil_boundary, line_around, line_breaks, spans};

/// More lines than this for one pattern could never all be shown.
const MAX_LINES: usize = 2000;
/// A term in so few lines is never too common, however short the text.
const FEW_LINES: usize = 4;

/// A line that was asked for, or the part of a long one around a match.
pub(super) struct Wanted {
    pub line: Line,
    /// Where the match starts.
    pub mark: usize,
    /// How many lines have its term; 0 for a pattern to keep.
    pub rivals: usize,
}

/// The lines of `text` that match in `original`, which has the same lines with their timestamps and colours.
pub(super) fn lines(original: &str, text: &str, detector: &Detector) -> Vec<Wanted> {
    let keep = detector.keep.iter().map(|pattern| (pattern, true));
    let mut found = Vec::new();
    let mut common = None;
    for (pattern, is_kept) in keep.chain(detector.focus.patterns().iter().map(|pattern| (pattern, false))) {
        let max = *common.get_or_insert_with(|| FEW_LINES.max(line_breaks(original) / 4));
        let mut indexes = matches(original, pattern).map(|(index, _)| index);
        let first: Vec<usize> = indexes.by_ref().take(if is_kept { MAX_LINES } else { MAX_LINES.min(max) }).collect();
        let rivals = if is_kept { 0 } else { first.len() + indexes.take(max + 1 - first.len()).count() };
        let Some(&last) = first.last().filter(|_| rivals <= max) else { continue };
        let enough = found.len() + MAX_LINES;
        for (index, span) in spans(text).enumerate().take(last + 1) {
            if first.binary_search(&index).is_err() {
                continue;
            }
            let mut marks = pattern.find_iter(&text[span.clone()]).map(|found| span.start + found.start()).peekable();
            if span.len() <= WHOLE_LINE || marks.peek().is_none() {
                let mark = marks.next().unwrap_or(span.start);
                found.push(Wanted { line: Line { span: span.clone(), index }, mark, rivals });
                continue;
            }
            let mut shown = 0;
            for mark in marks.take(enough.saturating_sub(found.len())) {
                if mark >= shown {
                    let span = line_around(text, mark, WINDOW);
                    shown = span.end;
                    found.push(Wanted { line: Line { span, index }, mark, rivals });
                }
            }
        }
    }
    found
}

/// For each line with a match: its index, and where its first match starts.
pub(super) fn matches<'t>(text: &'t str, pattern: &'t Regex) -> impl Iterator<Item = (usize, usize)> + 't {
    let (mut from, mut counted, mut index) = (0, 0, 0);
    std::iter::from_fn(move || {
        let at = (from < text.len()).then(|| pattern.find_at(text, from))??.start();
        index += line_breaks(&text[counted..at]);
        counted = at;
        from = text[at..].find('\n').map_or(text.len(), |end| ceil_boundary(text, at + end + 1));
        Some((index, at))
    })
}
