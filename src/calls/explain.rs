//! Tells a model what is wrong with its call, and shows it the part of the schema that it may never have seen.

use std::cmp::Reverse;
use std::fmt::Write;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;

use crate::json::{Json, pointer, recurse};
use crate::schema::{Schema, validity};
use crate::widen::{Cut, Draft, Hints, prose};

const LEAD: &str = "Invalid arguments; the tool was not called.";
const MAX_ERRORS: usize = 3;
const MAX_CAUSE_CHARS: usize = 300;
const MAX_SCHEMA_BYTES: usize = 700;

pub(super) fn explain(schema: &Schema<'_>, errors: &[ValidationError<'_>]) -> String {
    let errors = nearest(errors);
    let mut out = LEAD.to_owned();
    for error in errors.iter().take(MAX_ERRORS) {
        let at = Some(error.instance_path().as_str()).filter(|at| !at.is_empty()).unwrap_or("the top level");
        let cause = error.masked_with(validity::brief(error.instance())).to_string();
        let _ = write!(out, "\nAt {at:.200}: {}", prose::first_sentences(&cause, MAX_CAUSE_CHARS));
        let holder =
            error.schema_path().as_str().rsplit_once('/').and_then(|(holder, _)| pointer::get(&schema.root, holder));
        let missing = match error.kind() {
            ValidationErrorKind::Required { property } => {
                holder.and_then(|holder| holder.get("properties")?.get(property.as_str()?))
            }
            _ => None,
        };
        if let Some(node) = missing.or(holder).filter(|node| node.is_object()) {
            let _ = write!(
                out,
                "\n  {}: {}",
                if missing.is_some() { "Its schema" } else { "The schema there" },
                excerpt(schema, node)
            );
        }
    }
    if errors.len() > MAX_ERRORS {
        let _ = write!(out, "\nThere are {} more errors.", errors.len() - MAX_ERRORS);
    }
    out
}

/// For a call whose errors would take too long to list.
pub(super) fn in_outline(schema: &Schema<'_>) -> String {
    format!("{LEAD}\nThe call is too deeply nested to say where.\n  The schema: {}", excerpt(schema, &schema.root))
}

/// The errors, with those of the branch that came nearest in the place of each union's.
fn nearest<'e, 'i>(errors: &'e [ValidationError<'i>]) -> Vec<&'e ValidationError<'i>> {
    let of_one = |error: &'e ValidationError<'i>| {
        let (ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context }) = error.kind()
        else {
            return vec![error];
        };
        let depth = |error: &ValidationError<'_>| error.instance_path().as_str().matches('/').count();
        let here = depth(error);
        let distance = |branch: &Vec<&ValidationError<'_>>| {
            let is_choice = |error: &ValidationError<'_>| {
                matches!(error.kind(), ValidationErrorKind::Constant { .. } | ValidationErrorKind::Enum { .. })
            };
            let is_other_type = branch.iter().any(|inner| {
                depth(inner) == here && (is_choice(inner) || matches!(inner.kind(), ValidationErrorKind::Type { .. }))
            });
            let is_other_case = branch.iter().any(|inner| depth(inner) == here + 1 && is_choice(inner));
            (is_other_type, is_other_case, branch.len(), Reverse(branch.iter().map(|inner| depth(inner)).min()))
        };
        let best = context.iter().map(|branch| recurse(|| nearest(branch))).min_by_key(distance);
        // Where no branch is for this kind of value, the union as a whole says more than any one.
        best.filter(|best| !best.is_empty() && !distance(best).0).unwrap_or_else(|| vec![error])
    };
    errors.iter().flat_map(of_one).collect()
}

/// `node` as it is if that is short and stands alone, or else its own scalars and a sketch of the rest.
fn excerpt<'a>(schema: &Schema<'a>, node: &Json<'a>) -> String {
    if let Some(whole) =
        (node.bytes() <= MAX_SCHEMA_BYTES).then(|| node.compact()).filter(|whole| !whole.contains("\"$ref\""))
    {
        return whole;
    }
    let scalars = node.retain(|name, value| {
        value.levels() == 0 && !name.starts_with('$') && (name == "description" || value.bytes() <= 100)
    });
    let mut draft = Draft::new(&scalars, schema.dialect);
    if let Some(text) = node.get_str("description") {
        draft.set("description", Json::string(&prose::first_sentences(text, MAX_CAUSE_CHARS)));
    }
    Hints::new(schema, Cut::Portable, MAX_SCHEMA_BYTES).add(&mut draft, node);
    draft.node.compact()
}
