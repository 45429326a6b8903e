//! Whether a new version of a server breaks the callers of the last.

use std::collections::HashSet;

use super::change::{ReleaseChange, ReleaseChangeKind as Kind};
use super::declared::Comparison;
use super::rejection::{Rejection, accepts};
use super::{Verified, doubt, input_pairs, is_capped, pairs};
use crate::catalog::{Catalog, Tool};
use crate::diagnostic::Severity;
use crate::proof::{self, Verdict};
use crate::schema::Schema;

/// Says for each tool of `old` what `new` changes for its callers.
///
/// Unlike [`verify`](crate::verify), it considers only declared arguments, and outputs too. So a new optional
/// argument passes, and a removed one is [`Verdict::Narrower`] like every other break.
pub fn verify_release(old: &Catalog, new: &Catalog) -> Vec<Verified> {
    let verified = |(mut verified, tool, counterpart): (Verified, &Tool, Option<&Tool>)| {
        let Some(counterpart) = counterpart else {
            verified.changes.push(ReleaseChange::about(Kind::RemovedTool, String::new(), "was removed"));
            return verified;
        };
        verified.verdict = Verdict::Same;
        for (was, now) in input_pairs(tool, counterpart) {
            verified.compare_inputs(&Schema::new(old.value_at(was)), &Schema::new(new.value_at(now)));
        }
        match (&tool.output_schema, &counterpart.output_schema) {
            (Some(was), Some(now)) => {
                let (was, now) = (old.value_at(Some(&was.value)), new.value_at(Some(&now.value)));
                verified.compare_outputs(&Schema::new(was), &Schema::new(now));
            }
            (Some(_), None) => verified.add(ReleaseChange::new(Kind::WeakerOutput, "the output schema was removed")),
            (None, _) => {}
        }
        if is_capped(old, tool) || is_capped(new, counterpart) {
            let message = "a capped schema is compared, so a change below the cut cannot be seen";
            verified.add(ReleaseChange::new(Kind::CappedSchema, message));
        }
        verified
    };
    pairs(old, new).into_iter().map(verified).collect()
}

impl Verified {
    fn raise(&mut self, verdict: Verdict) {
        if doubt(verdict) > doubt(self.verdict) {
            self.verdict = verdict;
        }
    }

    fn add(&mut self, change: ReleaseChange) {
        if change.severity == Severity::Error {
            self.raise(if change.kind == Kind::Unproved { Verdict::Unproved } else { Verdict::Narrower });
        }
        self.changes.push(change);
    }

    /// Adds what a walk by names finds. Gives the walk back unless there is nothing left to prove.
    fn comparison<'a>(&mut self, old: &Schema<'a>, new: &Schema<'a>, is_output: bool) -> Option<Comparison> {
        if old.source == new.source {
            return None;
        }
        self.raise(Verdict::Proved);
        let comparison = Comparison::of(old, new, is_output);
        comparison.changes.iter().for_each(|change| self.add(change.clone()));
        if comparison.is_incomplete {
            self.add(ReleaseChange::new(Kind::Unproved, "the schemas are too intricate to compare"));
        }
        (!comparison.is_incomplete).then_some(comparison)
    }

    /// Adds a change for each part that `rejections` name, unless the walk by names has said the same.
    fn add_rejections(&mut self, comparison: &Comparison, kind: Kind, words: &str, rejections: Vec<Rejection>) {
        let mut parts = HashSet::new();
        for rejection in rejections.into_iter().filter(|rejection| !explains(comparison, rejection)) {
            if parts.insert(rejection.part.clone()) {
                self.add(ReleaseChange::about(kind, rejection.part, &format!("{words} {}", rejection.value)));
                if kind == Kind::NarrowerArgument {
                    self.witness.get_or_insert(rejection.value);
                }
            }
        }
    }

    fn compare_inputs<'a>(&mut self, old: &Schema<'a>, new: &Schema<'a>) {
        let Some(comparison) = self.comparison(old, new, false) else { return };
        let (was, now) = (Schema::new(comparison.old.apply(&old.root)), Schema::new(comparison.new.apply(&new.root)));
        match proof::compare(&was, &now) {
            (_, Some(call)) if accepts(old, &call) => {
                let mut rejections = Rejection::all(&was, &now, call);
                rejections.retain(|rejection| accepts(old, &rejection.value));
                self.add_rejections(&comparison, Kind::NarrowerArgument, "now rejects the call", rejections);
            }
            (Verdict::Same | Verdict::Proved, _) => {}
            _ if comparison.breaks().next().is_some() => {}
            // The edits can cost a proof that the schemas as written allow.
            _ if proof::compare(old, new).0 == Verdict::Proved => {}
            _ => self.add(ReleaseChange::new(Kind::Unproved, "the arguments changed, and old calls may be refused")),
        }
        if self.is_safe() && !comparison.new_branches.is_empty() && comparison.new.is_empty() {
            let closed = Schema::new(comparison.new_branches.apply(&new.root));
            if let (_, Some(call)) = proof::compare(&was, &closed) {
                let words = format!("no longer declares all of the call {call}");
                self.add(ReleaseChange::about(Kind::RemovedArgument, Rejection::of(&closed, call).part, &words));
            }
        }
    }

    /// Results flow the other way, so the old schema must accept all that the new one does.
    fn compare_outputs<'a>(&mut self, old: &Schema<'a>, new: &Schema<'a>) {
        let Some(comparison) = self.comparison(old, new, true) else { return };
        let was = Schema::new(comparison.old.apply(&old.root));
        match proof::compare(new, &was) {
            (Verdict::Same | Verdict::Proved, _) => {}
            _ if proof::compare(new, old).0 == Verdict::Proved => {}
            (_, Some(result)) => {
                let rejections = Rejection::all(new, &was, result);
                self.add_rejections(
                    &comparison,
                    Kind::WeakerOutput,
                    "promises less: the output may now be",
                    rejections,
                );
            }
            _ if comparison.breaks().next().is_some() => {}
            _ => self.add(ReleaseChange::new(Kind::Unproved, "the output changed, and may promise less")),
        }
    }
}

/// Whether a name that was removed or required accounts for `rejection`.
fn explains(comparison: &Comparison, rejection: &Rejection) -> bool {
    let is_within = |inner: &str, outer: &str| {
        outer.is_empty()
            || inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    comparison.breaks().any(|change| match rejection.keyword() {
        "required" | "additionalProperties" | "unevaluatedProperties" => true,
        // A union does not say which of its members is at fault.
        "anyOf" | "oneOf" if is_within(&change.argument, &rejection.part) => true,
        _ => change.kind != Kind::RequiredArgument && is_within(&rejection.part, &change.argument),
    })
}
