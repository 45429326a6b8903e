//! Lines from all over a text, by which its kind is told in bounded time.

use std::borrow::Cow;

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
pub(super) struct Sample<'t> {
    /// The first lines.
    pub start: Vec<Cow<'t, str>>,
    /// Runs of lines at even distances. The blank ones are left out.
    pub spread: Vec<Cow<'t, str>>,
    /// The last lines.
    pub end: Vec<Cow<'t, str>>,
    pub has_gutter: bool,
    /// How many of `spread` had colour codes, or were drawn over after a carriage return.
    pub coloured: usize,
    pub redrawn: usize,
}

impl<'t> Sample<'t> {
    pub fn of(text: &'t str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let start: Vec<_> = text.lines().take(START_LINES).map(|line| without_codes(clipped(line))).collect();
        let has_gutter = gutter::is_present(start.iter().map(|line| &**line));
        let bare = |line: Cow<'t, str>| match line {
            Cow::Borrowed(line) => Cow::from(gutter::strip(line, has_gutter).trim_end()),
            Cow::Owned(line) => Cow::from(gutter::strip(&line, has_gutter).trim_end().to_owned()),
        };
        let plain = |line: &'t str| bare(without_codes(clipped(line)));
        let runs = runs(text);
        Self {
            start: start.into_iter().map(bare).collect(),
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

    /// Whether that share is at least `least`. It looks no further once the answer is certain.
    pub fn reaches(&self, least: f32, test: impl Fn(&str) -> bool) -> bool {
        let is_enough = |count: usize| count as f32 / self.spread.len().max(1) as f32 >= least;
        let (mut lines, mut count) = (self.spread.iter(), 0);
        while !is_enough(count) && is_enough(count + lines.len()) {
            count += usize::from(lines.next().is_some_and(|line| test(line)));
        }
        is_enough(count)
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
