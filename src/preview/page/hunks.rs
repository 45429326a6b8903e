//! Follows the hunks of a diff, and finds those that are unlike a change that repeats through it.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::outline::{Landmarks, ODD_CHANGE, TextLine, clipped};

/// A change repeats if so many hunks make it.
const MIN_REPEATS: usize = 5;
/// A hunk with more changed lines than this is like no other.
const MAX_CHANGED_LINES: usize = 24;
const SHOWN_LINES: usize = 8;
const MAX_LINE_BYTES: usize = 200;
/// After so many distinct changes, no one change can be said to run through the diff.
const MAX_CHANGES: usize = 2000;

/// The hunks that make one change.
#[derive(Default)]
struct LikeHunks<'t> {
    hunks: usize,
    /// The first changed lines of each, until the change repeats.
    lines: Vec<TextLine<'t>>,
}

#[derive(Default)]
pub(super) struct Hunks<'t> {
    /// The lines of the old and the new file that the open hunk still has.
    left: (usize, usize),
    /// How many marks start each of its lines: one, or in a merge one for each parent.
    columns: usize,
    changed: Vec<TextLine<'t>>,
    changes: FxHashMap<u64, LikeHunks<'t>>,
    /// The hashes of the removed and of the added words.
    words: [Vec<u64>; 2],
}

impl<'t> Hunks<'t> {
    /// If the next line belongs to a hunk: `+` or `-` for a change, and otherwise a space.
    pub fn take(&mut self, line: TextLine<'t>) -> Option<u8> {
        let bytes = line.text.as_bytes();
        if bytes.starts_with(b"@@") {
            self.close();
            self.columns = bytes.iter().take_while(|&&byte| byte == b'@').count() - 1;
            let length = |sign: char| {
                let range = line.text.split(' ').find_map(|field| field.strip_prefix(sign))?;
                range.split_once(',').map_or(Some(1), |(_, length)| length.parse().ok())
            };
            self.left = length('-').zip(length('+')).filter(|_| self.columns == 1).unwrap_or((usize::MAX, usize::MAX));
            return Some(b' ');
        }
        if self.left == (0, 0) || !matches!(bytes.first(), None | Some(b'+' | b'-' | b' ' | b'\\')) {
            self.close();
            return None;
        }
        let mark = bytes.iter().take(self.columns).copied().find(|&mark| mark != b' ').unwrap_or(b' ');
        let (old, new) = (usize::from(matches!(mark, b' ' | b'-')), usize::from(matches!(mark, b' ' | b'+')));
        self.left = (self.left.0.saturating_sub(old), self.left.1.saturating_sub(new));
        if old != new && self.changed.len() <= MAX_CHANGED_LINES {
            self.changed.push(line);
        }
        Some(if old == new { b' ' } else { mark })
    }

    /// Whether a hunk has said that more of its lines follow.
    pub fn is_open(&self) -> bool {
        self.columns == 1 && self.left != (0, 0) && self.left.0 < usize::MAX / 2
    }

    fn close(&mut self) {
        self.left = (0, 0);
        if !self.changed.is_empty() && self.changes.len() < MAX_CHANGES {
            let key = self.key();
            let change = self.changes.entry(key).or_default();
            change.hunks += 1;
            if change.hunks < MIN_REPEATS {
                change.lines.extend(self.changed.iter().take(SHOWN_LINES));
            }
        }
        self.changed.clear();
    }

    /// Stands for the words that the hunk takes away and those that it brings, whatever else is in its lines.
    fn key(&mut self) -> u64 {
        if self.changed.len() > MAX_CHANGED_LINES {
            return FxBuildHasher.hash_one(self.changed[0].index);
        }
        self.words.iter_mut().for_each(Vec::clear);
        for line in &self.changed {
            let (mark, text) = line.text.as_bytes().split_at(1);
            let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
            let words = text.chunk_by(|a, b| is_word(a) && is_word(b)).filter(|word| !word[0].is_ascii_whitespace());
            self.words[usize::from(mark == b"+")].extend(words.map(|word| FxBuildHasher.hash_one(word)));
        }
        self.words.iter_mut().for_each(|words| words.sort_unstable());
        let [removed, added] = &self.words;
        let only = |these: &[u64], others: &[u64]| {
            let count = |word: u64| {
                others.partition_point(|&other| other <= word) - others.partition_point(|&other| other < word)
            };
            let more = these.chunk_by(|a, b| a == b).filter(|same| same.len() > count(same[0]));
            more.fold(0_u64, |all, same| all.wrapping_add(same[0]))
        };
        FxBuildHasher.hash_one((only(removed, added), only(added, removed)))
    }

    /// If most hunks repeat a change, adds the changed lines of the others.
    pub fn add_odd_ones(mut self, outline: &mut Landmarks) {
        self.close();
        let (repeated, odd): (Vec<_>, Vec<_>) = self.changes.values().partition(|change| change.hunks >= MIN_REPEATS);
        let hunks = |changes: &[&LikeHunks<'_>]| changes.iter().map(|change| change.hunks).sum::<usize>();
        if hunks(&repeated) > hunks(&odd) && self.changes.len() < MAX_CHANGES {
            let mut odd = odd;
            odd.sort_by_key(|change| (change.hunks, change.lines[0].index));
            for line in odd.into_iter().flat_map(|change| &change.lines) {
                outline.add_owned((line.index, 0), ODD_CHANGE, clipped(line.text, MAX_LINE_BYTES));
            }
        }
    }
}
