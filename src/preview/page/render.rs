//! Shares an allowance between the page and the outline, and writes them.

use std::borrow::Cow;
use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::marks;
use super::outline::{ASKED, OutlineEntry, TOP};
use super::structure::Structure;
use crate::preview::codes::{has_codes, without_codes};
use crate::preview::failure::{Detector, SPLIT_BYTES};
use crate::preview::gutter;
use crate::preview::sample::Sample;
use crate::preview::source::{Preview, SourceText};
use crate::store::lines::{affordable, cost, floor_boundary, line_breaks, spans};
use crate::threads;

/// Set aside for the line between the page and the outline, without its title.
const MARKER_BYTES: usize = 52;
/// The page is sure of this part of the allowance, and of so many bytes if that is at most half.
const PAGE_PART: usize = 12;
const MIN_PAGE_BYTES: usize = 400;
/// The outline of a text that is read through takes about so many tokens, or a seventh of a larger allowance.
const OUTLINE_TOKENS: usize = 1650;
const ALLOWANCE_PER_OUTLINE_TOKEN: usize = 28;
/// From this rank on, an entry is worth less than more of the page once the outline has three quarters of its tokens.
const MINOR: usize = TOP + 4;
/// An outline takes at most this part of the text's own size, so that it adds little to reading all of it.
const TEXT_PART: usize = 4;
/// The page grows so many times into the bytes that the outline does not need.
const ROUNDS: usize = 6;

/// What is learnt of a text once. The default has no outline.
#[derive(Default)]
pub(in crate::preview) struct Page {
    entries: Vec<OutlineEntry>,
    /// The number that stands before each entry.
    numbers: Vec<usize>,
    /// The places of the entries, by rank.
    order: Vec<usize>,
    title: String,
    is_partial: bool,
    structure: Structure,
    /// Whether the text has its own line numbers, and they are not those of retrieval.
    has_other_numbers: bool,
}

/// The entries that follow a page.
#[derive(Default)]
struct PickedEntries {
    entries: FxHashSet<usize>,
    bytes: usize,
    is_partial: bool,
}

impl Page {
    pub fn of(text: &str, source: &SourceText, sample: &Sample, structure: Structure, detector: &Detector) -> Self {
        let plain: Cow<'_, str> = match has_codes(text) {
            true => text.split('\n').map(without_codes).fold(String::new(), |all, line| all + &line + "\n").into(),
            false => text.into(),
        };
        let landmarks = || structure.outline(&plain, sample.has_gutter);
        let ((mut outline, title), reports) =
            threads::join(plain.len() > SPLIT_BYTES, landmarks, || marks::reports(&plain));
        marks::add(&plain, &reports, sample.has_gutter, detector, &mut outline);
        let entries = outline.entries;

        let mut numbers: Vec<_> = entries.iter().map(|entry| source.number(entry.place.0)).collect();
        let mut order: Vec<_> = (0..entries.len()).collect();
        let mut has_other_numbers = false;
        if sample.has_gutter {
            order.sort_by_key(|&entry| entries[entry].place);
            let mut lines = spans(&plain).enumerate().peekable();
            order.retain(|&entry| {
                while lines.next_if(|(index, _)| *index < entries[entry].place.0).is_some() {}
                let own = lines.peek().and_then(|(_, span)| gutter::split(&plain[span.clone()]));
                own.inspect(|&(own, _)| has_other_numbers |= std::mem::replace(&mut numbers[entry], own) != own)
                    .is_some()
            });
        }
        order.sort_by_key(|&entry| (entries[entry].rank, entry));
        Self { entries, numbers, order, title, is_partial: outline.is_partial, structure, has_other_numbers }
    }

    pub fn preview(&self, original: &str, source: &SourceText, allowance: usize) -> Preview {
        let text = source.text(original);
        let as_it_was = |page: &str| if source.line_end == '\r' { page.replace('\n', "\r") } else { page.to_owned() };
        if text.len() <= allowance && cost(text) <= allowance {
            return Preview { text: as_it_was(text), rest: None };
        }
        let budget = allowance.saturating_sub(MARKER_BYTES + if self.order.is_empty() { 0 } else { self.title.len() });
        let max_outline = budget - (budget / PAGE_PART).max(MIN_PAGE_BYTES.min(budget / 2));
        let max_tokens = match self.structure.is_read_through() {
            true => OUTLINE_TOKENS.max(allowance / ALLOWANCE_PER_OUTLINE_TOKEN),
            false => usize::MAX,
        };
        let max_tokens = max_tokens.min((text.len() / TEXT_PART / 3).max(OUTLINE_TOKENS / 4));
        let page_for = |outline: usize| source.outside_blob(text, page_end(text, budget - outline, budget));
        let select = |end: usize, left: usize| self.select(&text[..end], max_outline, left, max_tokens);
        let mut end = page_for(max_outline);
        for _ in 0..ROUNDS {
            let further = page_for(select(end, max_outline).bytes);
            if further <= end {
                break;
            }
            end = further;
        }
        let selection = select(end, budget.saturating_sub(cost(&text[..end])));

        let (mut out, rest) = (as_it_was(&text[..end]), source.position(original, end));
        if !out.is_empty() && !out.ends_with('\n') {
            out.push('\n');
        }
        let (first, last) = (rest.line, source.last_number(text));
        let _ = match () {
            () if self.has_other_numbers || rest.offset > 0 && first == last => write!(out, "[... the rest is cut"),
            () if rest.offset > 0 => write!(out, "[... cut from within line {first} to line {last}"),
            () if first == last => write!(out, "[... line {first} is cut"),
            () => write!(out, "[... lines {first}-{last} are cut"),
        };
        if !selection.entries.is_empty() {
            let numbers = if self.has_other_numbers { ", by the text's own numbers" } else { "" };
            let _ = write!(out, ". {}{}{numbers}:", self.title, if selection.is_partial { ", in part" } else { "" });
        }
        out.push_str("]\n");
        self.write_entries(selection, &mut out);
        Preview { text: out, rest: Some(rest) }
    }

    /// The entries after `page` by rank, each with its owner. They share `max` bytes, of which `left` are free.
    fn select(&self, page: &str, max: usize, left: usize, max_tokens: usize) -> PickedEntries {
        let end = (line_breaks(page), page.len() - page.rfind('\n').map_or(0, |at| at + 1));
        let mut selection = PickedEntries { is_partial: self.is_partial, ..PickedEntries::default() };
        let (mut tokens, mut full_rank) = (0, None);
        for &entry in self.order.iter().filter(|&&entry| self.entries[entry].place >= end) {
            let rank = self.entries[entry].rank;
            if full_rank == Some(rank) {
                continue;
            }
            let chain = std::iter::successors(Some(entry), |&entry| self.entries[entry].owner);
            let new: Vec<_> = chain.take_while(|entry| !selection.entries.contains(entry)).collect();
            let text_cost: usize = new.iter().map(|&entry| cost(&self.entries[entry].text)).sum();
            let digits: usize = new.iter().map(|&entry| self.numbers[entry].max(1).ilog10() as usize + 1).sum();
            let bytes = selection.bytes + text_cost + digits + 4 * new.len();
            // What was asked for comes on top of the outline.
            let new_tokens: usize = new.iter().map(|&entry| estimated_tokens(&self.entries[entry].text)).sum();
            let more_tokens = if rank == ASKED { tokens } else { tokens + new_tokens };
            let fits = match rank {
                ASKED => bytes <= max * 2 / 3 || selection.entries.is_empty() && bytes <= max,
                _ if rank < TOP => bytes <= max * 3 / 4 && more_tokens <= max_tokens / 2,
                MINOR.. => bytes <= max && more_tokens <= max_tokens / 4 * 3,
                _ => bytes <= max && more_tokens <= max_tokens,
            };
            if fits && bytes <= left {
                (selection.bytes, tokens) = (bytes, more_tokens);
                selection.entries.extend(new);
            } else if rank < TOP {
                full_rank = Some(rank);
            } else {
                selection.is_partial = true;
                break;
            }
        }
        selection
    }

    fn write_entries(&self, selection: PickedEntries, out: &mut String) {
        let mut shown: Vec<_> = selection.entries.into_iter().collect();
        shown.sort_by_key(|&entry| (self.entries[entry].place, self.entries[entry].rank < TOP, entry));
        // A line that is shown whole needs no entry of its start.
        let is_start_of = |entry: &OutlineEntry, next: &OutlineEntry| {
            entry.place == next.place
                && next.text.trim_start().starts_with(entry.text.trim().trim_end_matches('…'))
                && next.rank < TOP
        };
        for (at, &entry) in shown.iter().enumerate() {
            if !shown.get(at + 1).is_some_and(|&next| is_start_of(&self.entries[entry], &self.entries[next])) {
                let _ = writeln!(out, "{}: {}", self.numbers[entry], self.entries[entry].text);
            }
        }
    }
}

/// Where a page of `bytes` ends: after a line, unless the next is the first or would not fit in all of `budget`.
fn page_end(text: &str, bytes: usize, budget: usize) -> usize {
    let end = floor_boundary(text, affordable(text, bytes));
    let Some(line_start) = text[..end].rfind('\n').map(|at| at + 1) else { return end };
    let next = &text.as_bytes()[line_start..text.len().min(line_start + budget + 1)];
    let is_huge = next.len() > budget && memchr::memchr(b'\n', next).is_none();
    if is_huge && line_start < end / 2 { end } else { line_start }
}

/// About one for each short word and for each run of marks, and four for the entry's number and line end.
fn estimated_tokens(entry: &str) -> usize {
    let is_joined = |a: &u8, b: &u8| match () {
        () if b.is_ascii_lowercase() => !a.is_ascii_digit(),
        () if b.is_ascii_uppercase() => !a.is_ascii_lowercase() && !a.is_ascii_digit(),
        () if b.is_ascii_digit() => a.is_ascii_digit(),
        () => !a.is_ascii_alphanumeric() && *b != b' ',
    };
    let bytes_per_token = |word: &[u8]| if word[word.len() - 1].is_ascii_lowercase() { 10 } else { 4 };
    4 + entry.as_bytes().chunk_by(is_joined).map(|word| word.len().div_ceil(bytes_per_token(word))).sum::<usize>()
}
