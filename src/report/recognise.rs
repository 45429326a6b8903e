//! From a provider's error text, as it was pasted, to the rules and profiles that it speaks of.
//!
//! The known texts stand in the profiles. Only their letters are compared, since names, numbers, quotes, escapes and
//! line breaks differ from one paste to the next.

use std::cmp::Reverse;
use std::ops::Range;

use crate::profile::{RuleEntry, Topic};
use crate::{Profile, Rule};

/// A paste that lacks the start or the end of a known text must share this many letters with it.
const MIN_SHARED_LETTERS: usize = 36;
/// A paste that is only a piece of a known text must have this many words.
const MIN_PIECE_WORDS: usize = 4;

/// What an error text, or the id of a rule, stands for.
#[derive(Default)]
pub struct Diagnosis {
    /// The best match first.
    pub rules: Vec<&'static Rule>,
    /// Every profile that knows the text.
    pub profiles: Vec<Profile>,
    /// The fewest of those profiles that find the fault.
    pub suggested: Vec<Profile>,
    /// What the error is about, if it stands for no rule.
    pub(super) topic: Option<Topic>,
}

/// The letters of a text in lower case, and the offsets in them at which a word starts or ends.
struct Letters {
    text: String,
    breaks: Vec<usize>,
}

impl Letters {
    fn of(mut rest: &str) -> Self {
        let (mut text, mut breaks) = (String::new(), vec![0]);
        while let Some(first) = rest.chars().next() {
            let escape = escape_len(rest);
            if escape.is_none() && (first.is_alphabetic() || first == '_') {
                text.extend(first.to_lowercase());
            } else {
                breaks.push(text.len());
            }
            rest = &rest[escape.unwrap_or(first.len_utf8())..];
        }
        breaks.push(text.len());
        breaks.dedup();
        Self { text, breaks }
    }

    /// The first place at or after `from` where `words` stand as whole words.
    fn find(&self, words: &str, from: usize) -> Option<Range<usize>> {
        let places = self.text.get(from..)?.match_indices(words).map(|(at, _)| from + at..from + at + words.len());
        places.into_iter().find(|place| [place.start, place.end].iter().all(|at| self.breaks.binary_search(at).is_ok()))
    }
}

/// The length of the escape of JSON, HTML or a terminal at the start of `text`. Its letters belong to no word.
fn escape_len(text: &str) -> Option<usize> {
    let is_hex = |digits: &[u8]| digits.iter().all(u8::is_ascii_hexdigit);
    match text.as_bytes() {
        [b'\\', b'n' | b'r' | b't', ..] => Some(2),
        [b'\\', b'u', rest @ ..] if rest.get(..4).is_some_and(is_hex) => Some(6),
        [0x1b, b'[', rest @ ..] => Some(3 + rest.iter().take(16).position(u8::is_ascii_alphabetic)?),
        [b'&', ..] => ["&quot;", "&apos;", "&#x27;", "&lt;", "&gt;", "&amp;"]
            .iter()
            .find(|it| text.starts_with(**it))
            .map(|it| it.len()),
        _ => None,
    }
}

/// The pieces of a known text between its `…`. An index, `[…]`, has no letters, so it is no gap.
fn pieces(known: &str) -> Vec<Letters> {
    known.replace("[…]", " ").split('…').map(Letters::of).filter(|piece| !piece.text.is_empty()).collect()
}

/// The places in `pasted` that match a known text.
type Matcher = fn(&str, &Letters) -> Option<Vec<Range<usize>>>;

fn whole(known: &str, pasted: &Letters) -> Option<Vec<Range<usize>>> {
    let mut from = 0;
    let places =
        pieces(known).into_iter().map(|piece| pasted.find(&piece.text, from).inspect(|place| from = place.end));
    places.collect::<Option<Vec<_>>>().filter(|places| !places.is_empty())
}

/// A long error is often pasted without its start or its end.
fn in_part(known: &str, pasted: &Letters) -> Option<Vec<Range<usize>>> {
    let longest_run = |piece: &Letters| {
        if pasted.breaks.len() > MIN_PIECE_WORDS && piece.find(&pasted.text, 0).is_some() {
            return Some(0..pasted.text.len());
        }
        let runs = piece.breaks.iter().flat_map(|&start| piece.breaks.iter().map(move |&end| start..end));
        let long_runs = runs.filter(|run| run.len() >= MIN_SHARED_LETTERS);
        long_runs.filter_map(|run| pasted.find(&piece.text[run], 0)).max_by_key(Range::len)
    };
    pieces(known).iter().filter_map(longest_run).max_by_key(Range::len).map(|place| vec![place])
}

struct RuleMatch<'p> {
    profile: &'p Profile,
    rule: &'static Rule,
    entry: &'p RuleEntry,
    places: Vec<Range<usize>>,
}

fn length(places: &[Range<usize>]) -> usize {
    places.iter().map(Range::len).sum()
}

impl RuleMatch<'_> {
    /// "must be an object" says nothing more once "items must be an object" has matched for another rule.
    fn is_hidden_by(&self, other: &Self) -> bool {
        let is_inside = |own: &Range<usize>| other.places.iter().any(|it| it.start <= own.start && own.end <= it.end);
        self.rule.id != other.rule.id
            && length(&self.places) < length(&other.places)
            && self.places.iter().all(is_inside)
    }
}

/// The built-in profiles, those that can be met first, since their findings are the fewer.
fn providers() -> Vec<Profile> {
    let mut all = Profile::builtins();
    all.sort_by_key(|profile| !profile.is_rewritable());
    all
}

impl Diagnosis {
    /// `None` if no profile knows the text.
    pub fn of_error(error: &str) -> Option<Self> {
        let (pasted, profiles) = (Letters::of(error), providers());
        [whole as Matcher, in_part].into_iter().find_map(|matcher| {
            let best = |texts: &mut dyn Iterator<Item = &String>| {
                texts.filter_map(|known| matcher(known, &pasted)).max_by_key(|places| length(places))
            };
            let entries =
                profiles.iter().flat_map(|profile| profile.rules().map(move |(rule, _, it)| (profile, rule, it)));
            let matches = entries.filter_map(|(profile, rule, entry)| {
                Some(RuleMatch { profile, rule, entry, places: best(&mut entry.errors.iter())? })
            });
            Self::of_matches(matches.collect()).or_else(|| {
                let others = profiles.iter().flat_map(|it| it.0.file.other_errors.iter().map(move |other| (it, other)));
                let known: Vec<_> = others.filter(|(_, other)| matcher(&other.error, &pasted).is_some()).collect();
                let (first, other) = known.first()?;
                let mut profiles: Vec<Profile> = known.iter().map(|(profile, _)| (*profile).clone()).collect();
                profiles.dedup_by(|a, b| a.name() == b.name());
                Some(Self { rules: Vec::new(), profiles, suggested: vec![(*first).clone()], topic: Some(other.about) })
            })
        })
    }

    pub fn of_all_rules() -> Self {
        Self { rules: Rule::all().to_vec(), ..Self::default() }
    }

    pub fn of_rule(rule: &'static Rule) -> Self {
        let mut profiles = providers();
        profiles.retain(|profile| profile.rules().any(|(held, ..)| held.id == rule.id));
        Self { rules: vec![rule], suggested: profiles.first().cloned().into_iter().collect(), profiles, topic: None }
    }

    fn of_matches(mut matches: Vec<RuleMatch<'_>>) -> Option<Self> {
        matches.sort_by_key(|found| Reverse(length(&found.places)));
        let telling: Vec<_> = matches.iter().filter(|it| !matches.iter().any(|other| it.is_hidden_by(other))).collect();
        let add = |profiles: &mut Vec<Profile>, new: &Profile| {
            profiles.extend(profiles.iter().all(|known| known.name() != new.name()).then(|| new.clone()));
        };
        let mut diagnosis = Self::default();
        for (index, found) in telling.iter().enumerate() {
            let mut earlier = telling[..index].iter().filter(|earlier| earlier.rule.id == found.rule.id).peekable();
            diagnosis.rules.extend(earlier.peek().is_none().then_some(found.rule));
            add(&mut diagnosis.profiles, found.profile);
            // A profile with the same rule and parameters would find nothing more.
            if !earlier.any(|earlier| earlier.entry.parameters == found.entry.parameters) {
                add(&mut diagnosis.suggested, found.profile);
            }
        }
        (!diagnosis.rules.is_empty()).then_some(diagnosis)
    }
}
