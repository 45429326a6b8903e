//! The prover's search among the branches of a new union.

use std::rc::Rc;

use super::case::Case;
use super::cover::Prover;
use crate::json::{Json, recurse};
use crate::schema::Types;

const EXCLUSION_STEPS: usize = 3;

#[derive(Clone)]
pub(super) struct Union<'a> {
    /// A branch that is only a union gives way to its own branches.
    branches: Rc<[Json<'a>]>,
    /// The one after the last that served.
    next: usize,
}

fn leaves<'a>(union: &Json<'a>, found: &mut Vec<Json<'a>>) {
    for branch in union.items() {
        match branch.get("anyOf").filter(|inner| branch.members().len() == 1 && inner.is_array()) {
            Some(inner) => recurse(|| leaves(inner, found)),
            None => found.push(branch.clone()),
        }
    }
}

impl<'s, 'a> Prover<'s, 'a> {
    /// Old branches are taken in order, and new ones mostly keep it, so the search goes on from where it last ended.
    pub(super) fn some_branch(&mut self, union: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        let Union { branches, next } = self.unions.get(&union.id()).cloned().unwrap_or_else(|| {
            let mut found = Vec::new();
            leaves(union, &mut found);
            Union { branches: found.into(), next: 0 }
        });
        let count = branches.len();
        let mut others = [count.saturating_sub(1)].into_iter().chain(1..count.saturating_sub(1)).filter(|&by| by > 0);
        let serves = |prover: &mut Self, index: usize| {
            let branch = branches.get(index).filter(|_| prover.fuel > 0);
            branch.is_some_and(|branch| !prover.excludes(branch, case) && prover.covers(branch, case))
        };
        let is_known = |prover: &mut Self, new: &Json<'a>| {
            case.known.iter().any(|old| old.bytes() == new.bytes() && prover.same(|same| same.schemas(old, new)))
        };
        let served = serves(self, next)
            .then_some(next)
            .or_else(|| branches.iter().position(|branch| is_known(self, branch)))
            .or_else(|| others.find_map(|by| Some((next + by) % count).filter(|&index| serves(self, index))));
        self.unions.insert(union.id(), Union { next: served.map_or(next, |index| (index + 1) % count), branches });
        served.is_some()
    }

    /// Whether a fact has a `oneOf` whose alternatives mean, one by one, just what these do.
    pub(super) fn is_respelled(&mut self, alternatives: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        case.all("oneOf").filter(|old| old.is_array() && old.items().len() == alternatives.items().len()).any(|old| {
            old.items()
                .iter()
                .zip(alternatives.items())
                .all(|(old, new)| self.covers(new, &Case::of_one(self.old, old)) && self.is_no_wider(new, old))
        })
    }

    /// Whether `new` surely rejects every value of the case, by its type or a discriminator.
    pub(super) fn excludes(&mut self, new: &Json<'a>, case: &Case<'s, 'a>) -> bool {
        let mut node = new;
        for _ in 0..8 {
            node = self.new.target(node).map_or(node, |target| &target.node);
        }
        if !node.is_object() || node.has("$ref") || !self.spend(EXCLUSION_STEPS) {
            return matches!(node, Json::Bool(false));
        }
        let all_rejected = |prover: &mut Self, node: &Json<'a>, case: &Case<'s, 'a>| {
            case.values().is_some_and(|values| values.iter().all(|value| prover.accepts(node, value) == Some(false)))
        };
        let by_discriminator = |prover: &mut Self| {
            let declared = |name: &str| node.get("properties")?.get(name).filter(|property| property.levels() <= 2);
            let forbidden =
                |name: &Json<'a>| name.as_str().is_some_and(|name| case.property(name).types == Types::NONE);
            case.required()
                .into_iter()
                .any(|name| declared(name).is_some_and(|property| all_rejected(prover, property, &case.property(name))))
                || node.get_items("required").iter().any(forbidden)
        };
        !case.types.overlaps(Types::allowed(node, self.new.dialect))
            || (case.types == Types::OBJECT && by_discriminator(self))
            || all_rejected(self, node, case)
    }
}
