//! Makes small values that a case is likely to accept. The validator judges them later.

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Map, Value, json};

use super::case::Case;
use crate::json::{Json, recurse};
use crate::schema::Types;

const MAX_NESTING: usize = 48;
/// The longest string or list that is made to meet or break a bound.
pub(super) const MAX_LENGTH: usize = 100_000;

pub(super) struct Sampler {
    /// Shifts each choice, so that a second try differs from the first.
    pub variant: usize,
    pub fuel: usize,
}

impl Sampler {
    /// `seed` makes siblings differ, for `uniqueItems`.
    pub fn any(&mut self, case: &Case<'_, '_>, seed: usize, nesting: usize) -> Option<Value> {
        self.fuel = self.fuel.checked_sub(1)?;
        if nesting > MAX_NESTING {
            return None;
        }
        if let Some(cases) = case.split() {
            let mut cases: Vec<_> = cases.collect();
            // Scalars first: they cannot recurse.
            cases.sort_by_key(|case| case.types.overlaps(Types::OBJECT | Types::ARRAY));
            let shift = self.variant % cases.len().max(1);
            cases.rotate_left(shift);
            return cases.iter().find_map(|case| recurse(|| self.any(case, seed, nesting + 1)));
        }
        if let Some(values) = case.values() {
            return values.get((seed + self.variant) % values.len().max(1)).map(Json::to_value);
        }
        let order = [Types::STRING, Types::NUMBER, Types::BOOLEAN, Types::NULL, Types::OBJECT, Types::ARRAY];
        order
            .into_iter()
            .filter(|only| case.types.overlaps(*only))
            .find_map(|only| self.of_type(case, only, seed, nesting))
    }

    pub fn of_type(&mut self, case: &Case<'_, '_>, only: Types, seed: usize, nesting: usize) -> Option<Value> {
        match only {
            Types::OBJECT => self.object(case, seed, nesting).map(Value::Object),
            Types::ARRAY => self.array(case, least(case, "minItems"), nesting).map(Value::Array),
            Types::STRING => Some(self.string(case, seed).into()),
            Types::BOOLEAN => Some(seed.is_multiple_of(2).into()),
            Types::NULL => Some(Value::Null),
            _ => numbers(case).nth(seed).or_else(|| numbers(case).next()),
        }
    }

    pub fn object(&mut self, case: &Case<'_, '_>, seed: usize, nesting: usize) -> Option<Map<String, Value>> {
        let mut members = Map::new();
        for name in case.required() {
            members.insert(name.to_owned(), recurse(|| self.any(&case.property(name), seed, nesting + 1))?);
        }
        let wanted = least(case, "minProperties").min(64);
        let made_up = (0..wanted).map(|index| format!("k{index}"));
        for name in case.named_properties().map(str::to_owned).chain(made_up) {
            if members.len() >= wanted {
                break;
            }
            members.extend(self.any(&case.property(&name), seed, nesting + 1).map(|value| (name, value)));
        }
        Some(members)
    }

    pub fn array(&mut self, case: &Case<'_, '_>, length: usize, nesting: usize) -> Option<Vec<Value>> {
        let seed = |index: usize| if case.all("uniqueItems").next().is_some() { index } else { 0 };
        (0..length).map(|index| recurse(|| self.any(&case.item(index), seed(index), nesting + 1))).collect()
    }

    fn string(&self, case: &Case<'_, '_>, seed: usize) -> String {
        let length =
            least(case, "minLength").max(usize::from(case.all("maxLength").all(|most| most.as_f64() != Some(0.0))));
        let example = case.all("default").chain(case.all("examples").flat_map(Json::items)).find_map(Json::as_str);
        match (case.all("pattern").find_map(Json::as_str), example) {
            (Some(_), Some(example)) if self.variant % 2 == 1 => example.to_owned(),
            (Some(pattern), _) => matching(pattern, length, seed + self.variant),
            (None, _) => letter(seed).to_string().repeat(length),
        }
    }
}

fn letter(seed: usize) -> char {
    ('a'..='z').nth(seed % 26).unwrap_or('a')
}

fn least(case: &Case<'_, '_>, bound: &str) -> usize {
    case.all(bound).filter_map(Json::as_f64).map(|least| (least as usize).min(MAX_LENGTH)).max().unwrap_or(0)
}

pub(super) fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 9e18 { json!(value as i64) } else { json!(value) }
}

/// Numbers within the bounds of a case.
fn numbers<'c>(case: &'c Case<'_, '_>) -> impl Iterator<Item = Value> + 'c {
    let bounds = |name| case.all(name).filter_map(Json::as_f64);
    let step = bounds("multipleOf").next().unwrap_or(1.0);
    let low = bounds("minimum").chain(bounds("exclusiveMinimum")).reduce(f64::max);
    let high = bounds("maximum").chain(bounds("exclusiveMaximum")).reduce(f64::min);
    let start = (1.0_f64.min(high.unwrap_or(1.0)).max(low.unwrap_or(f64::MIN)) / step).floor();
    let between = low.zip(high).map(|(low, high)| low.midpoint(high));
    let steps = (0..64).chain([-1, -2]).map(move |count| (start + f64::from(count)) * step);
    let within = move |value: &f64| {
        bounds("minimum").all(|bound| *value >= bound)
            && bounds("maximum").all(|bound| *value <= bound)
            && bounds("exclusiveMinimum").all(|bound| *value > bound)
            && bounds("exclusiveMaximum").all(|bound| *value < bound)
    };
    steps.chain(between).filter(within).map(number)
}

/// A string of at least `length` characters that `pattern` probably matches.
fn matching(pattern: &str, length: usize, seed: usize) -> String {
    let Ok(syntax) = regex_syntax::parse(&without_lookaround(pattern)) else { return "a".repeat(length) };
    let spell = |extra: usize| {
        let mut out = String::new();
        write_match(&syntax, &mut { extra }, seed, &mut out);
        out
    };
    spell(length.saturating_sub(spell(0).chars().count()))
}

fn write_match(syntax: &Hir, extra: &mut usize, seed: usize, out: &mut String) {
    match syntax.kind() {
        _ if out.len() > MAX_LENGTH => {}
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
        HirKind::Literal(literal) => out.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let holds = |character: &char| class.iter().any(|range| (range.start()..=range.end()).contains(character));
            let readable: Vec<char> =
                ('a'..='z').chain('1'..='9').chain('A'..='Z').chain(' '..='~').filter(holds).collect();
            out.extend(
                readable.get(seed % readable.len().max(1)).copied().or(class.iter().next().map(|range| range.start())),
            );
        }
        HirKind::Repetition(repetition) => {
            let levels_left = repetition.max.map_or(usize::MAX, |most| (most - repetition.min) as usize);
            let more = levels_left.min(*extra);
            *extra -= more;
            for _ in 0..(repetition.min as usize + more).min(MAX_LENGTH) {
                let before = out.len();
                write_match(&repetition.sub, extra, seed, out);
                if out.len() == before {
                    break;
                }
            }
        }
        HirKind::Capture(capture) => write_match(&capture.sub, extra, seed, out),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write_match(part, extra, seed, out)),
        HirKind::Alternation(choices) => choices
            .get(seed % choices.len().max(1))
            .into_iter()
            .for_each(|choice| write_match(choice, extra, seed, out)),
    }
}

/// Look-around only rules matches out, and the parser does not know it.
fn without_lookaround(pattern: &str) -> String {
    let (mut out, mut skipping, mut escaped) = (String::new(), 0_usize, false);
    for (at, character) in pattern.char_indices() {
        let is_syntax = !escaped;
        escaped = is_syntax && character == '\\';
        let opens_one = || ["(?=", "(?!", "(?<=", "(?<!"].iter().any(|opening| pattern[at..].starts_with(opening));
        match character {
            '(' if is_syntax && (skipping > 0 || opens_one()) => skipping += 1,
            ')' if is_syntax && skipping > 0 => skipping -= 1,
            _ if skipping == 0 => out.push(character),
            _ => {}
        }
    }
    out
}
