//! The head, the tail and the failure lines of a text.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use super::failure::{Detector, FailureLine};
use super::lines::{ceil_boundary, floor_boundary, line_around, line_breaks};
use crate::json::escaped_len;

/// Set aside for the words that mark a gap.
const MARKER_BYTES: usize = 56;
/// The longest that a line of context may be.
const CONTEXT_BYTES: usize = 160;
/// Set aside for the number of a line.
const NUMBER_BYTES: usize = 16;
/// With less room than this, a part of a failure line says nothing.
const NARROWEST_BYTES: usize = 48;
/// The most indented lines that follow a failure line, as a stack trace does.
const TRACE_LINES: usize = 8;

/// What is learnt of a text once, so that each preview costs only what it keeps.
pub(super) struct Outline {
    failures: Vec<(FailureLine, bool)>,
    line_breaks: usize,
    /// The number that retrieval gives its first line.
    first_line: usize,
}

/// The numbered lines between head and tail.
struct Middle<'t> {
    text: &'t str,
    lines: BTreeMap<usize, FailureLine>,
    spent: usize,
}

impl Middle<'_> {
    fn add(&mut self, line: FailureLine, most: usize) -> bool {
        let price = cost(&self.text[line.span.clone()]) + line.line.max(1).ilog10() as usize + 5;
        let known = self.lines.contains_key(&line.span.start);
        if !known && self.spent + price <= most {
            self.spent += price;
            self.lines.insert(line.span.start, line);
            return true;
        }
        known
    }

    fn add_context(&mut self, failure: &FailureLine, most: usize) {
        let mut last = failure.clone();
        for count in 0..TRACE_LINES {
            let Some(next) = self.next_line(&last) else { break };
            if (count > 0 && !self.text[next.span.clone()].starts_with([' ', '\t'])) || !self.add(next.clone(), most) {
                break;
            }
            last = next;
        }
        if let Some(end) = self.text[..failure.span.start].strip_suffix('\n').map(str::len) {
            self.add(
                FailureLine { span: line_around(self.text, end, CONTEXT_BYTES), line: failure.line - 1, mark: end },
                most,
            );
        }
    }

    fn next_line(&self, line: &FailureLine) -> Option<FailureLine> {
        let rest = &self.text[line.span.end..];
        let start = self.text.len() - rest.strip_prefix("\r\n").or(rest.strip_prefix('\n'))?.len();
        Some(FailureLine { span: line_around(self.text, start, CONTEXT_BYTES), line: line.line + 1, mark: start })
    }
}

impl Outline {
    pub fn new(text: &str, detector: Option<&Detector>, first_line: usize) -> Self {
        let failures = detector.map(|detector| detector.lines(text)).unwrap_or_default();
        Self { failures, line_breaks: line_breaks(text), first_line }
    }

    /// About `allowance` bytes of `text`, as they would be escaped in JSON.
    pub fn preview(&self, text: &str, allowance: usize) -> String {
        let room = allowance.saturating_sub(MARKER_BYTES);
        let middle = self.choose_failures(text, room.saturating_sub(MARKER_BYTES / 2));
        let ends = room.saturating_sub(middle.spent + if middle.spent > 0 { MARKER_BYTES / 2 } else { 0 });
        let mut head_end = head_end(text, ends / 2);
        let mut tail_start = head_end + tail_start(&text[head_end..], ends.saturating_sub(cost(&text[..head_end])));
        // A failure line is shown in one piece.
        for line in middle.lines.values() {
            if line.span.contains(&head_end) {
                head_end = line.span.start;
            }
            if line.span.start < tail_start && tail_start < line.span.end {
                tail_start = line.span.end;
            }
        }

        let (head, tail) = (&text[..head_end], &text[tail_start..]);
        let first_cut = self.first_line + line_breaks(head);
        let resumed = self.first_line + self.line_breaks - line_breaks(tail);
        let mut numbered = middle.lines.range(head_end..tail_start).map(|(_, line)| line).peekable();
        let mut out = head.to_owned();
        if !head.is_empty() && !head.ends_with('\n') {
            out.push('\n');
        }
        if numbered.peek().is_some() {
            let _ = writeln!(out, "[... cut from line {first_cut}, except:]");
            for line in numbered {
                let (before, after) = (&text[..line.span.start], &text[line.span.end..]);
                let [open, close] = [before.chars().next_back(), after.chars().next()]
                    .map(|beside| if matches!(beside, None | Some('\n' | '\r')) { "" } else { "..." });
                let _ = writeln!(out, "{}: {open}{}{close}", self.first_line + line.line, &text[line.span.clone()]);
            }
            let _ = writeln!(out, "[... resumes at line {resumed}]");
        } else if resumed > first_cut + 1 {
            let last_cut = resumed - usize::from(text[..tail_start].ends_with('\n'));
            let _ = writeln!(out, "[... lines {first_cut}-{last_cut} cut ...]");
        } else {
            let _ = writeln!(out, "[... {} bytes cut ...]", tail_start - head_end);
        }
        out + tail
    }

    fn choose_failures<'t>(&self, text: &'t str, room: usize) -> Middle<'t> {
        let mut middle = Middle { text, lines: BTreeMap::new(), spent: 0 };
        let distinct = || self.failures.iter().filter(|(_, repeat)| !repeat).map(|(line, _)| line);
        let Some(first) = distinct().next() else { return middle };
        if middle.add(first.clone(), room) {
            middle.add_context(first, (middle.spent + room / 5).min(room));
        } else if room >= NARROWEST_BYTES && middle.add(narrowed(text, first, room - NUMBER_BYTES), room) {
            return middle;
        }
        // A line may be too long where the next would fit, but not many in a row.
        let mut misses = 0;
        for line in distinct() {
            misses += usize::from(!middle.add(line.clone(), room * 3 / 4));
            if misses > 8 {
                break;
            }
        }
        for line in distinct().take(8) {
            if middle.lines.contains_key(&line.span.start) {
                middle.add_context(line, room / 2);
            }
        }
        let mut repeats = self.failures.iter().filter(|(_, repeat)| *repeat);
        while repeats.next().is_some_and(|(line, _)| middle.add(line.clone(), room / 3)) {}
        middle
    }
}

/// The part of a failure line that fits in `room`, from a little before its mark.
fn narrowed(text: &str, failure: &FailureLine, room: usize) -> FailureLine {
    let Range { start, end } = failure.span;
    let start = ceil_boundary(text, failure.mark.saturating_sub(room / 4)).clamp(start, end);
    let end = floor_boundary(text, start + affordable(text[start..end].bytes(), room));
    FailureLine { span: start..end, ..*failure }
}

fn cost(text: &str) -> usize {
    text.bytes().map(escaped_len).sum()
}

/// How many of `bytes` fit in `room`.
fn affordable(bytes: impl Iterator<Item = u8>, room: usize) -> usize {
    let mut spent = 0;
    bytes
        .take_while(|&byte| {
            spent += escaped_len(byte);
            spent <= room
        })
        .count()
}

/// Ends at a line end, unless that gives up over half of the room.
pub(super) fn head_end(text: &str, room: usize) -> usize {
    let end = floor_boundary(text, affordable(text.bytes(), room));
    text[..end].rfind('\n').map(|at| at + 1).filter(|&at| at >= end / 2).unwrap_or(end)
}

fn tail_start(text: &str, room: usize) -> usize {
    let start = ceil_boundary(text, text.len() - affordable(text.bytes().rev(), room));
    start + text[start..].find('\n').map(|at| at + 1).filter(|&at| at <= (text.len() - start) / 2).unwrap_or(0)
}
