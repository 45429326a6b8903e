//! The lines of a text, and the places that are safe to cut at.

use std::ops::Range;

use crate::json::escaped_len;

/// A line of up to this many bytes is kept whole.
pub(crate) const WHOLE_LINE: usize = 600;
/// The bytes of a longer line that are kept on each side of the word that marks it.
pub(crate) const WINDOW: usize = 200;

/// A line without its line feed, or a part of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Line {
    pub span: Range<usize>,
    /// Counted from 0.
    pub index: usize,
}

impl Line {
    pub fn is_whole(&self, text: &str) -> bool {
        let (before, after) = (&text[..self.span.start], &text[self.span.end..]);
        (before.is_empty() || before.ends_with('\n')) && (after.is_empty() || after.starts_with('\n'))
    }

    /// The starts of the lines after this one.
    pub fn below(&self, text: &str) -> impl Iterator<Item = Self> {
        let (from, first) = (self.span.end, self.index);
        let lines = spans(&text[from..]).enumerate().skip(1);
        lines.map(move |(count, span)| Self::start_of(text, from + span.start..from + span.end, first + count))
    }

    /// The starts of the lines before this one, the nearest first.
    pub fn above(&self, text: &str) -> impl Iterator<Item = Self> {
        let mut breaks = memchr::memrchr_iter(b'\n', &text.as_bytes()[..self.span.start]).peekable();
        (0..self.index).rev().map_while(move |index| {
            let end = breaks.next()?;
            Some(Self::start_of(text, breaks.peek().map_or(0, |at| at + 1)..end, index))
        })
    }

    /// The line at an `offset` before this one.
    pub fn back_at(&self, text: &str, offset: usize) -> Self {
        let index = self.index - line_breaks(&text[offset..self.span.start]);
        Self { span: line_around(text, offset, WINDOW), index }
    }

    fn start_of(text: &str, span: Range<usize>, index: usize) -> Self {
        Self { span: span.start..floor_boundary(text, span.end.min(span.start + WHOLE_LINE)), index }
    }
}

/// The places of all lines, without their line feeds.
pub(crate) fn spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    ends.map(move |end| std::mem::replace(&mut start, end + 1)..end)
}

/// The bytes that `text` takes in a JSON string.
pub(crate) fn cost(text: &str) -> usize {
    escaped_len(text.as_bytes())
}

/// How many bytes from the start of `text` fit in `budget`.
pub(crate) fn affordable(text: &str, budget: usize) -> usize {
    longest_within(text.len(), budget, |part| &text.as_bytes()[part])
}

/// The same from its end.
pub(crate) fn affordable_end(text: &str, budget: usize) -> usize {
    longest_within(text.len(), budget, |part| &text.as_bytes()[text.len() - part.end..text.len() - part.start])
}

fn longest_within<'t>(length: usize, mut budget: usize, part: impl Fn(Range<usize>) -> &'t [u8]) -> usize {
    let mut taken = 0;
    for step in [512, 32, 1] {
        while taken + step <= length
            && let Some(left) = budget.checked_sub(escaped_len(part(taken..taken + step)))
        {
            (taken, budget) = (taken + step, left);
        }
    }
    taken
}

/// The line that holds `offset`, without its line end, and no more than `reach` bytes of it on each side.
pub(crate) fn line_around(text: &str, offset: usize, reach: usize) -> Range<usize> {
    let (low, high) =
        (ceil_boundary(text, offset.saturating_sub(reach)), floor_boundary(text, offset.saturating_add(reach)));
    let start = memchr::memrchr(b'\n', &text.as_bytes()[low..offset]).map_or(low, |at| low + at + 1);
    let end = memchr::memchr(b'\n', &text.as_bytes()[offset..high]).map_or(high, |at| offset + at);
    start..start + text[start..end].trim_end_matches('\r').len()
}

pub(crate) fn floor_boundary(text: &str, offset: usize) -> usize {
    if offset >= text.len() {
        text.len()
    } else {
        (0..=offset).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0)
    }
}

pub(crate) fn ceil_boundary(text: &str, offset: usize) -> usize {
    (offset..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len())
}

pub(crate) fn line_breaks(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

/// What ends the lines of `text`: a line feed, or a carriage return if it has those alone.
pub(crate) fn line_end(text: &str) -> char {
    let has = |byte: u8| memchr::memchr(byte, text.trim_end_matches(['\r', '\n']).as_bytes()).is_some();
    if has(b'\n') || !has(b'\r') || text.ends_with('\n') { '\n' } else { '\r' }
}

/// How many lines retrieval counts in `text`. An empty text has one.
pub(crate) fn line_count(text: &str) -> usize {
    let end = line_end(text);
    memchr::memchr_iter(end as u8, text.as_bytes()).count() + usize::from(!text.ends_with(end))
}
