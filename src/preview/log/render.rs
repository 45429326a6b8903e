//! Shares an allowance among the parts of a log's preview, and writes them.

use std::fmt::Write;

use super::choice::{Choice, choose};
use super::kinds::{self, Example};
use super::noise::Cleaned;
use super::numbers;
use super::steps::Steps;
use super::templates::Groups;
use super::worth::Candidates;
use crate::preview::failure::Detector;
use crate::preview::sample::Sample;
use crate::preview::source::SourceText;
use crate::store::lines::{WHOLE_LINE, affordable, affordable_end, ceil_boundary, cost, floor_boundary, line_breaks};

/// Set aside for the words that mark a gap.
const MARKER_BYTES: usize = 56;
/// The head and the tail together are sure of this part of the allowance.
const ENDS_PART: usize = 20;
/// Of a run's log, so many bytes go to its most telling lines before any is set aside for its common ones.
const FAILURE_BYTES: usize = 3000;
/// An example shows so many bytes after the words that tell its kind: the first of these for which all fit.
const EXAMPLE_WIDTHS: [usize; 4] = [160, 80, 32, 8];

/// What is learnt of a log once. The default shows the plain head and tail.
#[derive(Default)]
pub(in crate::preview) struct LogPreviewer {
    cleaned: Cleaned,
    candidates: Candidates,
    examples: Vec<Example>,
    /// Whether it is the log of a service, in which each kind of message matters, and not of one run that failed.
    is_service: bool,
    /// Whether the first example is of a failure.
    first_is_failure: bool,
    shows_times: bool,
    has_own_numbers: bool,
    /// A line that says what went, or nothing.
    note: String,
}

impl LogPreviewer {
    pub fn of(original: &str, sample: &Sample, has_times_or_levels: bool, detector: &Detector) -> Self {
        let cleaned = Cleaned::of(original, sample);
        let text = cleaned.text(original);
        let groups = Groups::of(text);
        let steps = Steps::of(text, &groups);
        let shows_times = !cleaned.has_runners_stamps || groups.shapes.iter().all(|shape| shape.strength.is_none());
        let is_service = !cleaned.has_runners_stamps && !steps.is_marked && has_times_or_levels;
        let examples = kinds::examples(text, &groups, &cleaned.stamps, is_service);
        let shape = examples.first().and_then(|first| groups.shape_of(&text[first.line.span.clone()]));
        let first_is_failure = shape.is_some_and(|shape| shape.strength.is_some());
        let common = examples.iter().filter(|example| !example.count.is_empty()).map(|example| &example.line);
        let odd_numbers = [numbers::outlying(&groups), numbers::bad_statuses(text, common)].concat();
        let candidates = Candidates::of(original, text, &groups, &steps, odd_numbers, detector);

        let mut gone = if shows_times { cleaned.stamps.left_out() } else { vec!["timestamps".to_owned()] };
        gone.extend_from_slice(&cleaned.left_out);
        let note = if gone.is_empty() { String::new() } else { format!("[without {}]\n", gone.join(", ")) };
        Self {
            cleaned,
            candidates,
            examples,
            is_service,
            first_is_failure,
            shows_times,
            has_own_numbers: sample.has_gutter,
            note,
        }
    }

    pub fn preview(&self, original: &str, source: &SourceText, allowance: usize) -> String {
        let text = self.cleaned.text(original);
        let note = Some(self.note.as_str()).filter(|note| cost(note) <= allowance / 2).unwrap_or_default();
        let (mut out, budget) = (note.to_owned(), allowance - cost(note));
        if text.len() <= budget && self.head_end(text, &Choice::default(), budget).0 == text.len() {
            self.write_lines(text, 0, &Choice::default(), &mut out);
            return out;
        }
        let budget = budget.saturating_sub(MARKER_BYTES);
        let middle = self.middle(text, (budget - budget / ENDS_PART).saturating_sub(MARKER_BYTES / 4));
        let left = budget.saturating_sub(middle.spent);
        let (head_end, spent) = self.head_end(text, &middle, left / 2);
        let tail_start = self.tail_start(text, &middle, head_end, source.line_breaks, left.saturating_sub(spent));

        let (head, tail) = (&text[..head_end], &text[tail_start..]);
        let tail_index = source.line_breaks - line_breaks(tail);
        let (first_cut, resumed) = (source.number(line_breaks(head)), source.number(tail_index));
        self.write_lines(head, 0, &middle, &mut out);
        if !out.is_empty() && !out.ends_with('\n') {
            out.push('\n');
        }
        let numbered = self.numbered(text, source, &middle, head_end..tail_start);
        let is_at_line = text[..tail_start].ends_with('\n');
        let _ = match () {
            () if !numbered.is_empty() && tail.is_empty() => {
                write!(out, "[... cut from line {first_cut}, except:]\n{numbered}")
            }
            () if !numbered.is_empty() => {
                writeln!(out, "[... cut from line {first_cut}, except:]\n{numbered}[... resumes at line {resumed}]")
            }
            () if resumed > first_cut + 1 => {
                writeln!(out, "[... lines {first_cut}-{} cut ...]", resumed - usize::from(is_at_line))
            }
            () => writeln!(out, "[... {} bytes cut ...]", tail_start - head_end),
        };
        if !is_at_line && !tail.is_empty() {
            out.push_str("...");
        }
        self.write_lines(tail, tail_index, &middle, &mut out);
        out
    }

    /// The lines from all over the log: the most telling, and then examples of its kinds of message.
    fn middle(&self, text: &str, budget: usize) -> Choice {
        let time_cost = |line: usize| self.time_cost(line);
        let needed = |width: usize| -> usize {
            self.examples.iter().map(|example| Choice::price(text, example, width, &time_cost)).sum()
        };
        let reserved = match self.examples.first() {
            _ if self.is_service => needed(EXAMPLE_WIDTHS[2]).min(budget * 3 / 5),
            Some(first) if self.first_is_failure => {
                Choice::price(text, first, EXAMPLE_WIDTHS[1], &time_cost).min(budget / 8)
            }
            _ => needed(EXAMPLE_WIDTHS[1]).min(budget.saturating_sub(FAILURE_BYTES) / 12),
        };
        let mut choice = choose(text, &self.candidates, budget - reserved, &time_cost);
        let left = (budget - choice.spent).min(if self.is_service { budget } else { budget / 4 });
        let narrowest = EXAMPLE_WIDTHS[if self.is_service { 3 } else { 1 }];
        let width = EXAMPLE_WIDTHS.into_iter().find(|&width| needed(width) <= left).unwrap_or(0).max(narrowest);
        let max = choice.spent + left;
        self.examples.iter().for_each(|example| choice.add_example(text, example, width, max, &time_cost));
        choice
    }

    fn time(&self, line: usize) -> &str {
        if self.shows_times { self.cleaned.stamps.short(line) } else { "" }
    }

    fn time_cost(&self, line: usize) -> usize {
        Some(self.time(line).len()).filter(|&length| length > 0).map_or(0, |length| length + 1)
    }

    fn write_time(&self, line: usize, out: &mut String) {
        out.extend(Some([self.time(line), " "]).filter(|[time, _]| !time.is_empty()).into_iter().flatten());
    }

    /// Writes neighbouring lines, of which the first has the index `first`.
    fn write_lines(&self, lines: &str, first: usize, middle: &Choice, out: &mut String) {
        for (index, line) in (first..).zip(lines.split_inclusive('\n')) {
            self.write_time(index, out);
            out.push_str(line);
            out.extend(middle.counts.get(&index).filter(|_| line.ends_with('\n')).map(String::as_str));
        }
    }

    /// A line that follows the one before it needs no number, unless it is one that a reader would look up.
    fn numbered(&self, text: &str, source: &SourceText, middle: &Choice, within: std::ops::Range<usize>) -> String {
        let (mut out, mut next) = (String::new(), None);
        for (_, shown) in middle.lines.range(within) {
            let (span, number) = (shown.line.span.clone(), source.number(shown.line.index));
            let [open, close] = [text[..span.start].chars().next_back(), text[span.end..].chars().next()]
                .map(|beside| if matches!(beside, None | Some('\n' | '\r')) { "" } else { "..." });
            if (shown.is_marked || next != Some(number)) && !(self.has_own_numbers && open.is_empty()) {
                let _ = write!(out, "{number}: ");
            }
            self.write_time(shown.line.index, &mut out);
            let _ = writeln!(out, "{open}{}{close}", &text[span]);
            out.extend(middle.counts.get(&shown.line.index).map(String::as_str));
            next = (!middle.counts.contains_key(&shown.line.index)).then_some(number + 1);
        }
        out
    }

    /// What a whole line adds to the head or the tail. A part that `middle` has chosen is paid for already.
    fn price(&self, line: &str, start: usize, index: usize, middle: &Choice) -> usize {
        let paid = middle.lines.range(start..start + line.len()).map(|(_, shown)| shown.line.span.len());
        let paid: usize = paid.sum();
        cost(line) - paid + if paid == 0 { self.time_cost(index) } else { 0 }
    }

    /// Where a head of `budget` bytes ends, and what it takes. It ends within a line only if that line is huge.
    fn head_end(&self, text: &str, middle: &Choice, budget: usize) -> (usize, usize) {
        let (mut end, mut spent) = (0, 0);
        for (index, line) in text.split_inclusive('\n').enumerate() {
            let is_huge = line.len() > budget.max(WHOLE_LINE);
            let price = if is_huge { usize::MAX } else { self.price(line, end, index, middle) };
            if is_huge && spent < budget / 2 {
                let part = end + floor_boundary(line, affordable(line, budget - spent));
                let chosen = middle.lines.range(end..part).next_back().filter(|(_, shown)| shown.line.span.end > part);
                return (chosen.map_or(part, |(&start, _)| start), budget);
            } else if price > budget - spent {
                break;
            }
            (end, spent) = (end + line.len(), spent + price);
        }
        (end, spent)
    }

    /// The same for a tail that starts at `from` or later. The text's last line has the index `last`.
    fn tail_start(&self, text: &str, middle: &Choice, from: usize, last: usize, budget: usize) -> usize {
        let (mut start, mut spent) = (text.len(), 0);
        let indexes = (0..last + usize::from(!text.ends_with('\n'))).rev();
        for (index, line) in indexes.zip(text[from..].split_inclusive('\n').rev()) {
            let is_huge = line.len() > budget.max(WHOLE_LINE);
            let price = if is_huge { usize::MAX } else { self.price(line, start - line.len(), index, middle) };
            if is_huge && spent < budget / 2 {
                let part = ceil_boundary(text, start - affordable_end(line, budget - spent));
                return middle.lines.range(..part).next_back().map_or(part, |(_, shown)| shown.line.span.end.max(part));
            } else if price > budget - spent {
                break;
            }
            (start, spent) = (start - line.len(), spent + price);
        }
        start
    }
}
