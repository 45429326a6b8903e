//! Picks the lines that might be shown, and says what each is worth. A sure failure is worth about 1.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use crate::preview::pattern::pattern;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::blocks::block;
use super::kinds::COMMON_LINES;
use super::steps::{ERROR_MARK, RUNNER_MARK, Steps};
use super::templates::{Groups, words};
use crate::preview::failure::Detector;
use crate::preview::spelling::{CANDIDATE, Strength, judge};
use crate::preview::wanted::{self, Wanted};
use crate::store::lines::{Line, WHOLE_LINE, WINDOW, floor_boundary, line_around, line_breaks};

/// What a line that was asked for is worth at least.
pub(super) const WANTED: f32 = 1000.0;
/// How many failures are scored in full, and how many of those get their blocks.
const MAX_FAILURES: usize = 1500;
const MAX_BLOCKS: usize = 200;
const MAX_RARE: usize = 300;
/// Up to so many rare lines are each a surprise. The more there are, the less each says.
const SURPRISES: f32 = 12.0;
/// How many lines before the end of a failed step are candidates for that alone.
const LAST_WORDS: usize = 60;

pattern! {
    /// Commands and source code name failures that did not happen.
    QUOTED_CODE = r#"(?x-u) ^\s*(?: \++\x20 | \$\x20 | \[command\] | \#\#\[group\] | \#\x20 | // | [0-9]+\x20+\|
        | (?:if|elif|echo|raise|except|throw|catch|return|def|fn|let|const|import|from|with|assert)\x20 )
        | \x20-W(?:no-)?error | \x20--[a-z-]*(?:fail|error)"#
}
pattern! {
    HARMLESS = r"(?i-u)\b(?:warn(?:ing)?|debug|info|note|notice|skip(?:ped|ping)?|xfail|ignored|ignoring)\b"
}
pattern! {
    NAME = r"(?-u)\w+(?:[-./\\@]{1,2}\w+)+"
}
pattern! {
    TALLY = r"(?i-u)\b[1-9][0-9]* (?:[a-z]+ )?(?:failed|failing|failures?|errors?)\b|\b(?:failures|errors|failed)[:=] ?[1-9]|\.\.\. ?failed"
}

pub(super) struct Candidate {
    pub line: Line,
    /// The place that stays in view if the line is clipped.
    pub mark: usize,
    pub worth: f32,
    pub template: Option<usize>,
    /// How many lines have its shape, if it is a failure, and else 0.
    pub failures: usize,
    /// Hashes of its words, its pairs of words, and its whole wording. Those that say less, pairs and words with a digit, are odd.
    pub words: Vec<u32>,
    /// The candidates that are worth a share of this one once it is shown.
    pub block: Vec<(usize, f32)>,
}

#[derive(Default)]
pub(super) struct Candidates {
    pub(super) all: Vec<Candidate>,
    places: FxHashMap<usize, usize>,
}

impl Candidates {
    /// `text` is `original` without its noise. `odd_numbers` are the lines that stand out by a number.
    pub fn of(
        original: &str,
        text: &str,
        groups: &Groups,
        steps: &Steps,
        odd_numbers: Vec<Line>,
        detector: &Detector,
    ) -> Self {
        let mut found = Self::default();
        for Wanted { line, mark, rivals } in wanted::lines(original, text, detector) {
            let is_failure = groups.shape_of(&text[line.span.clone()]).is_some_and(|shape| shape.strength.is_some());
            let rarity = if rivals == 0 { 8.0 } else { 2.0 / rivals as f32 };
            found.add(text, groups, line, Some(mark), WANTED * (1.0 + rarity + f32::from(is_failure)));
        }
        found.add_failures(text, groups, steps);
        found.add_blocks(text, groups);
        found.add_last_words(text, groups, steps);
        found.add_rare(text, groups, steps);
        for line in odd_numbers {
            let worth = if steps.failed.is_empty() { 0.8 } else { 0.1 } * steps.weight(&line);
            found.add(text, groups, line, None, worth);
        }
        found
    }

    /// A line that is there already gets the greater worth.
    fn add(&mut self, text: &str, groups: &Groups, mut line: Line, mark: Option<usize>, worth: f32) -> usize {
        let whole = &text[line.span.clone()];
        let shape = groups.shape_of(whole);
        let failures = shape.filter(|shape| shape.strength.is_some()).map_or(0, |shape| shape.count);
        let telling_word = || (failures > 0).then(|| CANDIDATE.find(whole))?.map(|word| word.start());
        let mark = mark.unwrap_or_else(|| line.span.start + telling_word().unwrap_or(0));
        if failures > 0 && !line.is_whole(text) || mark > line.span.start + WHOLE_LINE - WINDOW {
            line.span = line_around(text, mark, WINDOW);
        }
        line.span.end = line.span.end.min(floor_boundary(text, line.span.start + WHOLE_LINE));
        let place = *self.places.entry(line.span.start).or_insert(self.all.len());
        if place == self.all.len() {
            let hash = |word: &[u8]| {
                (FxBuildHasher.hash_one(word) as u32) << 1 | u32::from(word.iter().any(u8::is_ascii_digit))
            };
            let mut words: Vec<u32> = words(&text[line.span.clone()]).map(hash).collect();
            let pairs: Vec<u32> = words.windows(2).map(|pair| FxBuildHasher.hash_one(pair) as u32 | 1).collect();
            let sentence =
                words.iter().filter(|&word| word & 1 == 0).fold(0, |all, word| FxBuildHasher.hash_one((all, word)));
            words.extend(pairs.into_iter().chain([(sentence as u32) << 1]));
            words.sort_unstable();
            words.dedup();
            let template = shape.map(|shape| shape.template);
            self.all.push(Candidate { line, mark, worth, template, failures, words, block: Vec::new() });
        }
        self.all[place].worth = self.all[place].worth.max(worth);
        place
    }

    fn add_failures(&mut self, text: &str, groups: &Groups, steps: &Steps) {
        let shapes = groups.shapes.iter().filter(|shape| shape.strength.is_some());
        let lasts = shapes.clone().filter(|shape| shape.count > 1).map(|shape| (&shape.last, shape));
        let repeats = groups.repeats.iter().map(|(line, shape)| (line, &groups.shapes[*shape]));
        // Templates take turns, so that no kind of failure can crowd out another.
        let mut turns = vec![0_u32; groups.templates.len()];
        let mut failures = Vec::new();
        for (line, shape) in shapes.map(|shape| (&shape.first, shape)).chain(lasts).chain(repeats) {
            let worth = steps.weight(line) * if shape.strength == Some(Strength::Certain) { 1.0 } else { 0.7 };
            turns[shape.template] = turns[shape.template].saturating_add(1);
            // The first failure of a kind is often the cause of the others.
            let worth = if turns[shape.template] == 1 { worth } else { worth * 0.8 };
            failures.push((worth / (4.0 + turns[shape.template] as f32), worth, line));
        }
        failures.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, worth, line) in failures.into_iter().take(MAX_FAILURES) {
            let words = &text[line.span.clone()];
            let telling_word = CANDIDATE.find(words).map_or(0, |at| at.start());
            let worth = match () {
                () if words.starts_with(ERROR_MARK) => 1.5,
                () if QUOTED_CODE.is_match(words) => worth * 0.2,
                () if is_only_named(words) => worth * 0.1,
                () if TALLY.is_match(words) => steps.weight(line) * 1.2,
                () if HARMLESS.is_match(&words[..telling_word]) => worth * 0.6,
                () => worth,
            };
            self.add(text, groups, line.clone(), None, worth);
        }
    }

    fn add_blocks(&mut self, text: &str, groups: &Groups) {
        let mut turns: FxHashMap<Option<usize>, f32> = FxHashMap::default();
        let mut heads: Vec<usize> = (0..self.all.len()).collect();
        heads.sort_by(|&a, &b| self.all[b].worth.total_cmp(&self.all[a].worth));
        heads.retain(|&head| self.all[head].failures > 0 || self.all[head].worth >= 8.0 * WANTED);
        heads.sort_by_cached_key(|&head| {
            let turn = turns.entry(self.all[head].template).or_insert(4.0);
            *turn += 1.0;
            Reverse((self.all[head].worth / *turn).to_bits())
        });
        for head in heads.into_iter().take(MAX_BLOCKS) {
            let line = self.all[head].line.clone();
            // What follows the end of a step is the next step.
            if line.is_whole(text) && !text[line.span.clone()].starts_with(ERROR_MARK) {
                let template = |line: &Line| groups.shape_of(&text[line.span.clone()]).map(|shape| shape.template);
                let mut lines = block(text, &line, groups);
                // In a list of failures, each stands for itself.
                lines.retain(|(other, share)| *share >= 0.05 && template(other) != template(&line));
                let lines = lines.into_iter();
                self.all[head].block =
                    lines.map(|(line, share)| (self.add(text, groups, line, None, 0.0), share)).collect();
            }
        }
    }

    /// A step's command and its last lines often tell why it failed without a word for failure.
    fn add_last_words(&mut self, text: &str, groups: &Groups, steps: &Steps) {
        for command in steps.failed.iter().filter_map(|step| step.command.clone()) {
            self.add(text, groups, command, None, 0.45);
        }
        let has_failures = self.all.iter().any(|candidate| candidate.failures > 0);
        let end_of_text = (has_failures && steps.failed.is_empty())
            .then(|| Line { span: text.len()..text.len(), index: line_breaks(text) });
        for end in steps.failed.iter().map(|step| &step.end).chain(&end_of_text) {
            let is_output = |words: &str| words.contains(char::is_alphabetic) && !words.starts_with(RUNNER_MARK);
            let lines = end.above(text).take(4 * LAST_WORDS).filter(|line| is_output(&text[line.span.clone()]));
            for (distance, line) in lines.take(LAST_WORDS).enumerate() {
                let lines_like = groups.lines_like(&text[line.span.clone()]);
                // The tail shows the ordinary run of a log without numbers.
                if end_of_text.is_none() || lines_like < COMMON_LINES {
                    let commonness = (lines_like as f32 / 8.0).clamp(1.0, 3.0).sqrt();
                    let worth = steps.weight(&line) * 3.0 / (4.0 + distance as f32) / commonness;
                    self.add(text, groups, line, None, worth);
                }
            }
        }
    }

    /// A line is rare if its template is, or if few others of its template have a rare word.
    fn add_rare(&mut self, text: &str, groups: &Groups, steps: &Steps) {
        let mut rare = Vec::new();
        for shape in &groups.shapes {
            let template = &groups.templates[shape.template];
            let by_word = if shape.has_rare_word { template.rare_shapes } else { usize::MAX };
            let rivals = by_word.min(template.lines);
            if rivals <= 3 || rivals <= groups.lines / 100 {
                rare.push((1.0 / rivals as f32, &shape.first));
            }
        }
        // In prose and source code most lines are unlike the others, and the start says more than a scattering.
        let total: f32 = rare.iter().map(|(rarity, _)| rarity).sum();
        if total * 3.0 > groups.lines as f32 && steps.failed.is_empty() {
            return;
        }
        let surprise = (SURPRISES / total).clamp(0.06, 1.0);
        // Where a step is known to have failed, its failure comes before any surprise.
        let surprise = if steps.failed.is_empty() { surprise } else { surprise.min(0.3) };
        for (worth, line) in &mut rare {
            let length = (line.span.len() as f32 / 24.0).clamp(0.5, 1.0);
            *worth = worth.sqrt() * surprise * length * steps.weight(line);
        }
        rare.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (worth, line) in rare.into_iter().take(MAX_RARE) {
            self.add(text, groups, line.clone(), None, worth);
        }
    }
}

/// Whether the word for failure is only part of a path or a name, as in `src/errors.c` or `fail-fast`.
fn is_only_named(line: &str) -> bool {
    judge(line) == Some(Strength::Likely) && judge(&NAME.replace_all(line, "_")).is_none()
}
