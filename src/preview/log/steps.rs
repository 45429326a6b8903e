//! Where in a log the work failed. What leads up to that place tells why, and what follows is clean-up.

use crate::preview::pattern::pattern;

use super::templates::Groups;
use crate::store::lines::Line;

/// How a CI runner marks its own lines, an error, and the start of a step.
pub(super) const RUNNER_MARK: &str = "##[";
pub(super) const ERROR_MARK: &str = "##[error]";
const STEP_MARK: &str = "##[group]Run ";
const GROUP_END_MARK: &str = "##[endgroup]";
/// A job that goes on after failures has several ends, of which the first ones count.
const MAX_ENDS: usize = 6;
/// At so many lines from the end, half of the favour for being near it is gone.
const NEAR_LINES: f32 = 120.0;

pattern! {
    EXIT = r"(?i-u)exit(?:ed|ing)?(?: with)?(?: code| status)?:? '?-?[1-9]|\b(?:job|build) fail(?:ed|ure)\b"
}

pub(super) struct FailedStep {
    /// The line with its command, if the log marks steps.
    pub command: Option<Line>,
    /// Where the runner's echo of the command and its settings ends.
    output_start: usize,
    pub end: Line,
}

/// The steps that failed, in order.
pub(super) struct Steps {
    pub failed: Vec<FailedStep>,
    /// Whether a runner marked them. Else the end is a guess.
    pub is_marked: bool,
}

impl Steps {
    pub fn of(text: &str, groups: &Groups) -> Self {
        let failures = groups.shapes.iter().filter(|shape| shape.strength.is_some());
        let mut lines: Vec<&Line> = failures.flat_map(|shape| [&shape.first, &shape.last]).collect();
        lines.sort_unstable_by_key(|line| line.span.start);
        lines.dedup();
        let words = |line: &Line| &text[line.span.clone()];
        let marked = || lines.iter().copied().filter(|line| words(line).starts_with(ERROR_MARK));
        let mut ends: Vec<_> = marked().filter(|line| EXIT.is_match(words(line))).take(MAX_ENDS).collect();
        ends.extend(marked().next_back());
        ends.dedup();
        let is_marked = !ends.is_empty();
        if !is_marked {
            let last_tenth = lines.iter().rev().take_while(|line| line.span.end >= text.len() - text.len() / 10);
            ends.extend(last_tenth.copied().find(|line| EXIT.is_match(words(line))));
        }
        let step = |end: &Line| {
            let before = &text.as_bytes()[..end.span.start];
            let start = memchr::memmem::rfind(before, STEP_MARK.as_bytes());
            let command = start.map(|start| end.back_at(text, start));
            let echo_end = |start| Some(start + memchr::memmem::find(&before[start..], GROUP_END_MARK.as_bytes())? + 1);
            FailedStep { command, output_start: start.and_then(echo_end).unwrap_or(0), end: end.clone() }
        };
        Self { failed: ends.into_iter().map(step).collect(), is_marked }
    }

    /// How much of its worth a line keeps for its place, from 0 to 1.
    pub fn weight(&self, line: &Line) -> f32 {
        let Some(step) = self.failed.iter().find(|step| line.index <= step.end.index) else {
            return if self.is_marked { 0.1 } else { 1.0 };
        };
        let nearness = NEAR_LINES / (NEAR_LINES + (step.end.index - line.index) as f32);
        if line.span.start < step.output_start { 0.25 } else { 0.6 + 0.4 * nearness }
    }
}
