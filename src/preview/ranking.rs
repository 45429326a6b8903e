//! Orders failures so that no kind of noise can crowd out another kind.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::spelling::Strength;

/// Repeats beyond these could never all be shown, so they are not remembered.
const MAX_REPEATS: usize = 2000;
/// The words by which a failure's kind is told.
const KIND_WORDS: usize = 16;
/// A word in this many distinct failures belongs to a message, and a rarer one was filled in.
const FIXED_WORD_USES: u32 = 4;

/// What tells one failure from another: its words without digits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Signature {
    pub strength: Strength,
    all_words: u64,
    first_words: [u32; KIND_WORDS],
    length: usize,
}

impl Signature {
    pub fn of(text: &str, strength: Strength) -> Self {
        Self { strength, all_words: 0, first_words: [0; KIND_WORDS], length: 0 }.followed_by(text)
    }

    pub fn followed_by(mut self, text: &str) -> Self {
        let words = text.as_bytes().split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
        for word in words.filter(|word| word.len() > 1 && !word.iter().any(u8::is_ascii_digit)) {
            let hash = FxBuildHasher.hash_one(word);
            self.all_words = FxBuildHasher.hash_one((self.all_words, hash));
            if let Some(slot) = self.first_words.get_mut(self.length) {
                *slot = hash as u32;
                self.length += 1;
            }
        }
        self
    }

    fn words(&self) -> &[u32] {
        &self.first_words[..self.length]
    }
}

/// How many distinct failures, and how many in all, have a word.
#[derive(Clone, Copy, Default)]
struct Uses {
    distinct: u32,
    all: usize,
}

pub(crate) struct Ranking<T> {
    /// Each with how often it occurred.
    distinct: Vec<(Signature, usize)>,
    places: FxHashMap<u64, usize>,
    /// Each with its place in `distinct`, and how many equal ones came before it.
    entries: Vec<(T, usize, usize)>,
}

impl<T> Default for Ranking<T> {
    fn default() -> Self {
        Self { distinct: Vec::new(), places: FxHashMap::default(), entries: Vec::new() }
    }
}

impl<T> Ranking<T> {
    pub fn add(&mut self, item: T, signature: Signature) {
        let place = self.place_of(signature);
        let repeats = &mut self.distinct[place].1;
        if *repeats < MAX_REPEATS {
            self.entries.push((item, place, *repeats));
        }
        *repeats += 1;
    }

    /// Adds the failures of `later`, as `add` would have.
    pub fn append(&mut self, later: Self) {
        later.entries.into_iter().for_each(|(item, place, _)| self.add(item, later.distinct[place].0));
        for (signature, count) in later.distinct {
            let place = self.place_of(signature);
            self.distinct[place].1 += count.saturating_sub(MAX_REPEATS);
        }
    }

    fn place_of(&mut self, signature: Signature) -> usize {
        let place = *self.places.entry(signature.all_words ^ signature.strength as u64).or_insert(self.distinct.len());
        if place == self.distinct.len() {
            self.distinct.push((signature, 0));
        }
        place
    }

    /// The most telling first, each with whether it is a mere repeat of an earlier one.
    pub fn ranked(mut self) -> Vec<(T, bool)> {
        let standings = self.standings();
        let strength = |place: usize| self.distinct[place].0.strength;
        self.entries.sort_by_cached_key(|&(_, place, repeats)| {
            (repeats > 0, strength(place) != Strength::Asked, repeats, standings[place])
        });
        // Failing tests that differ only in a number are each worth reading.
        let is_noise = |place, repeats| repeats > 0 && strength(place) == Strength::Likely;
        self.entries.into_iter().map(|(item, place, repeats)| (item, is_noise(place, repeats))).collect()
    }

    /// For each distinct failure: its turn among those of its kind, its strength, and how common its words are.
    fn standings(&self) -> Vec<(usize, Strength, usize)> {
        let mut uses: FxHashMap<u32, Uses> = FxHashMap::default();
        for (signature, count) in &self.distinct {
            for &word in signature.words() {
                let uses = uses.entry(word).or_default();
                *uses = Uses { distinct: uses.distinct.saturating_add(1), all: uses.all + count };
            }
        }
        let describe = |(place, (signature, _)): (usize, &(Signature, usize))| {
            let (mut kind, mut commonness) = (0, 0);
            for word in signature.words() {
                let uses = uses.get(word).copied().unwrap_or_default();
                if uses.distinct >= FIXED_WORD_USES {
                    kind = FxBuildHasher.hash_one((kind, word));
                }
                // A few uses say nothing, and would only put a later failure before the first.
                commonness += (uses.all / 8 + 1).ilog2() as usize;
            }
            (signature.strength, commonness * KIND_WORDS / signature.length.max(1), place, kind)
        };
        let mut described: Vec<_> = self.distinct.iter().enumerate().map(describe).collect();
        described.sort_unstable();

        let mut kinds: FxHashMap<u64, usize> = FxHashMap::default();
        let mut standings = vec![(0, Strength::Likely, 0); described.len()];
        for (strength, commonness, place, kind) in described {
            let earlier = kinds.entry(kind).or_default();
            standings[place] =
                (if strength == Strength::Likely { *earlier } else { *earlier / 8 }, strength, commonness);
            *earlier += 1;
        }
        standings
    }
}
