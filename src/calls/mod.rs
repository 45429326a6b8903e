//! Holds a model's calls to a tool's original input schema, which gives back what a rewrite loses.
//!
//! ```
//! use schemacap::calls::{InputSchema, Judgement};
//!
//! let text = r#"{"type": "object", "properties": {"limit": {"type": "integer", "maximum": 50}}}"#;
//! let schema = InputSchema::parse("search", text)?;
//! assert_eq!(schema.judge(r#"{"limit": 8}"#), Judgement::Valid);
//! assert_eq!(schema.judge(r#"{"limit": "8"}"#), Judgement::Repaired(r#"{"limit":8}"#.into()));
//! assert!(matches!(schema.judge(r#"{"limit": 80}"#), Judgement::Invalid(why) if why.contains("/limit")));
//! # Ok::<(), schemacap::InputError>(())
//! ```

mod explain;
mod repair;
mod strict;

pub use strict::StrictSchema;

use std::sync::Arc;

use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind;

use crate::InputError;
use crate::json::{Json, encoding, recurse, with_stack_for};
use crate::schema::Schema;

/// The validator lists the errors of every branch of every union. Beyond this many steps, it is not asked to.
const MOST_STEPS: usize = 200_000;

/// What the proxy does with a call that the original schema rejects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CallMode {
    /// It is forwarded as it is.
    #[default]
    Pass,
    /// It is repaired if it can be, and else forwarded.
    Repair,
    /// It is repaired if it can be, and else answered with a tool error.
    Check,
}

/// What an [`InputSchema`] makes of the arguments of a call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Judgement {
    /// The schema accepts them, or they cannot be judged exactly, as with a number beyond 64 bits.
    Valid,
    /// It accepts these instead, in which strings of JSON were parsed and nulls dropped.
    Repaired(String),
    /// It rejects them. The text tells a model where, why, and what the schema says there.
    Invalid(String),
}

/// A compiled input schema. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct InputSchema {
    text: Arc<str>,
    validator: Arc<Validator>,
}

impl InputSchema {
    /// Reads a JSON Schema, or a tool that has one as its `inputSchema`. `name` stands for it in an error.
    pub fn parse(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self, InputError> {
        with_schema(name, bytes.into(), |schema| {
            let validator = schema.validator().map_err(|cause| format!("not a usable schema: {cause}"))?;
            Ok(Self { text: schema.source.compact().into(), validator: Arc::new(validator) })
        })
    }

    /// Judges `arguments`, which are JSON.
    pub fn judge(&self, arguments: &str) -> Judgement {
        match Json::parse_lenient(arguments) {
            Ok((value, _)) if !self.accepts(&value) && is_exact(&value, arguments) => self.judge_rejected(&value),
            _ => Judgement::Valid,
        }
    }

    fn accepts(&self, value: &Json<'_>) -> bool {
        with_stack_for(value.levels(), || self.validator.is_valid(&value.to_value()))
    }

    fn judge_rejected(&self, value: &Json<'_>) -> Judgement {
        let schema = Schema::new(Json::parse(&self.text).unwrap_or(Json::Null));
        if let Some(repaired) = repair::repair(self, &schema, value) {
            return Judgement::Repaired(repaired);
        }
        let explained = self.with_errors(&schema, value, |errors| {
            let gave_up = |error: &jsonschema::ValidationError<'_>| {
                matches!(error.kind(), ValidationErrorKind::BacktrackLimitExceeded { .. })
            };
            (!errors.iter().any(gave_up)).then(|| explain::explain(&schema, errors))
        });
        explained.unwrap_or_else(|| Some(explain::in_outline(&schema))).map_or(Judgement::Valid, Judgement::Invalid)
    }

    /// `None` if listing the errors would take too long.
    fn with_errors<T>(
        &self,
        schema: &Schema<'_>,
        value: &Json<'_>,
        read: impl FnOnce(&[jsonschema::ValidationError<'_>]) -> T,
    ) -> Option<T> {
        let mut steps = MOST_STEPS;
        count_steps(schema, &schema.root, value, &mut steps)?;
        Some(with_stack_for(value.levels(), || {
            let value = value.to_value();
            read(&self.validator.iter_errors(&value).collect::<Vec<_>>())
        }))
    }
}

fn with_schema<T>(
    name: &str,
    bytes: Vec<u8>,
    read: impl FnOnce(&Schema<'_>) -> Result<T, String>,
) -> Result<T, InputError> {
    let parse = || {
        let (text, _) = encoding::decode(bytes)?;
        let document = Json::parse_relaxed(&text)?;
        read(&Schema::new(document.get("inputSchema").unwrap_or(&document).clone()))
    };
    parse().map_err(|cause| InputError::new(name, cause))
}

/// Whether the validator saw what the server will.
fn is_exact(value: &Json<'_>, text: &str) -> bool {
    fn is_held(value: &Json<'_>) -> bool {
        match value {
            Json::Number(digits) if !digits.as_str().contains(['.', 'e', 'E']) => {
                digits.as_str().parse::<i64>().is_ok()
            }
            Json::Number(_) => value.as_f64().is_some_and(f64::is_finite),
            _ => value.children().all(|child| recurse(|| is_held(child))),
        }
    }
    // Strict JSON has no `NaN`, which was read as null.
    is_held(value) && Json::parse(text).is_ok()
}

/// Counts down the subschemas that a validator applies to `value` and its parts if it never stops early.
fn count_steps(schema: &Schema<'_>, node: &Json<'_>, value: &Json<'_>, left: &mut usize) -> Option<()> {
    *left = left.checked_sub(1)?;
    let parts = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|name| node.get_items(name));
    let same = parts
        .chain(["then", "else"].into_iter().filter_map(|name| node.get(name)))
        .chain(schema.target(node).map(|target| &target.node));
    let declared = |key: &str| node.get("properties").and_then(|all| all.get(key)).or(node.get("additionalProperties"));
    let members = value.members().iter().filter_map(|(key, member)| Some((declared(key.as_str())?, member)));
    let items = node.get("items").into_iter().flat_map(|items| value.items().iter().map(move |item| (items, item)));
    let mut inner = same.map(|inner| (inner, value)).chain(members).chain(items);
    inner.try_for_each(|(node, value)| recurse(|| count_steps(schema, node, value, left)))
}
