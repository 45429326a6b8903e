//! Undoes what clients and models do to a call: a value sent as a string, and null or `""` for an absent argument.
//!
//! The validator's errors say where to try, and a repair counts only once the validator accepts it. A string that is
//! not empty changes only where the schema allows no string, since `"1.10"` and 1.1 do not mean the same.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::compiled::Compiled;
use crate::json::{Json, pointer, recurse};
use crate::schema::Schema;

/// A string may hold an object that holds another such string, but not often.
const MAX_ROUNDS: usize = 4;
const MAX_ATTEMPTS: usize = 64;

/// The pointers to the strings to parse, and to the nulls and empty strings to drop.
type Repairs = Vec<String>;

/// The repaired arguments as compact JSON.
pub(super) fn repair(compiled: &Compiled, schema: &Schema<'_>, value: &Json<'_>) -> Option<String> {
    RepairSearch { compiled, schema, attempts: MAX_ATTEMPTS }.run(value, &[], MAX_ROUNDS)
}

struct RepairSearch<'s, 'a> {
    compiled: &'s Compiled,
    schema: &'s Schema<'a>,
    attempts: usize,
}

impl RepairSearch<'_, '_> {
    /// `edited` has the places that earlier rounds changed. None changes again, so `"null"` is never dropped.
    fn run(&mut self, value: &Json<'_>, edited: &[String], rounds: usize) -> Option<String> {
        let rounds = rounds.checked_sub(1)?;
        let mut ways = self.compiled.with_errors(self.schema, value, |errors| for_all(errors, value))?;
        ways.iter_mut().for_each(|edits| edits.sort());
        ways.retain(|edits| !edited.iter().any(|at| edits.binary_search(at).is_ok()));
        ways.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        ways.dedup();
        for edits in ways {
            self.attempts = self.attempts.checked_sub(1)?;
            let mut text = String::new();
            write_edited(value, &mut String::new(), &edits, &mut text);
            let Ok(new) = Json::parse(&text) else { continue };
            let repaired = if self.compiled.accepts(&new) {
                Some(new.compact())
            } else {
                self.run(&new, &[edited, &edits].concat(), rounds)
            };
            if repaired.is_some() {
                return repaired;
            }
        }
        None
    }
}

/// The sets of edits that might each remove all of `errors`.
fn for_all(errors: &[ValidationError<'_>], root: &Json<'_>) -> Vec<Repairs> {
    let mistyped = mistyped_strings(errors);
    errors.iter().fold(vec![Repairs::new()], |mut ways, error| match for_one(error, root, &mistyped).as_slice() {
        [only] => {
            ways.iter_mut().for_each(|edits| edits.extend_from_slice(only));
            ways
        }
        own => ways
            .iter()
            .flat_map(|edits| own.iter().map(move |more| [&edits[..], more].concat()))
            .take(MAX_ATTEMPTS)
            .collect(),
    })
}

fn for_one(error: &ValidationError<'_>, root: &Json<'_>, mistyped: &FxHashSet<&str>) -> Vec<Repairs> {
    let at = error.instance_path().as_str();
    let Some(value) = pointer::get(root, at) else { return Vec::new() };
    let is_member =
        || at.rsplit_once('/').and_then(|(parent, _)| pointer::get(root, parent)).is_some_and(Json::is_object);
    match (value, error.kind()) {
        _ if is_blank(value) && is_member() => vec![vec![at.to_owned()]],
        (Json::String(text), _) if mistyped.contains(at) => {
            let holds_value = Json::parse(text.as_str())
                .is_ok_and(|inner| inner.as_str().is_none() && inner.as_f64().is_none_or(f64::is_finite));
            holds_value.then(|| vec![at.to_owned()]).into_iter().collect()
        }
        (
            _,
            ValidationErrorKind::AdditionalProperties { unexpected }
            | ValidationErrorKind::UnevaluatedProperties { unexpected },
        ) if unexpected.iter().all(|name| value.get(name) == Some(&Json::Null)) => {
            vec![unexpected.iter().map(|name| pointer::join(at, name)).collect()]
        }
        (Json::Object(_) | Json::Array(_), _) => {
            let mut ways: Vec<Repairs> =
                branches(error).iter().flat_map(|branch| recurse(|| for_all(branch, root))).collect();
            let mut meant = FxHashSet::default();
            branches(error).iter().for_each(|branch| strings_in_place(branch, &mut meant));
            ways.retain(|edits| !edits.iter().any(|at| meant.contains(at.as_str())));
            ways.sort_by_key(Vec::len);
            ways.dedup();
            ways
        }
        _ => Vec::new(),
    }
}

fn is_blank(value: &Json<'_>) -> bool {
    *value == Json::Null || value.as_str() == Some("")
}

/// The errors of each branch, if `error` is that of a union.
fn branches<'e>(error: &'e ValidationError<'_>) -> &'e [Vec<ValidationError<'static>>] {
    match error.kind() {
        ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } => context,
        _ => &[],
    }
}

/// The places at which a string stands although, by these errors, no string at all is allowed there.
fn mistyped_strings<'e>(errors: &'e [ValidationError<'_>]) -> FxHashSet<&'e str> {
    let strings = errors.iter().filter(|error| error.instance().is_string() && rules_out_strings(error));
    strings.map(|error| error.instance_path().as_str()).collect()
}

fn rules_out_strings(error: &ValidationError<'_>) -> bool {
    match error.kind() {
        ValidationErrorKind::Type { .. } | ValidationErrorKind::FalseSchema => true,
        ValidationErrorKind::Constant { expected_value } => !expected_value.is_string(),
        ValidationErrorKind::Enum { options } => {
            !options.as_array().is_some_and(|all| all.iter().any(Value::is_string))
        }
        _ => {
            let is_ruled_out = |branch: &Vec<ValidationError<'_>>| recurse(|| branch.iter().any(rules_out_strings));
            !branches(error).is_empty() && branches(error).iter().all(is_ruled_out)
        }
    }
}

/// Adds the places at which one branch of a union takes strings, although not the one that stands there.
///
/// A branch that the call cannot have meant adds none: it lacks a required property, or has another discriminator.
fn strings_in_place<'e>(branch: &'e [ValidationError<'_>], found: &mut FxHashSet<&'e str>) {
    let mistyped = mistyped_strings(branch);
    let is_choice = |error: &&ValidationError<'_>| {
        matches!(error.kind(), ValidationErrorKind::Constant { .. } | ValidationErrorKind::Enum { .. })
            && !mistyped.contains(error.instance_path().as_str())
    };
    if branch.iter().any(|error| matches!(error.kind(), ValidationErrorKind::Required { .. })) {
        return;
    }
    let wrong_choices: Vec<&str> =
        branch.iter().filter(is_choice).map(|error| error.instance_path().as_str()).collect();
    for error in branch {
        let at = error.instance_path().as_str();
        match error.instance().as_str() {
            _ if wrong_choices.iter().any(|other| *other != at) => {}
            Some(text) => found.extend((!text.is_empty() && !mistyped.contains(at)).then_some(at)),
            None => branches(error).iter().for_each(|inner| recurse(|| strings_in_place(inner, found))),
        }
    }
}

/// Writes `value` with the `edits`, which are sorted. All else keeps its spelling.
fn write_edited(value: &Json<'_>, at: &mut String, edits: &[String], out: &mut String) {
    if value.levels() == 0 {
        return match value.as_str().filter(|_| edits.binary_search(at).is_ok()) {
            Some(json) => out.push_str(json),
            None => out.push_str(&value.compact()),
        };
    }
    out.push(if value.is_array() { '[' } else { '{' });
    let mut separator = "";
    for (index, child) in value.children().enumerate() {
        let length = at.len();
        pointer::push_child(at, value, index);
        if !is_blank(child) || edits.binary_search(at).is_err() {
            out.push_str(std::mem::replace(&mut separator, ","));
            out.extend(value.members().get(index).map(|(key, _)| Json::String(key.clone()).compact() + ":"));
            recurse(|| write_edited(child, at, edits, out));
        }
        at.truncate(length);
    }
    out.push(if value.is_array() { ']' } else { '}' });
}
