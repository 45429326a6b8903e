//! Undoes what clients and models do to a call: a value sent as a string, and null for an absent argument.
//!
//! The validator's errors say where to try, and a repair counts only once the validator accepts it.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;

use super::InputSchema;
use crate::json::{Json, pointer, recurse};
use crate::schema::Schema;

/// A string may hold an object that holds another such string, but not often.
const MOST_ROUNDS: usize = 4;
const MOST_ATTEMPTS: usize = 64;

/// The pointers to the strings to parse and the nulls to drop.
type Edits = Vec<String>;

/// The repaired arguments as compact JSON.
pub(super) fn repair(input: &InputSchema, schema: &Schema<'_>, value: &Json<'_>) -> Option<String> {
    let mut attempts = MOST_ATTEMPTS;
    search(input, schema, value, MOST_ROUNDS, &mut attempts)
}

fn search(
    input: &InputSchema,
    schema: &Schema<'_>,
    value: &Json<'_>,
    rounds: usize,
    attempts: &mut usize,
) -> Option<String> {
    let rounds = rounds.checked_sub(1)?;
    let mut ways = input.with_errors(schema, value, |errors| for_all(errors, value))?;
    ways.iter_mut().for_each(|edits| edits.sort());
    ways.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    ways.dedup();
    for edits in ways {
        *attempts = attempts.checked_sub(1)?;
        let mut text = String::new();
        write_edited(value, &mut String::new(), &edits, &mut text);
        let Ok(edited) = Json::parse(&text) else { continue };
        let repaired = if input.accepts(&edited) {
            Some(edited.compact())
        } else {
            search(input, schema, &edited, rounds, attempts)
        };
        if repaired.is_some() {
            return repaired;
        }
    }
    None
}

/// The ways in which all of `errors` might go.
fn for_all(errors: &[ValidationError<'_>], root: &Json<'_>) -> Vec<Edits> {
    errors.iter().fold(vec![Edits::new()], |mut ways, error| match for_one(error, root).as_slice() {
        [only] => {
            ways.iter_mut().for_each(|edits| edits.extend_from_slice(only));
            ways
        }
        own => ways
            .iter()
            .flat_map(|edits| own.iter().map(move |more| [&edits[..], more].concat()))
            .take(MOST_ATTEMPTS)
            .collect(),
    })
}

fn for_one(error: &ValidationError<'_>, root: &Json<'_>) -> Vec<Edits> {
    let at = error.instance_path().as_str();
    let Some(value) = pointer::get(root, at) else { return Vec::new() };
    let is_member =
        || at.rsplit_once('/').and_then(|(parent, _)| pointer::get(root, parent)).is_some_and(Json::is_object);
    match (value, error.kind()) {
        (Json::Null, _) if is_member() => vec![vec![at.to_owned()]],
        (Json::String(text), _) if Json::parse(text.as_str()).is_ok_and(|inner| inner.as_str().is_none()) => {
            vec![vec![at.to_owned()]]
        }
        (
            _,
            ValidationErrorKind::AdditionalProperties { unexpected }
            | ValidationErrorKind::UnevaluatedProperties { unexpected },
        ) if unexpected.iter().all(|name| value.get(name) == Some(&Json::Null)) => {
            vec![unexpected.iter().map(|name| pointer::join(at, name)).collect()]
        }
        (_, ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context }) => {
            let mut ways: Vec<Edits> = context.iter().flat_map(|branch| recurse(|| for_all(branch, root))).collect();
            ways.sort_by_key(Vec::len);
            ways.dedup();
            ways
        }
        _ => Vec::new(),
    }
}

/// `edits` are sorted. All else keeps its spelling.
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
        if *child != Json::Null || edits.binary_search(at).is_err() {
            out.push_str(std::mem::replace(&mut separator, ","));
            out.extend(value.members().get(index).map(|(key, _)| Json::String(key.clone()).compact() + ":"));
            recurse(|| write_edited(child, at, edits, out));
        }
        at.truncate(length);
    }
    out.push(if value.is_array() { ']' } else { '}' });
}
