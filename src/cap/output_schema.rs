//! A tool's output schema, which a capped result must go on satisfying.

use std::sync::Arc;

use super::notice;
use crate::json::{Json, encoding, with_stack_for};
use crate::schema::Schema;
use crate::schema::validity::UnusableSchema;
use crate::{Catalog, InputError, InputErrorKind};

/// The schema that a result's `structuredContent` must go on satisfying.
#[derive(Clone, Debug)]
pub struct OutputSchema {
    pub(super) text: Arc<str>,
    /// `None` if the schema is not known.
    validator: Option<Arc<jsonschema::Validator>>,
}

impl OutputSchema {
    /// Reads a JSON Schema, or a tool that has one as its `outputSchema`.
    ///
    /// A catalog of several tools is refused; see [`of_tool`](Self::of_tool).
    pub fn parse(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self, InputError> {
        let (text, _) = encoding::decode(bytes.into())
            .map_err(|cause| InputError::of_kind(InputErrorKind::Encoding, name, cause))?;
        let document = Json::parse_relaxed(&text);
        // Any object is a schema, so a catalog would pass for one that allows everything.
        let is_single =
            |document: &Json<'_>| ["name", "type", "properties", "outputSchema"].iter().any(|key| document.has(key));
        if !document.as_ref().is_ok_and(is_single)
            && let Some(catalog) = Catalog::parse(name, text.as_str()).ok().filter(|found| !found.is_bare_schema())
        {
            return match catalog.tools.as_slice() {
                [only] => Self::of_tool(&catalog, &only.name),
                all => Err(InputError::of_kind(
                    InputErrorKind::Ambiguous,
                    name,
                    format!("a catalog of {} tools, not one schema: name the tool", all.len()),
                )),
            };
        }
        let document = document.map_err(|cause| InputError::of_kind(InputErrorKind::Syntax, name, cause))?;
        Self::of(document.get("outputSchema").unwrap_or(&document)).map_err(|error| unusable(name, error))
    }

    /// The output schema of one tool in a catalog. Fails if there is no such tool, or if it has none.
    pub fn of_tool(catalog: &Catalog, tool: &str) -> Result<Self, InputError> {
        let name = catalog.name();
        match catalog.tools.iter().find(|listed| listed.name == tool).map(|found| &found.output_schema) {
            Some(Some(schema)) => {
                Self::of(&catalog.value_at(Some(&schema.value))).map_err(|error| unusable(name, error))
            }
            Some(None) => Err(InputError::new(name, format!("`{tool}` has no output schema"))),
            None => Err(InputError::new(name, format!("no tool is named `{tool}`"))),
        }
    }

    pub(crate) fn of(schema: &Json<'_>) -> Result<Self, UnusableSchema> {
        let validator = Schema::new(schema.clone()).validator()?;
        Ok(Self { text: schema.compact().into(), validator: Some(Arc::new(validator)) })
    }

    pub(super) fn accepts(&self, value: &Json<'_>) -> bool {
        match &self.validator {
            Some(validator) => with_stack_for(value.levels(), || validator.is_valid(&value.to_value())),
            None => !value.items().iter().any(|item| notice::is_notice(&item.unfolded())),
        }
    }

    /// Stands for any schema that the proxy may have advertised. Such a schema requires nothing at its root
    /// and has a place for the notice there, so a result stays valid if each part of it is whole or gone.
    pub(crate) fn unknown() -> Self {
        Self { text: r#"{"additionalProperties": {"enum": []}, "items": {"enum": []}}"#.into(), validator: None }
    }

    pub(super) fn is_unknown(&self) -> bool {
        self.validator.is_none()
    }
}

fn unusable(name: &str, error: UnusableSchema) -> InputError {
    InputError::new(name, format!("not a usable schema: {error}")).with_source(error)
}
