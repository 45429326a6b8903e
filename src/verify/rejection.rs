//! Values that one schema accepts and another refuses, one for each place that refuses any.

use serde_json::Value;

use crate::json::{Json, pointer, recurse, with_stack_for};
use crate::proof;
use crate::schema::Schema;

/// Each further value costs a proof of the whole schema.
const MAX_PROOFS: usize = 20;

pub(super) struct Rejection {
    pub value: Value,
    /// The part of the value that is refused first, spelled as the walk by names does.
    pub part: String,
    /// The keyword that refuses it, as a JSON Pointer into the schema.
    location: String,
}

impl Rejection {
    pub fn of(judge: &Schema<'_>, value: Value) -> Self {
        let first = || {
            let error = judge.validator().ok()?.validate(&value).err()?.to_owned();
            Some((error.instance_path().to_string(), error.schema_path().to_string()))
        };
        let (place, location) = with_stack(judge, first).unwrap_or_default();
        let (mut part, mut holder) = (String::new(), &value);
        for token in pointer::tokens(&place) {
            if holder.is_array() {
                part += "[]";
                holder = &holder[token.parse::<usize>().unwrap_or_default()];
            } else {
                part += &format!("{}{token}", if part.is_empty() { "" } else { "." });
                holder = &holder[&*token];
            }
        }
        Self { value, part, location }
    }

    /// The rejection of `value`, and those that turn up as each refusing keyword is taken out of `judge`.
    pub fn all<'a>(source: &Schema<'a>, judge: &Schema<'a>, value: Value) -> Vec<Self> {
        let (mut found, mut relaxed) = (vec![Self::of(judge, value)], judge.source.clone());
        while let Some(last) = found.last().filter(|_| found.len() < MAX_PROOFS) {
            let next = without(&relaxed, &pointer::tokens(&last.location).collect::<Vec<_>>());
            if next.is(&relaxed) {
                break;
            }
            relaxed = next;
            let lenient = Schema::new(relaxed.clone());
            // Beside `unevaluatedProperties`, a schema with a keyword less can refuse more.
            let Some(value) = proof::compare(source, &lenient).1.filter(|value| !accepts(judge, value)) else { break };
            found.push(Self::of(&lenient, value));
        }
        found
    }

    pub fn keyword(&self) -> &str {
        self.location.rsplit('/').next().unwrap_or_default()
    }
}

fn without<'a>(node: &Json<'a>, tokens: &[std::borrow::Cow<'_, str>]) -> Json<'a> {
    let Some((token, rest)) = tokens.split_first() else { return node.clone() };
    if rest.is_empty() {
        return node.retain(|name, _| name != token);
    }
    let mut indices = 0usize..;
    node.map_children(|key, child| {
        let is_on_path = key.map_or_else(|| indices.next() == token.parse().ok(), |key| key == token);
        if is_on_path { recurse(|| without(child, rest)) } else { child.clone() }
    })
}

fn with_stack<T>(schema: &Schema<'_>, work: impl FnOnce() -> T) -> T {
    with_stack_for(schema.root.levels().max(400), work)
}

pub(super) fn accepts(schema: &Schema<'_>, value: &Value) -> bool {
    with_stack(schema, || schema.validator().is_ok_and(|validator| validator.is_valid(value)))
}
