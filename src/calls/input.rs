//! `InputSchema`, which judges one call, and its `Judgement`.

use std::sync::Arc;

use jsonschema::error::ValidationErrorKind;

use super::compiled::{Compiled, with_schema};
use super::{explain, repair};
use crate::catalog::InputError;
use crate::json::{Json, recurse};
use crate::schema::Schema;

/// What an [`InputSchema`] makes of the arguments of a call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Judgement {
    /// The schema accepts them, or they cannot be judged exactly, as with a number beyond 64 bits.
    Valid,
    /// It accepts these instead, in which strings of JSON were parsed, and nulls and empty strings were dropped.
    Repaired(String),
    /// It rejects them. The text tells a model where, why, and what the schema says there.
    Invalid(String),
}

/// A compiled input schema. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct InputSchema {
    text: Arc<str>,
    pub(super) compiled: Compiled,
}

impl InputSchema {
    /// Reads a JSON Schema, or a tool that has one as its `inputSchema`. `name` stands for it in an error.
    pub fn parse(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self, InputError> {
        with_schema(name, bytes.into(), |schema| {
            let unusable = |cause| InputError::new(name, format!("not a usable schema: {cause}")).with_source(cause);
            let validator = schema.validator().map_err(unusable)?;
            Ok(Self { text: schema.source.compact().into(), compiled: Compiled(Arc::new(validator)) })
        })?
    }

    /// Judges `arguments`, which are JSON.
    pub fn judge(&self, arguments: &str) -> Judgement {
        match Json::parse_lenient(arguments) {
            Ok((value, _)) if !self.compiled.accepts(&value) && is_exact(&value, arguments) => {
                self.judge_rejected(&value)
            }
            _ => Judgement::Valid,
        }
    }

    fn judge_rejected(&self, value: &Json<'_>) -> Judgement {
        let schema = Schema::new(Json::parse(&self.text).unwrap_or(Json::Null));
        if let Some(repaired) = repair::repair(&self.compiled, &schema, value) {
            return Judgement::Repaired(repaired);
        }
        let explained = self.compiled.with_errors(&schema, value, |errors| {
            let gave_up = |error: &jsonschema::ValidationError<'_>| {
                matches!(error.kind(), ValidationErrorKind::BacktrackLimitExceeded { .. })
            };
            (!errors.iter().any(gave_up)).then(|| explain::explain(&schema, errors))
        });
        explained.unwrap_or_else(|| Some(explain::in_outline(&schema))).map_or(Judgement::Valid, Judgement::Invalid)
    }
}

/// Whether the validator sees the same value that the server will, with no number rounded.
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
