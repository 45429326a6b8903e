//! Keeps the lines that a query asks for, as they go by.

use std::collections::VecDeque;
use std::fmt::{Display, Write};
use std::ops::RangeInclusive;

use regex::Regex;

use super::lines::{floor_boundary, line_around, line_end};
use super::query_error::QueryError;

/// The bytes of a huge line that are shown on each side of a match.
const WINDOW: usize = 500;

pub(super) struct Selection {
    range: Option<RangeInclusive<usize>>,
    pattern: Option<Regex>,
    context: usize,
    /// The number of the latest line.
    number: usize,
    last_match: Option<usize>,
    /// The context of a match that may come, as it would be shown.
    before: VecDeque<String>,
    out: String,
}

impl Selection {
    pub fn new(range: Option<RangeInclusive<usize>>, pattern: Option<Regex>, context: usize) -> Self {
        Self { range, pattern, context, number: 0, last_match: None, before: VecDeque::new(), out: String::new() }
    }

    pub fn add_text(&mut self, text: &str) {
        for line in text.split_inclusive(line_end(text)) {
            if self.range.as_ref().is_some_and(|range| self.number >= *range.end()) {
                break;
            }
            self.add(line, "");
        }
    }

    /// `line` is without its line feed.
    pub fn add_line(&mut self, line: &str) {
        self.add(line, "\n");
    }

    pub fn finish(self) -> Result<String, QueryError> {
        match self.range.filter(|range| *range.start() > self.number) {
            Some(range) => Err(QueryError::PastEnd { line: *range.start(), lines: self.number }),
            None => Ok(self.out),
        }
    }

    /// Matches are shown as by `grep -n`: `7:` before a match, `8-` before its context, and `--` between groups.
    fn add(&mut self, line: &str, end: &str) {
        self.number += 1;
        let Self { number, context, .. } = *self;
        if self.range.as_ref().is_some_and(|range| !range.contains(&number)) {
            return;
        }
        let Some(pattern) = &self.pattern else { return self.out.extend([line, end]) };
        let line = line.trim_end_matches(['\n', '\r']);
        let since_match = self.last_match.map(|last| number - last);
        if pattern.is_match(line) {
            if context > 0 && since_match.is_some_and(|lines| lines - 1 > context.saturating_mul(2)) {
                self.out.push_str("--\n");
            }
            self.out.extend(self.before.drain(..));
            write_matches(line, &number, pattern, &mut self.out);
            self.last_match = Some(number);
        } else if since_match.is_some_and(|lines| lines <= context) {
            write_context(line, number, &mut self.out);
        } else if context > 0 {
            let oldest = if self.before.len() == context { self.before.pop_front() } else { None };
            let mut shown = oldest.unwrap_or_default();
            shown.clear();
            write_context(line, number, &mut shown);
            self.before.push_back(shown);
        }
    }
}

fn write_context(line: &str, number: usize, out: &mut String) {
    let shown = &line[..floor_boundary(line, 2 * WINDOW)];
    let _ = writeln!(out, "{number}-{shown}{}", if shown.len() < line.len() { "..." } else { "" });
}

/// Writes each part of `line` that has a match, after the line's `number`.
pub(super) fn write_matches(line: &str, number: &dyn Display, pattern: &Regex, out: &mut String) {
    let mut from = 0;
    while let Some(found) = pattern.find_at(line, from) {
        let mut span = if line.len() <= 2 * WINDOW { 0..line.len() } else { line_around(line, found.start(), WINDOW) };
        // A match is shown to its end, unless it is huge itself.
        span.end = span.end.max(floor_boundary(line, found.end().min(found.start() + 2 * WINDOW)));
        let [before, after] = [span.start > 0, span.end < line.len()].map(|cut| if cut { "..." } else { "" });
        let _ = writeln!(out, "{number}:{before}{}{after}", &line[span.clone()]);
        if span.end == line.len() || span.end <= found.start() {
            break;
        }
        // Searching again inside a huge match would read the line once for every window.
        from = span.end.max(found.end());
    }
}
