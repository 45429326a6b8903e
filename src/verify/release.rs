//! Whether a new version of a server breaks the callers of the last.

use serde_json::Value;

use super::change::{ReleaseChange, ReleaseChangeKind as Kind};
use super::declared::Survey;
use super::{Verified, doubt, input_pairs, is_capped, pairs};
use crate::catalog::{Catalog, Tool};
use crate::diagnostic::Severity;
use crate::json::{pointer, with_stack_for};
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
        let mut survey = Survey::of(old, new, is_output);
        // A proof would only find the same break again.
        let is_broken = survey.changes.iter().any(|change| change.severity == Severity::Error);
        survey.changes.drain(..).for_each(|change| self.add(change));
        if survey.is_incomplete {
            self.add(ReleaseChange::new(Kind::Unproved, "the schemas are too intricate to compare"));
        }
        (!is_broken && !survey.is_incomplete).then_some(survey)
    }

    fn compare_inputs<'a>(&mut self, old: &Schema<'a>, new: &Schema<'a>) {
        let Some(survey) = self.survey(old, new, false) else { return };
        let (was, now) = (Schema::new(survey.old.apply(&old.root)), Schema::new(survey.new.apply(&new.root)));
        match proof::compare(&was, &now) {
            (_, Some(call)) if accepts(old, &call) => {
                let words = format!("now rejects the call {call}");
                self.add(ReleaseChange::about(Kind::NarrowerArgument, refused_part(&now, &call), &words));
                self.witness = Some(call);
            }
            (Verdict::Same | Verdict::Proved, _) => {}
            // The edits can cost a proof that the schemas as written allow.
            _ if proof::compare(old, new).0 == Verdict::Proved => {}
            _ => self.add(ReleaseChange::new(Kind::Unproved, "the arguments changed, and old calls may be refused")),
        }
        if self.is_safe() && !survey.new_branches.is_empty() && survey.new.is_empty() {
            let closed = Schema::new(survey.new_branches.apply(&new.root));
            if let (_, Some(call)) = proof::compare(&was, &closed) {
                let words = format!("no longer declares all of the call {call}");
                self.add(ReleaseChange::about(Kind::RemovedArgument, refused_part(&closed, &call), &words));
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
                let words = format!("promises less: the output may now be {result}");
                self.add(ReleaseChange::about(Kind::WeakerOutput, refused_part(&was, &result), &words));
            }
            _ => self.add(ReleaseChange::new(Kind::Unproved, "the output changed, and may promise less")),
        }
    }
}

fn with_stack<T>(schema: &Schema<'_>, work: impl FnOnce() -> T) -> T {
    with_stack_for(schema.root.levels().max(400), work)
}

fn accepts(schema: &Schema<'_>, value: &Value) -> bool {
    with_stack(schema, || schema.validator().is_ok_and(|validator| validator.is_valid(value)))
}

/// The part of `value` that `schema` refuses first, spelled as the walk by names does.
fn refused_part(schema: &Schema<'_>, value: &Value) -> String {
    let first = || Some(schema.validator().ok()?.validate(value).err()?.instance_path().to_string());
    let (mut path, mut holder) = (String::new(), value);
    for token in pointer::tokens(&with_stack(schema, first).unwrap_or_default()) {
        if holder.is_array() {
            path += "[]";
            holder = &holder[token.parse::<usize>().unwrap_or_default()];
        } else {
            path += &format!("{}{token}", if path.is_empty() { "" } else { "." });
            holder = &holder[&*token];
        }
    }
    path
}
