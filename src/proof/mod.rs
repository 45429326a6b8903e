//! Whether one schema accepts everything that another does.
//!
//! `cover` splits the question by keyword, property and branch, and hands what it cannot decide to
//! the `jsonschema` crate's `covers`, through `oracle`. Without a proof, `witness` looks for a value
//! that shows a narrowing. Both have bounded work, so an answer may be undecided.

mod branches;
mod case;
mod cover;
mod objects;
mod oracle;
mod same;
mod sample;
mod unevaluated;
mod witness;

use serde::Serialize;

use crate::json::Json;
use crate::schema::{Schema, Types};
use case::Case;
use cover::Prover;

/// Whether a new schema accepts every call that an old one accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// They are equal as JSON.
    Same,
    /// It does.
    Proved,
    /// It does not, and a call shows it.
    Narrower,
    /// Neither a proof nor such a call was found. Treat it as a possible break.
    Unproved,
    /// The new catalog lacks the tool.
    Missing,
}

/// The verdict, and for `Narrower` a value that the validator confirmed `old` accepts and `new` rejects.
pub(crate) fn compare<'a>(old: &Schema<'a>, new: &Schema<'a>) -> (Verdict, Option<serde_json::Value>) {
    if old.source == new.source {
        return (Verdict::Same, None);
    }
    if is_wider(old, new) {
        return (Verdict::Proved, None);
    }
    match witness::find(old, new, &calls_of(old, new)) {
        Some(call) => (Verdict::Narrower, Some(call)),
        None => (Verdict::Unproved, None),
    }
}

/// Whether `new` is proved to accept every call that `old` accepts.
pub(crate) fn is_wider<'a>(old: &Schema<'a>, new: &Schema<'a>) -> bool {
    let case = calls_of(old, new);
    let (mut first, mut second) = (Prover::new(old, new), Prover::new(old, new));
    second.asks_freely = true;
    first.covers(&new.root, &case) || (first.has_held_back && second.covers(&new.root, &case))
}

/// What is known of each call that `old` accepts.
fn calls_of<'s, 'a>(old: &'s Schema<'a>, new: &Schema<'a>) -> Case<'s, 'a> {
    let mut roots = vec![old.root.clone()];
    // A call is an object, even where the old root does not say so or a `$ref` hides that it does.
    let types = Types::declared(&old.root).unwrap_or(Types::ALL);
    if types == Types::OBJECT || (types.contains(Types::OBJECT) && Types::declared(&new.root) == Some(Types::OBJECT)) {
        roots.push(Json::fields([("type", Types::OBJECT.to_json())]));
    }
    Case::of(old, &roots)
}

/// Whether a subschema of the old schema and one of the new both have a keyword with one meaning, or both lack it.
pub(crate) fn same_keyword<'a>(name: &str, old: (&Schema<'a>, &Json<'a>), new: (&Schema<'a>, &Json<'a>)) -> bool {
    same::Sameness::new(old.0, new.0).keyword(name, old.1, new.1)
}

/// Whether a subschema of the old schema and one of the new say the very same.
pub(crate) fn is_same<'a>(old: &Schema<'a>, old_node: &Json<'a>, new: &Schema<'a>, new_node: &Json<'a>) -> bool {
    same::Sameness::new(old, new).schemas(old_node, new_node)
}

/// Whether `node` is quickly proved to accept any value.
pub(crate) fn accepts_anything<'a>(schema: &Schema<'a>, node: &Json<'a>) -> bool {
    Prover::quick(schema).covers(node, &Case::of(schema, &[]))
}
