//! The kinds of message in a log: a real line for each, and for the common ones a count that shows what varies.

use std::cmp::Reverse;

use memchr::memmem::Finder;
use rustc_hash::{FxHashMap, FxHashSet};

use super::stamps::Stamps;
use super::templates::Groups;
use crate::store::lines::{Line, spans};

/// A template is common if it has so many lines, and a fiftieth of all.
pub(super) const COMMON_LINES: usize = 10;
const MAX_COMMON: usize = 8;
const MAX_KINDS: usize = 1000;
/// A kind of message is told by so many of its first words.
const KIND_WORDS: usize = 4;
const PATTERN_BYTES: usize = 100;
const PATTERN_FIELDS: usize = 24;
/// So many lines of a template are compared to find what varies.
const COMPARED_LINES: usize = 400;
const ANY: &str = "<*>";

/// The first line of one kind.
pub(super) struct Example {
    pub line: Line,
    /// Where the words end that tell its kind, from the start of the line.
    pub told_by: usize,
    /// The line that counts a common kind, or nothing.
    pub count: String,
}

/// The common kinds first, led by failures and then by the commonest. If `wants_all`, every other kind follows, with templates taking turns.
pub(super) fn examples(text: &str, groups: &Groups, stamps: &Stamps, wants_all: bool) -> Vec<Example> {
    let example =
        |line: &Line, count| Example { line: line.clone(), told_by: kind_of(&text[line.span.clone()]).1, count };
    let mut examples: Vec<_> = counted(text, groups).into_iter().map(|(line, count)| example(line, count)).collect();
    let mut known: FxHashSet<_> = examples.iter().map(|known| kind_of(&text[known.line.span.clone()]).0).collect();
    let has_stamps = groups.shapes.iter().any(|shape| !stamps.short(shape.first.index).is_empty());
    let (mut turns, mut others) = (FxHashMap::<usize, usize>::default(), Vec::new());
    for shape in groups.shapes.iter().take_while(|_| wants_all) {
        let (line, words) = (&shape.first, &text[shape.first.span.clone()]);
        // Any other line goes on with the message above it.
        let is_message =
            if has_stamps { !stamps.short(line.index).is_empty() } else { !words.starts_with([' ', '\t']) };
        let is_start = line.span.start == 0 || text[..line.span.start].ends_with('\n');
        if is_message && is_start && others.len() < MAX_KINDS && known.insert(kind_of(words).0) {
            let turn = turns.entry(shape.template).or_default();
            *turn += 1;
            others.push((*turn, example(line, String::new())));
        }
    }
    others.sort_by_key(|(turn, _)| *turn);
    examples.extend(others.into_iter().map(|(_, example)| example));
    examples
}

/// The first words of a message that hold no digit, and where they end.
fn kind_of(line: &str) -> ([&str; KIND_WORDS], usize) {
    let words = line.split(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '-'));
    let words =
        words.filter(|word| word.len() > 1 && word.chars().all(|letter| letter.is_alphabetic() || letter == '_'));
    let (mut kind, mut end) = ([""; KIND_WORDS], 0);
    for (slot, word) in kind.iter_mut().zip(words) {
        (*slot, end) = (word, word.as_ptr().addr() - line.as_ptr().addr() + word.len());
    }
    (kind, end)
}

/// The first line of each common template, and the words that count the lines like it.
fn counted<'g>(text: &str, groups: &'g Groups) -> Vec<(&'g Line, String)> {
    let min = COMMON_LINES.max(groups.lines / 50);
    let mut common: Vec<_> = groups.templates.iter().enumerate().collect();
    common.retain(|(_, template)| template.lines >= min && groups.shapes[template.first_shape].first.is_whole(text));
    common
        .sort_by_key(|(_, template)| (groups.shapes[template.first_shape].strength.is_none(), Reverse(template.lines)));
    let mut patterns: Vec<(&Line, String)> = Vec::new();
    for (place, template) in common.into_iter().take(MAX_COMMON) {
        let shapes = groups.shapes[template.first_shape..].iter().filter(|shape| shape.template == place);
        let pattern = pattern_of(shapes.take(COMPARED_LINES).map(|shape| &text[shape.first.span.clone()]));
        if pattern.contains(char::is_alphabetic) && patterns.iter().all(|(_, known)| *known != pattern) {
            patterns.push((&groups.shapes[template.first_shape].first, pattern));
        }
    }

    // Templates only roughly agree, so the lines that have each pattern are counted anew.
    let matchers: Vec<_> = patterns.iter().map(|(_, pattern)| Wildcards::of(pattern)).collect();
    let mut counts = vec![0_usize; matchers.len()];
    for span in spans(text).take_while(|_| !matchers.is_empty()) {
        let line = text[span].trim_ascii().as_bytes();
        counts.iter_mut().zip(&matchers).for_each(|(count, matcher)| *count += usize::from(matcher.matches(line)));
    }
    let counted = patterns.iter().zip(counts).filter(|(_, count)| *count >= COMMON_LINES);
    counted.map(|((line, pattern), count)| (*line, format!("[{count} lines like: {pattern}]\n"))).collect()
}

/// The first of `lines`, with a wildcard for each number and for each field in which another differs.
fn pattern_of<'t>(mut lines: impl Iterator<Item = &'t str>) -> String {
    let fields_of = |line: &'t str| line.split_ascii_whitespace().take(PATTERN_FIELDS);
    let first = lines.next().unwrap_or_default().trim_ascii();
    let mut fields: Vec<_> = fields_of(first).map(without_numbers).collect();
    let mut is_open = first.split_ascii_whitespace().nth(PATTERN_FIELDS).is_some();
    for line in lines {
        let count = fields_of(line).count();
        is_open |= count != fields.len();
        fields.truncate(count);
        for (field, other) in fields.iter_mut().zip(fields_of(line)) {
            if *field != ANY && *field != other && *field != without_numbers(other) {
                *field = ANY.into();
            }
        }
    }
    let (mut pattern, mut end) = (String::new(), 0);
    for (field, spelled) in fields.iter().zip(first.split_ascii_whitespace()) {
        let start = spelled.as_ptr().addr() - first.as_ptr().addr();
        if pattern.len() + field.len() > PATTERN_BYTES {
            is_open = true;
            break;
        }
        match field.strip_prefix(ANY).filter(|_| pattern.ends_with(ANY)) {
            Some(rest) => pattern.push_str(rest),
            // Padding varies with the width of a number.
            None if start - end > 1 && field.starts_with(ANY) => pattern.extend([" ", field]),
            None if start - end > 1 && pattern.ends_with(ANY) => pattern.extend([" ", field]),
            None => pattern.extend([&first[end..start], field]),
        }
        end = start + spelled.len();
    }
    if is_open && !pattern.ends_with(ANY) { pattern + ANY } else { pattern }
}

/// `field` with a wildcard for each number, for what is joined to its end, and for the marks between two numbers.
fn without_numbers(field: &str) -> String {
    let (mut out, mut rest) = (String::new(), field);
    while let Some(at) = rest.find(|letter: char| letter.is_ascii_digit()) {
        if out.is_empty() || rest[..at].contains(char::is_alphabetic) {
            out.extend([&rest[..at], ANY]);
        }
        rest = rest[at..].trim_start_matches(|letter: char| letter.is_ascii_alphanumeric());
    }
    out + rest
}

/// Tests whole lines against a pattern with wildcards.
struct Wildcards<'p> {
    start: &'p [u8],
    middle: Vec<Finder<'p>>,
    /// `None` if there is no wildcard.
    end: Option<&'p [u8]>,
}

impl<'p> Wildcards<'p> {
    fn of(pattern: &'p str) -> Self {
        let mut parts: Vec<_> = pattern.split(ANY).map(str::as_bytes).collect();
        let (start, end) = (parts.remove(0), parts.pop());
        Self { start, middle: parts.into_iter().map(Finder::new).collect(), end }
    }

    fn matches(&self, line: &[u8]) -> bool {
        let Some(end) = self.end else { return line == self.start };
        let inner = line.strip_prefix(self.start).and_then(|rest| rest.strip_suffix(end));
        let after = |rest: &'_ [u8], part: &Finder<'_>| part.find(rest).map(|at| at + part.needle().len());
        inner.is_some_and(|inner| {
            self.middle.iter().try_fold(0, |from, part| Some(from + after(&inner[from..], part)?)).is_some()
        })
    }
}
