//! The prover's rule for `unevaluatedProperties` and `unevaluatedItems` in a node that kept its form.

use super::case::Case;
use super::cover::Prover;
use crate::json::{Json, recurse};
use crate::schema::keyword::{self, Role};

/// How far references and parts are followed.
const MAX_NESTING: usize = 32;

impl<'s, 'a> Prover<'s, 'a> {
    /// Whether a fact has the keyword too, judges at least the same parts by it, and is no wider.
    pub(super) fn leaves_no_more(&mut self, name: &str, new: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        let is_comparable = self.old.dialect == self.new.dialect && keyword::lookup(name).exists_in(self.old.dialect);
        is_comparable
            && case.facts().iter().any(|fact| {
                let (Some(was), Some(now)) = (fact.get(name), new.get(name)) else { return false };
                self.evaluates_as_much(&fact.retain(|other, _| other != name), new, 0)
                    && self.covers_part(now, &Case::of_one(self.old, was))
            })
    }

    /// Whether `new` evaluates each part that `old` does, of a value that both accept.
    fn evaluates_as_much(&mut self, old: &Json<'a>, new: &Json<'a>, nesting: usize) -> bool {
        nesting < MAX_NESTING
            && self.spend(1 + old.members().len())
            && old.keys().filter(|name| keyword::lookup(name).evaluates()).all(|name| {
                let (Some(was), Some(now)) = (old.get(name), new.get(name)) else { return false };
                recurse(|| self.keyword_evaluates_as_much(name, (old, was), (new, now), nesting + 1))
            })
    }

    fn keyword_evaluates_as_much(
        &mut self,
        name: &str,
        (old, was): (&Json<'a>, &Json<'a>),
        (new, now): (&Json<'a>, &Json<'a>),
        nesting: usize,
    ) -> bool {
        // A part that may fail without failing the whole must go on passing, or its annotations are lost.
        let keeps_passing = |prover: &mut Self, was: &Json<'a>, now: &Json<'a>| {
            prover.evaluates_as_much(was, now, nesting) && prover.covers(now, &Case::of_one(prover.old, was))
        };
        let is_paired = was.keys().eq(now.keys()) && was.items().len() == now.items().len();
        match name {
            "$ref" => match (self.old.target(old), self.new.target(new)) {
                (Some(was), Some(now)) => self.evaluates_as_much(&was.node, &now.node, nesting),
                _ => false,
            },
            "allOf" | "anyOf" | "oneOf" | "dependentSchemas" => {
                is_paired && was.children().zip(now.children()).all(|(was, now)| keeps_passing(self, was, now))
            }
            "then" | "else" => self.evaluates_as_much(was, now, nesting),
            "properties" | "patternProperties" | "prefixItems" => is_paired,
            "items" => was.is_array() == now.is_array() && was.items().len() == now.items().len(),
            _ if keyword::lookup(name).role == Role::InPlace || name == "contains" => {
                self.same(|same| same.keyword(name, old, new))
            }
            _ => true,
        }
    }
}
