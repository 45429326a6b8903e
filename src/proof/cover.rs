//! Proves that a subschema of the new schema accepts every value of a case.
//!
//! `true` is a proof. `false` only means that none was found.

use std::rc::Rc;

use jsonschema::Validator;
use rustc_hash::FxHashMap;

use super::branches::Union;
use super::case::{Case, item_of};
use super::objects::Declared;
use super::oracle;
use super::same::Sameness;
use crate::json::{Json, recurse};
use crate::schema::keyword::{self, Group, Role};
use crate::schema::{Dialect, Schema, Types, listed_values, pattern};

/// The work for one tool, in steps, and more for each byte of its schemas. A question for the crate counts as many.
const STEPS: usize = 3_000_000;
const STEPS_PER_BYTE: usize = 10;
const ORACLE_STEPS: usize = 3000;
const REVERSED_STEPS: usize = 50_000;
const QUICK_STEPS: usize = 600;

type Question = (usize, (Vec<usize>, Types));

#[derive(Clone, Copy)]
enum Progress {
    /// Being worked on, so many levels into the value; and whether a proof has leant on it.
    Open {
        level: usize,
        used: bool,
    },
    Settled(bool),
}

pub(super) struct Prover<'s, 'a> {
    pub old: &'s Schema<'a>,
    pub new: &'s Schema<'a>,
    pub fuel: usize,
    /// Whether whole subschemas go to the crate, which can take seconds; and whether one would have.
    pub asks_freely: bool,
    pub has_held_back: bool,
    /// How many properties and items deep in the value the question at hand is.
    level: usize,
    /// Each holds on to the schemas of its question, so that their ids stay their own.
    answers: FxHashMap<Question, (Progress, Json<'a>, Vec<Json<'a>>)>,
    proved: Vec<Question>,
    pub unions: FxHashMap<usize, Union<'a>>,
    pub declarations: FxHashMap<usize, Rc<Declared<'a>>>,
    validators: FxHashMap<usize, (Json<'a>, Option<Validator>)>,
}

impl<'s, 'a> Prover<'s, 'a> {
    pub fn new(old: &'s Schema<'a>, new: &'s Schema<'a>) -> Self {
        Self {
            old,
            new,
            fuel: (old.root.bytes() + new.root.bytes()).saturating_mul(STEPS_PER_BYTE).saturating_add(STEPS),
            asks_freely: false,
            has_held_back: false,
            level: 0,
            answers: FxHashMap::default(),
            proved: Vec::new(),
            unions: FxHashMap::default(),
            declarations: FxHashMap::default(),
            validators: FxHashMap::default(),
        }
    }

    /// Has too little fuel ever to ask the crate.
    pub fn quick(schema: &'s Schema<'a>) -> Self {
        Self { fuel: QUICK_STEPS, ..Self::new(schema, schema) }
    }

    pub fn spend(&mut self, steps: usize) -> bool {
        let affordable = self.fuel >= steps;
        self.fuel -= if affordable { steps } else { 0 };
        affordable
    }

    pub fn covers(&mut self, new: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        if case.types == Types::NONE || matches!(new, Json::Bool(true)) {
            return true;
        }
        if !new.is_object() || !self.spend(1 + case.known.len()) {
            return matches!(new, Json::Bool(false))
                && self.in_each_branch(case, |prover, case| prover.covers(new, case));
        }
        let question = (new.id(), case.key());
        match self.answers.get_mut(&question) {
            Some((Progress::Settled(answer), ..)) => return *answer,
            // Values are finite, so a question may be supposed settled for their parts.
            Some((Progress::Open { level, used }, ..)) => {
                *used |= *level < self.level;
                return *level < self.level;
            }
            None => {}
        }
        let open = Progress::Open { level: self.level, used: false };
        self.answers.insert(question.clone(), (open, new.clone(), case.known.clone()));
        let proved_before = self.proved.len();
        let answer = recurse(|| self.decide(new, case));
        if let Some((state, ..)) = self.answers.get_mut(&question) {
            let was_used =
                matches!(std::mem::replace(state, Progress::Settled(answer)), Progress::Open { used: true, .. });
            if was_used && !answer {
                self.proved.drain(proved_before..).for_each(|doubtful| drop(self.answers.remove(&doubtful)));
            }
        }
        self.proved.extend(answer.then_some(question));
        answer
    }

    /// The same question for a property or an item.
    pub fn covers_part(&mut self, new: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        self.level += 1;
        let answer = self.covers(new, case);
        self.level -= 1;
        answer
    }

    fn decide(&mut self, new: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        if Dialect::declared(new).is_some_and(|own| own != self.new.dialect) {
            return false;
        }
        if case.known.iter().any(|old| self.same(|same| same.schemas(old, new))) {
            return true;
        }
        if case.values().is_some_and(|values| values.iter().all(|value| self.accepts(new, value) == Some(true))) {
            return true;
        }
        let dialect = self.new.dialect;
        let hidden = dialect.ref_hides_siblings() && new.has("$ref");
        // Validators go on honouring `dependencies` in the drafts that replaced it.
        let counts = |name: &&str| {
            let keyword = keyword::lookup(name);
            keyword.asserts() && (keyword.exists_in(dialect) || *name == "dependencies") && (!hidden || *name == "$ref")
        };
        let mut names: Vec<&str> = new.keys().filter(counts).collect();
        // Cheap refusals first: most branches of a union fail on their type or their required names.
        names.sort_by_key(|name| keyword::lookup(name).evaluates());
        let Some(open) = names.into_iter().find(|name| !self.keyword_in_each_branch(name, new, case)) else {
            return true;
        };
        // Where splitting loses nothing, the crate would find no more.
        let is_subtle = |name: &str| {
            matches!(name, "not" | "if" | "patternProperties" | "contains") || name.starts_with("unevaluated")
        };
        let worth_asking = keyword::lookup(open).role == Role::InPlace
            || is_subtle(open)
            || case.facts().iter().any(|fact| fact.keys().any(is_subtle));
        self.has_held_back |= worth_asking;
        worth_asking && self.asks_freely && self.ask(new, &case.known)
    }

    fn ask(&mut self, new: &Json<'a>, old: &[Json<'a>]) -> bool {
        self.spend(ORACLE_STEPS) && oracle::covers((self.new, new), (self.old, old))
    }

    pub fn same(&mut self, compare: impl FnOnce(&mut Sameness<'s, 'a>) -> bool) -> bool {
        let mut sameness = Sameness::new(self.old, self.new);
        let same = self.fuel > 0 && compare(&mut sameness);
        self.fuel = self.fuel.saturating_sub(sameness.steps / 4);
        same
    }

    /// `None` if that cannot be told.
    pub fn accepts(&mut self, new: &Json<'a>, value: &Json<'a>) -> Option<bool> {
        let dialect = self.new.dialect;
        let plain =
            new.keys().all(|name| matches!(name, "type" | "enum" | "const") || !keyword::lookup(name).asserts());
        let is_simple =
            matches!(value, Json::String(_) | Json::Bool(_) | Json::Null) && oracle::converts_exactly(value);
        if new.is_object() && plain && is_simple && !(new.has("enum") && new.has("const")) {
            let typed = Types::declared(new).is_none_or(|types| types.contains(Types::of_value(value)));
            return Some(typed && listed_values(new, dialect).is_none_or(|values| values.contains(value)));
        }
        if let Json::Bool(accepts) = new {
            return Some(*accepts);
        }
        if !self.validators.contains_key(&new.id()) {
            let validator =
                self.spend(ORACLE_STEPS / 6).then(|| oracle::validator(self.new, std::slice::from_ref(new)))?;
            self.validators.insert(new.id(), (new.clone(), validator));
        }
        let validator = self.validators.get(&new.id())?.1.as_ref().filter(|_| oracle::converts_exactly(value))?;
        Some(crate::json::with_stack_for(value.levels(), || validator.is_valid(&value.to_value())))
    }

    fn in_each_branch(&mut self, case: &Case<'s, 'a>, mut prove: impl FnMut(&mut Self, &Case<'s, 'a>) -> bool) -> bool {
        case.split().is_some_and(|mut cases| cases.all(|case| self.spend(1) && recurse(|| prove(self, &case))))
    }

    fn keyword_in_each_branch(&mut self, name: &str, new: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        let is_union = matches!(name, "anyOf" | "oneOf");
        if !case.types.overlaps(keyword::lookup(name).judges) || self.has_same_group(name, new, case) {
            return true;
        }
        // Against a union, the old branches are best taken one at a time.
        if !(is_union && case.split().is_some()) && self.keyword(name, new, case) {
            return true;
        }
        if case.split().is_some() {
            return self.in_each_branch(case, |prover, case| prover.keyword_in_each_branch(name, new, case));
        }
        let types: Vec<Types> = case.types.each().map(|(_, only)| only).collect();
        is_union && types.len() > 1 && types.into_iter().all(|only| self.keyword(name, new, &case.only(only)))
    }

    /// Whether a fact says exactly this, along with every keyword that bears on it.
    fn has_same_group(&mut self, name: &str, new: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        let group = keyword::lookup(name).group;
        let with_it = |other: &&str| *other == name || (group != Group::Alone && keyword::lookup(other).group == group);
        let comparable = self.old.dialect == self.new.dialect
            && !matches!(group, Group::Unevaluated | Group::Properties | Group::Items);
        comparable
            && case.facts().iter().filter(|fact| fact.has(name)).any(|fact| {
                self.same(|same| {
                    fact.keys().chain(new.keys()).filter(with_it).all(|name| same.keyword(name, fact, new))
                })
            })
    }

    fn keyword(&mut self, name: &str, new: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        let Some(value) = new.get(name) else { return true };
        match name {
            "type" => {
                // Draft 4 takes `1.0` for no integer.
                let stricter = self.new.dialect == Dialect::Draft4 && self.old.dialect != Dialect::Draft4;
                let needed = if stricter && case.types.overlaps(Types::INTEGER) {
                    case.types | Types::NUMBER
                } else {
                    case.types
                };
                Types::declared(new).is_some_and(|types| types.contains(needed))
            }
            "$ref" => self.new.target(new).is_some_and(|target| self.covers(&target.node, case)),
            "allOf" => value.items().iter().all(|part| self.covers(part, case)),
            "anyOf" => self.some_branch(value, case),
            "oneOf" => {
                let possible: Vec<&Json<'a>> =
                    value.items().iter().filter(|branch| !self.excludes(branch, case)).collect();
                matches!(possible.as_slice(), [only] if self.covers(only, case)) || self.is_respelled(value, case)
            }
            "not" => self.excludes(value, case) || case.all("not").any(|old| self.is_no_wider(value, old)),
            "if" => true,
            "minContains" | "maxContains" if !new.has("contains") => true,
            "then" | "else" => !new.has("if") || self.covers(value, case) || self.conditional(name, new, case),
            "contains" | "minContains" => self.contains(new, case),
            "items" | "prefixItems" | "additionalItems" => {
                let last = case.tuple_length().max(self.new.dialect.items_of(new).0.len());
                (0..=last).all(|index| {
                    item_of(new, index, self.new.dialect).is_none_or(|item| self.covers_part(item, &case.item(index)))
                })
            }
            "pattern" if case.all(name).any(|old| is_pattern_within(old, value)) => true,
            "enum" | "const" | "pattern" if case.values().is_some() => {
                let alone = new.retain(|other, _| other == name);
                case.values().iter().flatten().all(|value| self.accepts(&alone, value) == Some(true))
            }
            "enum" | "const" if case.types.overlaps(Types::STRING) => false,
            "unevaluatedProperties" | "unevaluatedItems" if self.leaves_no_more(name, new, case) => true,
            _ if keyword::lookup(name).judges == Types::OBJECT => self.object_keyword(name, value, new, case),
            _ => self.bound(name, new, case),
        }
    }

    /// Whether a fact has a `then` or `else` that applies whenever the new one does, and is no wider.
    fn conditional(&mut self, name: &str, new: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        let is_live = keyword::lookup("if").exists_in(self.old.dialect);
        case.facts().iter().filter(|_| is_live).any(|fact| {
            let ([Some(old_if), Some(old)], [Some(new_if), Some(value)]) =
                ([fact.get("if"), fact.get(name)], [new.get("if"), new.get(name)])
            else {
                return false;
            };
            let applies = match name {
                "then" => self.is_no_wider(new_if, old_if),
                _ => self.covers(new_if, &Case::of_one(self.old, old_if)),
            };
            applies && self.covers(value, &case.and(old))
        })
    }

    /// Whether a fact asks for as many items, of a kind that the new `contains` covers.
    fn contains(&mut self, new: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        let is_comparable = self.old.dialect == self.new.dialect;
        case.facts().iter().filter(|_| is_comparable).any(|fact| {
            let (Some(old), Some(value)) = (fact.get("contains"), new.get("contains")) else { return false };
            self.same(|same| same.keyword("minContains", fact, new))
                && self.covers_part(value, &Case::of_one(self.old, old))
        })
    }

    /// The question the other way round, for a subschema whose failure counts.
    pub fn is_no_wider(&mut self, new: &Json<'a>, old: &Json<'a>) -> bool {
        if self.same(|same| same.schemas(old, new)) {
            return true;
        }
        let fuel = REVERSED_STEPS.min(self.fuel / 2);
        let mut reversed = Self { fuel, ..Self::new(self.new, self.old) };
        let holds = reversed.covers(old, &Case::of_one(self.new, new));
        self.fuel -= fuel - reversed.fuel;
        holds
    }

    /// Lengths, bounds and patterns are small questions for the crate.
    pub fn bound(&mut self, name: &str, new: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        let keyword = keyword::lookup(name);
        let (judged, group) = (keyword.judges, keyword.group);
        if keyword.evaluates() || !matches!(group, Group::Alone | Group::Minimum | Group::Maximum) {
            return false;
        }
        if let Some(limit) =
            new.get(name).filter(|limit| oracle::converts_exactly(limit) && limit.bytes() <= 15).and_then(Json::as_f64)
        {
            let mut known = case.all(name).filter(|old| old.bytes() <= 15).filter_map(Json::as_f64);
            let is_implied =
                |old: f64| (name.starts_with("min") && old >= limit) || (name.starts_with("max") && old <= limit);
            if known.any(is_implied) {
                return true;
            }
        }
        let bears = |other: &str, value: &Json<'a>| {
            let other = keyword::lookup(other);
            let is_shallow = other.role == Role::Assertion && (other.judges != Types::ALL || !value.is_object());
            is_shallow && other.judges.overlaps(judged) && other.group != Group::Contains
        };
        let mut old: Vec<Json<'a>> = case.facts().iter().map(|fact| fact.retain(bears)).collect();
        // With only a type known, nothing but a bound such as `minLength: 0` can hold.
        let hopeless = old.iter().all(|fact| fact.keys().all(|name| name == "type"))
            && new.get(name).is_some_and(|value| value.bytes() > 5);
        old.push(Json::fields([("type", case.types.to_json())]));
        let alone =
            new.retain(|other, _| other == name || (group != Group::Alone && keyword::lookup(other).group == group));
        !hopeless && self.ask(&alone, &old)
    }
}

fn is_pattern_within(old: &Json<'_>, new: &Json<'_>) -> bool {
    old == new || old.as_str().zip(new.as_str()).is_some_and(|(old, new)| pattern::is_within(old, new))
}
