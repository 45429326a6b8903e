//! The lines that a page's preview shows besides landmarks: those that were asked for, and reports of failures.

use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::{ASKED, FAILURE, Landmarks, indent};
use crate::preview::failure::Detector;
use crate::preview::pattern::pattern;
use crate::preview::ranking::{Ranking, Signature};
use crate::preview::spelling::Strength;
use crate::preview::{gutter, wanted};
use crate::store::lines::{Line, WHOLE_LINE, WINDOW, ceil_boundary, floor_boundary, line_around, line_breaks};

const MAX_FAILURES: usize = 500;
/// So many lines below a failure may tell where and why it happened.
const DETAIL_LINES: usize = 6;
/// A longer line is clipped around its match.
const SHOWN_BYTES: usize = 240;
/// In a text with a huge line, so many failures are looked for inside lines.
const FAILURES_IN_LINES: usize = 4;

pattern! {
    /// How a line of a test run or a compiler starts or ends. Code and prose that only speak of errors do not match.
    REPORT = r"(?xm-u) ^(?:\x20*[0-9]+(?:\t|(?u:→)|:\x20)|\x20*[0-9]+\|\x20)?(?:
            [\x20\t]*(?: FAILED\x20[\w(./] | FAIL[:\x20\t]+[\w./] | ---\x20FAIL | not\x20ok\x20[0-9] | npm\x20ERR!
                | error\[\w+\]: | Traceback\x20\(most | thread\x20'[\x20-~]*panicked )
            | (?:error|fatal|panic|ERROR|FATAL):\x20\w+\x20 | E\x20{3} | make[\[\]0-9]*:\x20\*\*\* | [\w.]+(?:Error|Exception):\x20
            | [!-~]+[:(][0-9]+(?:[:,][0-9]+)?\)?(?::|\x20-)\x20(?:fatal\x20)?error\b | test\x20[!-~]+\x20\.\.\.\x20FAILED )"
}

/// The index and the start of each line that reports a failure.
pub(super) fn reports(text: &str) -> Vec<(usize, usize)> {
    wanted::matches(text, &REPORT).take(MAX_FAILURES).collect()
}

pub(super) fn add(
    text: &str,
    reports: &[(usize, usize)],
    has_gutter: bool,
    detector: &Detector,
    outline: &mut Landmarks,
) {
    let (mut known, mut line_starts) = (FxHashSet::default(), FxHashMap::default());
    let mut add = |line: &Line, mark: usize, rank: usize| {
        if known.insert(line.span.start) {
            let find_start = || text[..line.span.start].rfind('\n').map_or(0, |at| at + 1);
            let line_start = *line_starts.entry(line.index).or_insert_with(find_start);
            let (column, shown) = around(text, line, line_start, mark, has_gutter);
            outline.add_owned((line.index, column), rank, shown);
        }
    };
    let mut asked = wanted::lines(text, text, detector);
    asked.sort_by_key(|wanted| wanted.rivals);
    asked.iter().for_each(|wanted| add(&wanted.line, wanted.mark, ASKED));

    let mut failures = Ranking::default();
    for &(index, start) in reports {
        let line = Line { span: line_around(text, start, WHOLE_LINE), index };
        let signature = Signature::of(&text[line.span.clone()], Strength::Certain);
        failures.add(line, signature);
    }
    for (line, _) in failures.ranked() {
        add(&line, line.span.start, FAILURE);
        details(text, &line, has_gutter).iter().for_each(|detail| add(detail, detail.span.start, FAILURE));
    }

    // A run's output may have lost its line ends on the way.
    if text.len() / (line_breaks(text) + 1) > 4 * WHOLE_LINE {
        for (failure, _) in detector.lines(&text[..floor_boundary(text, 1 << 20)]).into_iter().take(FAILURES_IN_LINES) {
            let (index, mark) =
                (line_breaks(&text[..failure.span.start]), failure.span.start.midpoint(failure.span.end));
            add(&Line { span: failure.span, index }, mark, FAILURE);
        }
    }
}

/// The indented lines below a failure. Of a traceback, the last of them and the message.
fn details(text: &str, failure: &Line, has_gutter: bool) -> Vec<Line> {
    let words = |line: &Line| gutter::strip(&text[line.span.clone()], has_gutter);
    let is_inside =
        |line: &Line| indent(words(line)) > indent(words(failure)) && words(line).contains(char::is_alphanumeric);
    if !words(failure).contains("Traceback") {
        return failure.below(text).take(DETAIL_LINES).take_while(is_inside).collect();
    }
    let frames = failure.below(text).take(200).take_while(is_inside).count();
    failure.below(text).take(frames + 1).skip(frames.saturating_sub(2)).collect()
}

/// The part of `line` around `mark`, and about where in its line that is.
fn around(text: &str, line: &Line, line_start: usize, mark: usize, has_gutter: bool) -> (usize, String) {
    let words = &text[line.span.clone()];
    let first = line.span.end - gutter::strip(words, has_gutter && line_start == line.span.start).len();
    let start = if mark > first + WINDOW { ceil_boundary(text, mark - SHOWN_BYTES / 2) } else { first };
    let end = floor_boundary(text, line.span.end.min(start + SHOWN_BYTES));
    let open = if start > first || line.span.start > line_start { "…" } else { "" };
    let close = if matches!(text[end..].chars().next(), None | Some('\n' | '\r')) { "" } else { "…" };
    (
        if open.is_empty() { 0 } else { mark - line_start },
        format!("{open}{}{close}", text[start..end].trim_end_matches('\r')),
    )
}
