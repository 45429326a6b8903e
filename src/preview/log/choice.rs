//! Fills a budget of bytes with the lines that are worth the most for each token.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::{FxHashMap, FxHashSet};

use super::kinds::Example;
use super::worth::{Candidate, Candidates, WANTED};
use crate::store::lines::{Line, WHOLE_LINE, affordable, ceil_boundary, cost, floor_boundary};

/// A line is clipped to a twelfth of the budget, but no shorter than this, until all others have their place.
const CLIPPED_BYTES: usize = 220;
/// With fewer bytes than this, a part of a line says nothing.
const NARROWEST_BYTES: usize = 32;
/// Set aside for a line's number, its marks of clipping and its end.
const LINE_BYTES: usize = 9;
/// Set aside for the count of a failure that is repeated.
const COUNT_BYTES: usize = 18;
/// A failure is counted from so many times on.
const OFTEN: usize = 3;
/// Below this, a line is worth less than more of the head and the tail.
const MIN_GAIN: f32 = 0.02;

pub(super) struct ShownLine {
    pub line: Line,
    /// Whether it is a failure or was asked for.
    pub is_marked: bool,
}

#[derive(Default)]
pub(super) struct Choice {
    /// By where they start.
    pub lines: BTreeMap<usize, ShownLine>,
    /// By the index of a line, the line that counts those like it.
    pub counts: FxHashMap<usize, String>,
    pub spent: usize,
}

/// What has been shown, and so is no news any more.
#[derive(Default)]
struct Seen {
    words: FxHashSet<u32>,
    templates: FxHashMap<usize, f32>,
}

impl Seen {
    fn gain(&self, candidate: &Candidate, worth: f32, width: usize) -> f32 {
        if worth >= WANTED {
            return worth;
        }
        let weight = |word: &u32| if word & 1 == 1 { 0.5 } else { 1.0 };
        let all: f32 = candidate.words.iter().map(weight).sum();
        let new: f32 = candidate.words.iter().filter(|word| !self.words.contains(word)).map(weight).sum();
        let turn = candidate.template.and_then(|template| self.templates.get(&template)).copied().unwrap_or(0.0);
        // A very short line is cheap, but says as little.
        let size = (candidate.line.span.len().min(width).max(80) + 80) as f32 / 160.0;
        // A new kind of failure is news even in familiar words.
        let least = if candidate.failures > 0 && turn == 0.0 { 0.3 } else { 0.0 };
        if new == 0.0 { 0.0 } else { worth * ((new / all).max(least) / size / (1.0 + turn / 4.0)).sqrt() }
    }
}

/// `time_cost` gives the bytes that the time adds to the line with an index.
pub(super) fn choose(text: &str, candidates: &Candidates, budget: usize, time_cost: &dyn Fn(usize) -> usize) -> Choice {
    let all = &candidates.all;
    let width = (budget / 12).clamp(CLIPPED_BYTES, WHOLE_LINE);
    let (mut choice, mut seen, mut order) = (Choice::default(), Seen::default(), Vec::new());
    let mut worths: Vec<f32> = all.iter().map(|candidate| candidate.worth).collect();
    let mut is_taken = vec![false; all.len()];
    // The bits of a positive number sort as the number does.
    let entry = |gain: f32, place: usize| (gain.to_bits(), Reverse(all[place].line.span.start), place);
    let mut queue: BinaryHeap<_> =
        (0..all.len()).map(|place| entry(seen.gain(&all[place], worths[place], width), place)).collect();

    while let Some((promised, _, place)) = queue.pop() {
        let (candidate, left) = (&all[place], budget.saturating_sub(choice.spent));
        if f32::from_bits(promised) < MIN_GAIN || left < NARROWEST_BYTES / 2 {
            break;
        }
        // A text that was asked for may be in many lines, which must leave some bytes for failures.
        if worths[place] >= WANTED && choice.spent > budget * 2 / 3 {
            worths[place] = if candidate.failures > 0 { 1.0 } else { 0.3 };
        }
        // Gains only fall, so one that is still as promised is the best.
        let gain = seen.gain(candidate, worths[place], width);
        if is_taken[place] || gain.to_bits() < promised {
            queue.extend((!is_taken[place]).then(|| entry(gain, place)));
            continue;
        }
        let is_first = candidate.template.is_none_or(|template| !seen.templates.contains_key(&template));
        let count =
            Some(candidate.failures).filter(|&count| is_first && count >= OFTEN && candidate.line.is_whole(text));
        let overhead = LINE_BYTES + time_cost(candidate.line.index) + count.map_or(0, |_| COUNT_BYTES);
        let width = if order.is_empty() { width.min(left.saturating_sub(overhead + 6)) } else { width };
        let line = clipped(text, candidate, width.max(NARROWEST_BYTES));
        let price = cost(&text[line.span.clone()]) + overhead;
        is_taken[place] = true;
        if price > left || choice.overlaps(&line) {
            continue;
        }
        choice.spent += price;
        order.push((line.span.start, candidate));
        let is_marked = candidate.failures > 0 || candidate.worth >= WANTED;
        choice.counts.extend(count.map(|count| (line.index, format!("[1 of {count} alike]\n"))));
        choice.lines.insert(line.span.start, ShownLine { line, is_marked });
        // The more that a failure told, the more its block is worth.
        let told = candidate.worth.min(1.3) * (gain / worths[place]).clamp(0.5, 1.0);
        for &(member, share) in &candidate.block {
            worths[member] = worths[member].max(told * share);
            queue.push(entry(seen.gain(&all[member], worths[member], width), member));
        }
        seen.words.extend(&candidate.words);
        if let Some(template) = candidate.template {
            *seen.templates.entry(template).or_default() += 1.0;
        }
    }
    order.into_iter().for_each(|(start, candidate)| choice.widen(text, start, &candidate.line, budget));
    choice
}

impl Choice {
    /// What `example` takes with `width` bytes after the words that tell its kind.
    pub fn price(text: &str, example: &Example, width: usize, time_cost: &dyn Fn(usize) -> usize) -> usize {
        let line = start_of(text, example, width);
        cost(&text[line.span]) + LINE_BYTES + time_cost(line.index) + cost(&example.count)
    }

    /// Adds `example` with its count, unless that would spend more than `max`.
    pub fn add_example(
        &mut self,
        text: &str,
        example: &Example,
        width: usize,
        max: usize,
        time_cost: &dyn Fn(usize) -> usize,
    ) {
        let (line, is_shown) = (start_of(text, example, width), self.overlaps(&example.line));
        let price = if is_shown { cost(&example.count) } else { Self::price(text, example, width, time_cost) };
        if self.spent + price > max {
            return;
        }
        self.spent += price;
        self.counts.extend((!example.count.is_empty()).then(|| (line.index, example.count.clone())));
        self.lines.extend((!is_shown).then_some((line.span.start, ShownLine { line, is_marked: false })));
    }

    fn overlaps(&self, line: &Line) -> bool {
        self.lines.range(..line.span.end).next_back().is_some_and(|(_, shown)| shown.line.span.end > line.span.start)
    }

    /// Shows the `whole` of the clipped line at `start`, if the budget allows.
    fn widen(&mut self, text: &str, start: usize, whole: &Line, budget: usize) {
        let Some(mut shown) = self.lines.remove(&start) else { return };
        let more = cost(&text[whole.span.clone()]).saturating_sub(cost(&text[shown.line.span.clone()]));
        if self.spent + more <= budget && !self.overlaps(whole) {
            (self.spent, shown.line) = (self.spent + more, whole.clone());
        }
        self.lines.insert(shown.line.span.start, shown);
    }
}

/// The part of a line that fits in `width`: its start, unless that would hide its mark.
fn clipped(text: &str, candidate: &Candidate, width: usize) -> Line {
    let Line { span, index } = candidate.line.clone();
    let is_mark_far = span.len() > width && candidate.mark > span.start + width * 3 / 4;
    let start = if is_mark_far { (candidate.mark - width / 2).min(span.end - width) } else { span.start };
    let start = ceil_boundary(text, start);
    Line { span: start..floor_boundary(text, start + affordable(&text[start..span.end], width)), index }
}

fn start_of(text: &str, example: &Example, width: usize) -> Line {
    let Line { span, index } = example.line.clone();
    let end = floor_boundary(text, span.end.min(span.start + example.told_by.min(CLIPPED_BYTES) + width));
    Line { span: span.start..end, index }
}
