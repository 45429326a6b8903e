//! Looks for a call that the old schema accepts and the new one rejects.
//!
//! It walks both schemas together and skips each part that the prover clears. Elsewhere it tries
//! values at the edges of either schema, each inside an otherwise minimal call.

use jsonschema::Validator;
use serde_json::{Value, json};

use super::case::{Case, item_of, property_of};
use super::cover::Prover;
use super::oracle::converts_exactly;
use super::sample::{MAX_LENGTH, Sampler, number};
use crate::json::{Json, recurse, with_stack_for};
use crate::schema::{Schema, Types};

/// The calls that one round may try, and how deep into a call each round goes.
const TRIES: usize = 8000;
/// A try costs up to the size of the schemas, so large ones get fewer.
const TRIED_BYTES: usize = 600_000_000;
const ROUNDS: [usize; 5] = [3, 8, 8, 24, 200];
const SAMPLE_STEPS: usize = 200_000;
const MAX_RIVALS: usize = 200;
const UNKNOWN_NAME: &str = "other";

/// Puts a value in its place in a whole call.
type Spot<'p> = &'p dyn Fn(Value) -> Value;

pub(super) fn find<'s, 'a>(old: &'s Schema<'a>, new: &'s Schema<'a>, case: &Case<'s, 'a>) -> Option<Value> {
    let (was, now) = (old.validator().ok()?, new.validator().ok()?);
    let mut search =
        WitnessSearch { prover: Prover::new(old, new), sampler: Sampler { variant: 0, fuel: 0 }, was, now, tries: 0 };
    let tries = TRIES.min(TRIED_BYTES / old.root.bytes().saturating_add(new.root.bytes()));
    let found = with_stack_for(old.root.levels().max(new.root.levels()).max(400), || {
        ROUNDS.into_iter().enumerate().find_map(|(variant, levels)| {
            (search.sampler, search.tries) =
                (Sampler { variant: variant.saturating_sub(1), fuel: SAMPLE_STEPS }, tries);
            search.at(case, std::slice::from_ref(&new.root), &|call| call, levels)
        })
    });
    // Rounded numbers could make a verdict of the validator's wrong.
    found.filter(|call| !has_huge_number(call) || (converts_exactly(&old.root) && converts_exactly(&new.root)))
}

fn has_huge_number(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_huge_number),
        Value::Object(members) => members.values().any(has_huge_number),
        _ => value.as_f64().is_some_and(|number| number.abs() > 1e15),
    }
}

struct WitnessSearch<'s, 'a> {
    prover: Prover<'s, 'a>,
    sampler: Sampler,
    was: Validator,
    now: Validator,
    tries: usize,
}

impl<'s, 'a> WitnessSearch<'s, 'a> {
    /// `rivals` are the subschemas of the new schema that may judge this place.
    fn at(&mut self, case: &Case<'s, 'a>, rivals: &[Json<'a>], place: Spot<'_>, levels: usize) -> Option<Value> {
        self.tries = self.tries.checked_sub(1)?;
        if rivals.iter().all(|rival| self.prover.covers(rival, case)) {
            return None;
        }
        if let Some(mut cases) = case.split() {
            return cases.find_map(|case| recurse(|| self.at(&case, rivals, place, levels)));
        }
        let rivals = self.opened(rivals);
        if let Some(call) = self.edge_values(case, &rivals).into_iter().find_map(|value| self.judge(place(value))) {
            return Some(call);
        }
        let levels = levels.checked_sub(1).filter(|_| case.values().is_none())?;
        recurse(|| {
            self.in_properties(case, &rivals, place, levels).or_else(|| self.in_items(case, &rivals, place, levels))
        })
    }

    fn judge(&mut self, call: Value) -> Option<Value> {
        self.tries = self.tries.checked_sub(1)?;
        (!self.now.is_valid(&call) && self.was.is_valid(&call)).then_some(call)
    }

    fn in_properties(
        &mut self,
        case: &Case<'s, 'a>,
        rivals: &[Json<'a>],
        place: Spot<'_>,
        levels: usize,
    ) -> Option<Value> {
        let base = case.types.overlaps(Types::OBJECT).then(|| self.sampler.object(case, 0, 0))??;
        let theirs = rivals.iter().flat_map(|rival| rival.get_members("properties")).map(|(name, _)| name.as_str());
        let mut seen = std::collections::HashSet::new();
        let mut names = case.named_properties().chain(theirs).chain([UNKNOWN_NAME]).filter(|name| seen.insert(*name));
        names.find_map(|name| {
            let patterned =
                rivals.iter().flat_map(|rival| rival.get_members("patternProperties")).map(|(_, schema)| schema);
            let inner: Vec<Json<'a>> =
                rivals.iter().filter_map(|rival| property_of(rival, name)).chain(patterned.cloned()).collect();
            // These can reject a property for being there at all.
            let by_name = [
                "propertyNames",
                "maxProperties",
                "unevaluatedProperties",
                "dependentRequired",
                "dependencies",
                "not",
                "patternProperties",
            ];
            let with = |value: Value| {
                let mut members = base.clone();
                members.insert(name.to_owned(), value);
                place(members.into())
            };
            let property = case.property(name);
            let may_forbid = rivals.iter().any(|rival| by_name.iter().any(|keyword| rival.has(keyword)));
            let present = may_forbid.then(|| self.sampler.any(&property, 0, 0)).flatten();
            present.and_then(|value| self.judge(with(value))).or_else(|| self.at(&property, &inner, &with, levels))
        })
    }

    fn in_items(&mut self, case: &Case<'s, 'a>, rivals: &[Json<'a>], place: Spot<'_>, levels: usize) -> Option<Value> {
        let dialect = self.prover.new.dialect;
        let base = case.types.overlaps(Types::ARRAY).then(|| self.sampler.of_type(case, Types::ARRAY, 0, 0))??;
        let last = rivals.iter().map(|rival| dialect.items_of(rival).0.len()).fold(case.tuple_length(), usize::max);
        (0..=last).find_map(|index| {
            let items = self.sampler.array(case, base.as_array()?.len().max(index + 1), 0)?;
            let inner: Vec<Json<'a>> =
                rivals.iter().filter_map(|rival| item_of(rival, index, dialect)).cloned().collect();
            let with = |value: Value| {
                let mut items = items.clone();
                items[index] = value;
                place(items.into())
            };
            self.at(&case.item(index), &inner, &with, levels)
        })
    }

    /// `rivals` with all that they apply to the same value.
    fn opened(&self, rivals: &[Json<'a>]) -> Vec<Json<'a>> {
        let mut all = rivals.to_vec();
        let mut next = 0;
        while let Some(node) = all.get(next).cloned().filter(|_| all.len() < MAX_RIVALS) {
            let lists = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|name| node.get_items(name));
            let singles = ["not", "if", "then", "else"].into_iter().filter_map(|name| node.get(name));
            for inner in lists.chain(singles).chain(self.prover.new.target(&node).map(|target| &target.node)) {
                if !all.iter().any(|known| known.is(inner)) {
                    all.push(inner.clone());
                }
            }
            next += 1;
        }
        all
    }

    fn edge_values(&mut self, case: &Case<'s, 'a>, rivals: &[Json<'a>]) -> Vec<Value> {
        if let Some(values) = case.values() {
            return values.iter().map(Json::to_value).collect();
        }
        let mut values = Vec::new();
        for (_, only) in case.types.each() {
            values.extend((0..2).filter_map(|seed| self.sampler.of_type(case, only, seed, 0)));
        }
        values.dedup();
        values.extend([json!(""), json!("not one of these!"), json!(0), json!(-1), json!(0.5), json!([]), json!({})]);
        for (name, value) in rivals.iter().chain(case.facts()).flat_map(Json::members) {
            let Some(bound) = value.as_f64() else {
                let listed = if name.as_str() == "const" { std::slice::from_ref(value) } else { &[] };
                values.extend(listed.iter().map(Json::to_value));
                continue;
            };
            let lengths =
                [bound as usize, (bound as usize).saturating_add(1), (bound as usize).saturating_sub(1)].into_iter();
            let lengths = lengths.filter(|&length| length <= MAX_LENGTH);
            match name.as_str() {
                "minLength" | "maxLength" => values.extend(lengths.map(|length| json!("a".repeat(length)))),
                "minItems" | "maxItems" if case.types.overlaps(Types::ARRAY) => {
                    values.extend(
                        lengths
                            .filter(|&length| length <= 2000)
                            .filter_map(|length| self.sampler.array(case, length, 0))
                            .map(Value::from),
                    );
                }
                _ => values.extend([0.0, 1.0, -1.0, 0.5, -0.5].map(|step| number(bound + step))),
            }
        }
        if case.types.overlaps(Types::ARRAY) && rivals.iter().any(|rival| rival.has("uniqueItems")) {
            values.extend(self.sampler.array(case, 2, 0).map(Value::from));
        }
        let mut seen = std::collections::HashSet::new();
        values.retain(|value| case.types.overlaps(type_of(value)) && seen.insert(value.to_string()));
        values
    }
}

fn type_of(value: &Value) -> Types {
    match value {
        Value::Null => Types::NULL,
        Value::Bool(_) => Types::BOOLEAN,
        Value::Number(_) => Types::NUMBER,
        Value::String(_) => Types::STRING,
        Value::Array(_) => Types::ARRAY,
        Value::Object(_) => Types::OBJECT,
    }
}
