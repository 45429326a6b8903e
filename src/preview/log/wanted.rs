//! The lines that the caller asked for, by a pattern to keep or by a text to focus on.

use regex::Regex;

use super::noise::Cleaned;
use crate::preview::failure::Detector;
use crate::store::lines::{Line, WHOLE_LINE, WINDOW, ceil_boundary, line_around, line_breaks, spans};

/// More lines than this for one pattern could never all be shown.
const MOST_LINES: usize = 2000;
/// A term in so few lines is never too common, however short the text.
const FEW_LINES: usize = 4;

/// Each line with where its match starts, and how many lines its term has; 0 for a pattern to keep.
pub(super) fn lines(original: &str, cleaned: &Cleaned, detector: &Detector) -> Vec<(Line, usize, usize)> {
    let text = cleaned.text(original);
    let keep = detector.keep.iter().map(|pattern| (pattern, true));
    let mut found = Vec::new();
    let mut common = None;
    for (pattern, is_kept) in keep.chain(detector.focus.patterns().iter().map(|pattern| (pattern, false))) {
        let most = *common.get_or_insert_with(|| FEW_LINES.max(line_breaks(original) / 4));
        // The original is searched, since a pattern may be about a timestamp.
        let mut indexes = matching(original, pattern);
        let first: Vec<usize> =
            indexes.by_ref().take(if is_kept { MOST_LINES } else { MOST_LINES.min(most) }).collect();
        let count = if is_kept { 0 } else { first.len() + indexes.take(most + 1 - first.len()).count() };
        let Some(&last) = first.last().filter(|_| count <= most) else { continue };
        let enough = found.len() + MOST_LINES;
        for (index, span) in spans(text).enumerate().take(last + 1) {
            if first.binary_search(&cleaned.original_line(index)).is_err() {
                continue;
            }
            let mut marks = pattern.find_iter(&text[span.clone()]).map(|found| span.start + found.start()).peekable();
            if span.len() <= WHOLE_LINE || marks.peek().is_none() {
                let mark = marks.next().unwrap_or(span.start);
                found.push((Line { span: span.clone(), index }, mark, count));
                continue;
            }
            let mut shown = 0;
            for mark in marks.take(enough.saturating_sub(found.len())) {
                if mark >= shown {
                    let span = line_around(text, mark, WINDOW);
                    shown = span.end;
                    found.push((Line { span, index }, mark, count));
                }
            }
        }
    }
    found
}

/// The indexes of the lines with a match.
fn matching<'t>(text: &'t str, pattern: &'t Regex) -> impl Iterator<Item = usize> + 't {
    let (mut from, mut counted, mut index) = (0, 0, 0);
    std::iter::from_fn(move || {
        let at = (from < text.len()).then(|| pattern.find_at(text, from))??.start();
        index += line_breaks(&text[counted..at]);
        counted = at;
        from = text[at..].find('\n').map_or(text.len(), |end| ceil_boundary(text, at + end + 1));
        Some(index)
    })
}
