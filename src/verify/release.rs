//! Whether a new version of a server breaks the callers of the last.

use std::collections::HashSet;

use super::change::{ReleaseChange, ReleaseChangeKind as Kind};
use super::declared::Survey;
use super::refusal::{Refusal, accepts};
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
    fn survey<'a>(&mut self, old: &Schema<'a>, new: &Schema<'a>, is_output: bool) -> Option<Survey> {
        if old.source == new.source {
            return None;
        }
        self.raise(Verdict::Proved);
        let survey = Survey::of(old, new, is_output);
        survey.changes.iter().for_each(|change| self.add(change.clone()));
        if survey.is_incomplete {
            self.add(ReleaseChange::new(Kind::Unproved, "the schemas are too intricate to compare"));
        }
        (!survey.is_incomplete).then_some(survey)
    }

    /// Adds a change for each part that `refusals` name, unless the walk by names has said the same.
    fn add_refusals(&mut self, survey: &Survey, kind: Kind, words: &str, refusals: Vec<Refusal>) {
        let mut parts = HashSet::new();
        for refusal in refusals.into_iter().filter(|refusal| !explains(survey, refusal)) {
            if parts.insert(refusal.part.clone()) {
                self.add(ReleaseChange::about(kind, refusal.part, &format!("{words} {}", refusal.value)));
                if kind == Kind::NarrowerArgument {
                    self.witness.get_or_insert(refusal.value);
                }
            }
        }
    }

    fn compare_inputs<'a>(&mut self, old: &Schema<'a>, new: &Schema<'a>) {
        let Some(survey) = self.survey(old, new, false) else { return };
        let (was, now) = (Schema::new(survey.old.apply(&old.root)), Schema::new(survey.new.apply(&new.root)));
        match proof::compare(&was, &now) {
            (_, Some(call)) if accepts(old, &call) => {
                let mut refusals = Refusal::all(&was, &now, call);
                refusals.retain(|refusal| accepts(old, &refusal.value));
                self.add_refusals(&survey, Kind::NarrowerArgument, "now rejects the call", refusals);
            }
            (Verdict::Same | Verdict::Proved, _) => {}
            _ if survey.breaks().next().is_some() => {}
            // The edits can cost a proof that the schemas as written allow.
            _ if proof::compare(old, new).0 == Verdict::Proved => {}
            _ => self.add(ReleaseChange::new(Kind::Unproved, "the arguments changed, and old calls may be refused")),
        }
        if self.is_safe() && !survey.new_branches.is_empty() && survey.new.is_empty() {
            let closed = Schema::new(survey.new_branches.apply(&new.root));
            if let (_, Some(call)) = proof::compare(&was, &closed) {
                let words = format!("no longer declares all of the call {call}");
                self.add(ReleaseChange::about(Kind::RemovedArgument, Refusal::of(&closed, call).part, &words));
            }
        }
    }

    /// Results flow the other way, so the old schema must accept all that the new one does.
    fn compare_outputs<'a>(&mut self, old: &Schema<'a>, new: &Schema<'a>) {
        let Some(survey) = self.survey(old, new, true) else { return };
        let was = Schema::new(survey.old.apply(&old.root));
        match proof::compare(new, &was) {
            (Verdict::Same | Verdict::Proved, _) => {}
            _ if proof::compare(new, old).0 == Verdict::Proved => {}
            (_, Some(result)) => {
                let refusals = Refusal::all(new, &was, result);
                self.add_refusals(&survey, Kind::WeakerOutput, "promises less: the output may now be", refusals);
            }
            _ if survey.breaks().next().is_some() => {}
            _ => self.add(ReleaseChange::new(Kind::Unproved, "the output changed, and may promise less")),
        }
    }
}

/// Whether a name that was removed or required accounts for `refusal`.
fn explains(survey: &Survey, refusal: &Refusal) -> bool {
    let is_within = |inner: &str, outer: &str| {
        outer.is_empty()
            || inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    survey.breaks().any(|change| match refusal.keyword() {
        "required" | "additionalProperties" | "unevaluatedProperties" => true,
        // A union does not say which of its members is at fault.
        "anyOf" | "oneOf" if is_within(&change.argument, &refusal.part) => true,
        _ => change.kind != Kind::RequiredArgument && is_within(&refusal.part, &change.argument),
    })
}
