//! The prover's rules for the keywords of objects.

use std::collections::BTreeSet;

use super::case::Case;
use super::cover::Prover;
use crate::json::{Json, Member};
use crate::schema::keyword::{self, Role};
use crate::schema::{Dialect, Types};

impl<'s, 'a> Prover<'s, 'a> {
    pub(super) fn object_keyword(&mut self, name: &str, value: &Json<'a>, new: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        let count = value.as_f64().unwrap_or(f64::NAN);
        match name {
            "properties" => {
                // Looking a name up takes a step for every few names.
                let lookup = case.named_properties().count() / 64 + 1;
                value
                    .members()
                    .iter()
                    .all(|(name, schema)| self.spend(lookup) && self.covers_part(schema, &case.property(name.as_str())))
            }
            "additionalProperties" => self.other_properties(value, new, case),
            "unevaluatedProperties" if new.has("additionalProperties") => true,
            // It judges at most the properties that this node does not name itself.
            "unevaluatedProperties" => {
                self.other_properties(value, new, case) || self.same_unevaluated(value, new, case)
            }
            "patternProperties" => value.members().iter().all(|(pattern, schema)| {
                let old: Vec<Json<'a>> =
                    case.all("patternProperties").filter_map(|all| all.get(pattern.as_str())).cloned().collect();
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
        if !self.spend(new.get_members("properties").len() / 4) {
            return false;
        }
        let named: BTreeSet<&str> = new.get_members("properties").iter().map(|(name, _)| name.as_str()).collect();
        let by_fact = |prover: &mut Self, fact: &Json<'a>| {
            let Some(other) = fact.get("additionalProperties") else { return false };
            let unnamed = fact.get_members("properties").iter().filter(|(name, _)| !named.contains(name.as_str()));
            let patterns = fact.get_members("patternProperties").iter();
            let patterns = patterns
                .filter(|(pattern, _)| !new.get("patternProperties").is_some_and(|all| all.has(pattern.as_str())));
            let mut values = unnamed.chain(patterns).map(|(_, old)| old).chain([other]);
            values.all(|old| prover.covers_part(schema, &Case::of(prover.old, std::slice::from_ref(old))))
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
