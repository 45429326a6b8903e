//! Lines from all over a text, by which its kind is told in bounded time.

use super::codes::without_codes;
use super::gutter;
use crate::store::lines::{ceil_boundary, floor_boundary};

/// A sample has so many runs of neighbouring lines.
const RUNS: usize = 16;
const RUN_LINES: usize = 40;
const START_LINES: usize = 400;
const END_LINES: usize = 12;
const MAX_LINE_BYTES: usize = 400;

/// Each line is clipped, and is without colour codes, its own line number and its line end.
pub(super) struct Sample {
    /// The first lines.
    pub start: Vec<String>,
    /// Runs of lines at even distances. The blank ones are left out.
    pub spread: Vec<String>,
    /// The last lines.
    pub end: Vec<String>,
    pub has_gutter: bool,
    /// How many of `spread` had colour codes, or were drawn over after a carriage return.
    pub coloured: usize,
    pub redrawn: usize,
}

impl Sample {
    pub fn of(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let start: Vec<_> = text.lines().take(START_LINES).map(|line| without_codes(clipped(line))).collect();
        let has_gutter = gutter::is_present(start.iter().map(|line| &**line));
        let plain = |line: &str| {
            let line = without_codes(clipped(line));
            gutter::split(&line).filter(|_| has_gutter).map_or(&*line, |(_, rest)| rest).trim_end().to_owned()
        };
        let runs = runs(text);
        Self {
            start: start.iter().map(|line| plain(line)).collect(),
            spread: runs.iter().map(|line| plain(line)).filter(|line| !line.is_empty()).collect(),
            end: text.lines().rev().take(END_LINES).map(plain).collect(),
            has_gutter,
            coloured: runs.iter().filter(|line| clipped(line).contains('\x1b')).count(),
            redrawn: runs.iter().filter(|line| line.trim_end().contains('\r')).count(),
        }
    }

    /// The share of the spread lines, from 0 to 1, for which `test` holds.
    pub fn share(&self, test: impl Fn(&str) -> bool) -> f32 {
        self.spread.iter().filter(|line| test(line)).count() as f32 / self.spread.len().max(1) as f32
    }
}

fn clipped(line: &str) -> &str {
    &line[..floor_boundary(line, MAX_LINE_BYTES)]
}

/// Lines are taken in runs, since picking each by its place would favour long ones.
fn runs(text: &str) -> Vec<&str> {
    let (mut lines, mut from) = (Vec::new(), 0);
    for part in 0..RUNS {
        let place = ceil_boundary(text, text.len() / RUNS * part);
        if place > from {
            from = text[place..].find('\n').map_or(text.len(), |at| place + at + 1);
        }
        for line in text[from..].split_inclusive('\n').take(RUN_LINES) {
            from += line.len();
            lines.push(line.trim_end_matches(['\r', '\n']));
        }
    }
    lines
}
