//! `Compiled`: a validator for calls, with a bound on the work of listing errors.

use std::sync::Arc;

use jsonschema::{ValidationError, Validator};

use crate::catalog::{InputError, InputErrorKind};
use crate::json::{Json, encoding, recurse, with_stack_for};
use crate::schema::Schema;

/// The validator lists the errors of every branch of every union. Beyond this many steps, it is not asked to.
const MAX_STEPS: usize = 200_000;

#[derive(Clone, Debug)]
pub(super) struct Compiled(pub Arc<Validator>);

impl Compiled {
    pub fn accepts(&self, value: &Json<'_>) -> bool {
        with_stack_for(value.levels(), || self.0.is_valid(&value.to_value()))
    }

    /// Gives `read` the errors of `value`. `None` if listing them would take too long.
    pub fn with_errors<T>(
        &self,
        schema: &Schema<'_>,
        value: &Json<'_>,
        read: impl FnOnce(&[ValidationError<'_>]) -> T,
    ) -> Option<T> {
        let mut steps = MAX_STEPS;
        count_steps(schema, &schema.root, value, &mut steps)?;
        Some(with_stack_for(value.levels(), || {
            let value = value.to_value();
            read(&self.0.iter_errors(&value).collect::<Vec<_>>())
        }))
    }
}

/// Gives `read` the schema in `bytes`, which hold a JSON Schema or a tool that has one as its `inputSchema`.
pub(super) fn with_schema<T>(name: &str, bytes: Vec<u8>, read: impl FnOnce(&Schema<'_>) -> T) -> Result<T, InputError> {
    let (text, _) =
        encoding::decode(bytes).map_err(|cause| InputError::of_kind(InputErrorKind::Encoding, name, cause))?;
    let document =
        Json::parse_relaxed(&text).map_err(|cause| InputError::of_kind(InputErrorKind::Syntax, name, cause))?;
    Ok(read(&Schema::new(document.get("inputSchema").unwrap_or(&document).clone())))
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
