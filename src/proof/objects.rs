//! The prover's rules for the keywords of objects.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::case::{Case, other_property_of};
use super::cover::Prover;
use crate::json::{Json, Member};
use crate::schema::keyword::{self, Role};
use crate::schema::{Dialect, Types, pattern};

/// A `properties`, indexed once, since it may have thousands of names and be asked about thousands of branches.
pub(super) struct Declared<'a> {
    /// Keeps the id of the keyword's value its own.
    _value: Json<'a>,
    by_name: FxHashMap<String, Json<'a>>,
    /// Those that do not accept everything.
    asserting: Vec<Member<'a>>,
}

impl<'s, 'a> Prover<'s, 'a> {
    fn declared(&mut self, value: &Json<'a>) -> Rc<Declared<'a>> {
        let prepare = || {
            let asserts =
                |schema: &Json<'a>| !schema.is_object() || schema.keys().any(|name| keyword::lookup(name).asserts());
            Rc::new(Declared {
                _value: value.clone(),
                by_name: value
                    .members()
                    .iter()
                    .map(|(name, schema)| (name.as_str().to_owned(), schema.clone()))
                    .collect(),
                asserting: value.members().iter().filter(|(_, schema)| asserts(schema)).cloned().collect(),
            })
        };
        Rc::clone(self.declarations.entry(value.id()).or_insert_with(prepare))
    }

    fn named_properties(&mut self, value: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        let declared = self.declared(value);
        let old: Vec<_> =
            case.facts().iter().map(|fact| (fact, fact.get("properties").map(|all| self.declared(all)))).collect();
        let mut holds = |name: &str, schema: &Json<'a>| {
            let known = old.iter().filter_map(|(fact, declared)| {
                declared.as_ref().and_then(|it| it.by_name.get(name).cloned()).or_else(|| other_property_of(fact))
            });
            self.spend(1) && self.covers_part(schema, &Case::of(self.old, &known.collect::<Vec<_>>()))
        };
        match closed_names(case).find(|names| names.members().len() < declared.asserting.len()) {
            Some(names) => names.keys().all(|name| declared.by_name.get(name).is_none_or(|schema| holds(name, schema))),
            None => declared.asserting.iter().all(|(name, schema)| holds(name.as_str(), schema)),
        }
    }

    pub(super) fn object_keyword(&mut self, name: &str, value: &Json<'a>, new: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        let count = value.as_f64().unwrap_or(f64::NAN);
        match name {
            "properties" => self.named_properties(value, case),
            "additionalProperties" => self.other_properties(value, new, case),
            "unevaluatedProperties" if new.has("additionalProperties") => true,
            // It judges at most the properties that this node does not name itself.
            "unevaluatedProperties" => {
                self.other_properties(value, new, case) || self.same_unevaluated(value, new, case)
            }
            "patternProperties" => value.members().iter().all(|(pattern, schema)| {
                let old: Vec<Json<'a>> = case
                    .all("patternProperties")
                    .filter_map(|all| for_pattern(all, pattern.as_str()))
                    .cloned()
                    .collect();
                self.covers_part(schema, &Case::of(self.old, &old))
            }),
            "required" => {
                let required = case.required();
                value.items().iter().all(|name| name.as_str().is_some_and(|name| required.binary_search(&name).is_ok()))
            }
            "minProperties" if case.required().len() as f64 >= count => true,
            "maxProperties" if closed_names(case).any(|names| names.members().len() as f64 <= count) => true,
            "propertyNames" => {
                let old: Vec<Json<'a>> = case.all("propertyNames").cloned().collect();
                closed_names(case)
                    .any(|names| names.keys().all(|name| self.accepts(value, &Json::string(name)) == Some(true)))
                    || self.covers_part(value, &Case::of(self.old, &old).only(Types::STRING))
            }
            "dependentRequired" if value.members().iter().all(|entry| is_idle(entry, name, case)) => true,
            "dependentSchemas" | "dependencies" => value.members().iter().all(|(trigger, schema)| {
                if case.property(trigger.as_str()).types == Types::NONE {
                    return true;
                }
                let old: Vec<&Json<'a>> = case.all(name).filter_map(|all| all.get(trigger.as_str())).collect();
                match schema.is_array() {
                    true => old.contains(&schema),
                    false => self.covers(schema, &old.into_iter().fold(case.clone(), |case, known| case.and(known))),
                }
            }),
            _ => self.bound(name, new, case),
        }
    }

    /// Whether `schema` accepts each property that `new` neither names nor has a pattern for.
    fn other_properties(&mut self, schema: &Json<'a>, new: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        let declared = new.get("properties").map(|value| self.declared(value));
        let is_named = |name: &str| declared.as_ref().is_some_and(|declared| declared.by_name.contains_key(name));
        let by_fact = |prover: &mut Self, fact: &Json<'a>| {
            let Some(other) = fact.get("additionalProperties") else { return false };
            // A list named `required` is no property, but a keyword that is misplaced.
            let is_property = |(name, schema): &&Member<'a>| name.as_str() != "required" || !schema.is_array();
            let properties = fact.get_members("properties").iter().filter(is_property);
            let unnamed = properties.filter(|(name, _)| !is_named(name.as_str()));
            let patterns = fact.get_members("patternProperties").iter();
            let patterns = patterns.filter(|(pattern, _)| {
                new.get("patternProperties").is_none_or(|all| for_pattern(all, pattern.as_str()).is_none())
            });
            let mut values = unnamed.chain(patterns).map(|(_, old)| old).chain([other]);
            values.all(|old| prover.covers_part(schema, &Case::of_one(prover.old, old)))
        };
        case.facts().iter().any(|fact| by_fact(self, fact)) || self.covers_part(schema, &Case::of(self.old, &[]))
    }

    /// The old `unevaluatedProperties` acts as `additionalProperties` if nothing else evaluates for it.
    fn same_unevaluated(&mut self, schema: &Json<'a>, new: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        let is_alone = |fact: &&Json<'a>| {
            case.dialect() >= Dialect::Draft2019
                && !fact.has("additionalProperties")
                && fact.keys().all(|name| keyword::lookup(name).role != Role::InPlace)
        };
        case.facts().iter().filter(is_alone).any(|fact| {
            let closed =
                fact.get("unevaluatedProperties").map(|other| fact.with("additionalProperties", other.clone()));
            closed.is_some_and(|closed| self.other_properties(schema, new, &Case::of(self.old, &[closed])))
        })
    }
}

/// The schema in `patternProperties` for this pattern, in any of its spellings.
fn for_pattern<'j, 'a>(all: &'j Json<'a>, wanted: &str) -> Option<&'j Json<'a>> {
    let respelled = || all.members().iter().find(|(own, _)| pattern::is_same(own.as_str(), wanted)).map(|it| &it.1);
    all.get(wanted).or_else(respelled)
}

/// Whether a dependency asks nothing new: its trigger cannot be present, or a fact has the same entry.
fn is_idle<'a>((trigger, names): &Member<'a>, keyword: &str, case: &Case<'_, 'a>) -> bool {
    case.property(trigger.as_str()).types == Types::NONE
        || case.all(keyword).any(|all| all.get(trigger.as_str()) == Some(names))
}

/// The `properties` of each fact that allows no others.
fn closed_names<'c, 'a>(case: &'c Case<'_, 'a>) -> impl Iterator<Item = Json<'a>> + 'c {
    let is_closed = |fact: &&Json<'a>| {
        fact.get("additionalProperties") == Some(&Json::Bool(false)) && !fact.has("patternProperties")
    };
    case.facts().iter().filter(is_closed).map(|fact| fact.get("properties").cloned().unwrap_or_else(Json::empty))
}
