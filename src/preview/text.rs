//! A text as its head, its most telling lines, and its tail.

use std::fmt::Write;

use super::failure::Detector;
use super::log::{Candidates, Choice, Cleaned, Layout, choose};
use crate::store::lines::{affordable, affordable_end, ceil_boundary, cost, floor_boundary, line_breaks};

/// Set aside for the words that mark a gap.
const MARKER_BYTES: usize = 56;
/// The most that is shown of the line that stands for a template.
const EXAMPLE_BYTES: usize = 100;
/// The head and the tail together are sure of this part of the room, in a table and in other text.
const TABLE_ENDS_PART: usize = 4;
const ENDS_PART: usize = 20;

/// What is learnt of a text once, so that each preview costs only what it keeps.
pub(crate) struct Outline {
    cleaned: Cleaned,
    candidates: Candidates,
    line_breaks: usize,
    /// The number that retrieval gives its first line.
    first_line: usize,
}

impl Outline {
    /// Without a `detector`, a preview is the plain head and tail.
    pub fn new(text: &str, detector: Option<&Detector>, first_line: usize) -> Self {
        let study = |detector| {
            let layout = Layout::of(text);
            let cleaned = Cleaned::of(text, layout.is_some());
            let layout = if cleaned.text(text) == text { layout } else { Layout::of(cleaned.text(text)) };
            let candidates = Candidates::of(text, &cleaned, detector, layout);
            (cleaned, candidates)
        };
        let (cleaned, candidates) = detector.map(study).unwrap_or_default();
        Self { line_breaks: line_breaks(cleaned.text(text)), cleaned, candidates, first_line }
    }

    /// About `allowance` bytes of `text`, as they would be escaped in JSON.
    pub fn preview(&self, text: &str, allowance: usize) -> String {
        let (original, text) = (text, self.cleaned.text(text));
        let note = Some(self.cleaned.note.as_str()).filter(|note| cost(note) <= allowance / 2).unwrap_or_default();
        let room = allowance - cost(note);
        if text.len() < original.len() && text.len() <= room && cost(text) <= room {
            return format!("{note}{text}");
        }
        let room = room.saturating_sub(MARKER_BYTES);
        let rows = self.candidates.rows.as_ref();
        let inner = room - room / if rows.is_some() { TABLE_ENDS_PART } else { ENDS_PART };
        let inner = inner.saturating_sub(MARKER_BYTES / 4);
        // No summary is longer than the one of all rows.
        let summary = rows.map(|rows| rows.summary(|_| true)).filter(|summary| cost(summary) <= inner / 2);
        let least = summary.clone().unwrap_or_else(|| self.common(text, room / 25));
        let middle = choose(text, &self.candidates, inner.saturating_sub(cost(&least)));
        let mut common =
            if rows.is_some() { least } else { self.common(text, inner.saturating_sub(middle.spent).min(room / 4)) };
        let (head_end, tail_start) = ends(text, &middle, room.saturating_sub(middle.spent + cost(&common)));

        let (head, tail) = (&text[..head_end], &text[tail_start..]);
        let cut = line_breaks(head)..self.line_breaks - line_breaks(tail);
        let (first_cut, resumed) = (self.number(cut.start), self.number(cut.end));
        if let Some(rows) = rows.filter(|_| summary.is_some()) {
            let shown: Vec<usize> = middle.lines.values().map(|shown| shown.line.index).collect();
            common = rows.summary(|line| cut.contains(&line) && shown.binary_search(&line).is_err());
        }
        let mut out = format!("{note}{head}");
        if !head.is_empty() && !head.ends_with('\n') {
            out.push('\n');
        }
        let numbered = self.numbered(text, &middle, head_end, tail_start);
        if !numbered.is_empty() {
            let _ = writeln!(
                out,
                "[... cut from line {first_cut}, except:]\n{numbered}{common}[... resumes at line {resumed}]"
            );
        } else if resumed > first_cut + 1 {
            let last_cut = resumed - usize::from(text[..tail_start].ends_with('\n'));
            let _ = write!(out, "[... lines {first_cut}-{last_cut} cut ...]\n{common}");
        } else {
            let _ = writeln!(out, "[... {} bytes cut ...]", tail_start - head_end);
        }
        out + tail
    }

    fn number(&self, index: usize) -> usize {
        self.first_line + self.cleaned.original_line(index)
    }

    /// A line that follows the one before it needs no number, unless it is one that a reader would look up.
    fn numbered(&self, text: &str, middle: &Choice, from: usize, to: usize) -> String {
        let (mut out, mut next) = (String::new(), None);
        for (_, shown) in middle.lines.range(from..to) {
            let (span, number) = (shown.line.span.clone(), self.number(shown.line.index));
            let [open, close] = [text[..span.start].chars().next_back(), text[span.end..].chars().next()]
                .map(|beside| if matches!(beside, None | Some('\n' | '\r')) { "" } else { "..." });
            if shown.is_marked || next != Some(number) {
                let _ = write!(out, "{number}: ");
            }
            let count = shown.count.map(|count| format!(" [{count} times]")).unwrap_or_default();
            let _ = writeln!(out, "{open}{}{close}{count}", &text[span]);
            next = Some(number + 1);
        }
        out
    }

    /// A line for each common template, as far as `room` goes.
    fn common(&self, text: &str, room: usize) -> String {
        let mut out = String::new();
        for (line, count) in &self.candidates.common {
            let whole = text[line.span.clone()].trim();
            let example = &whole[..floor_boundary(whole, EXAMPLE_BYTES)];
            let entry = format!("[{count} lines like: {example}{}]\n", if example == whole { "" } else { "..." });
            if cost(&out) + cost(&entry) > room {
                break;
            }
            out += &entry;
        }
        out
    }
}

/// Where the head ends and the tail starts, given the `room` that `middle` leaves.
fn ends(text: &str, middle: &Choice, room: usize) -> (usize, usize) {
    // A chosen line that an end takes in is paid for already.
    let paid = |from: usize, to: usize| -> usize {
        middle.lines.range(from..to).map(|(_, shown)| cost(&text[shown.line.span.clone()])).sum()
    };
    let mut head = head_end(text, room / 2);
    head = head_end(text, room / 2 + paid(0, head));
    let left = (room + paid(0, head)).saturating_sub(cost(&text[..head]));
    let mut tail = head + tail_start(&text[head..], left);
    tail = head + tail_start(&text[head..], left + paid(tail, text.len()));
    // A chosen line is shown in one piece.
    for span in middle.lines.values().map(|shown| &shown.line.span) {
        if span.contains(&head) {
            head = span.start;
        }
        if span.start < tail && tail < span.end {
            tail = span.end;
        }
    }
    (head, tail)
}

/// Ends at a line end, unless that gives up over half of the room.
fn head_end(text: &str, room: usize) -> usize {
    let end = floor_boundary(text, affordable(text, room));
    text[..end].rfind('\n').map(|at| at + 1).filter(|&at| at >= end / 2).unwrap_or(end)
}

fn tail_start(text: &str, room: usize) -> usize {
    let start = ceil_boundary(text, text.len() - affordable_end(text, room));
    start + text[start..].find('\n').map(|at| at + 1).filter(|&at| at <= (text.len() - start) / 2).unwrap_or(0)
}
