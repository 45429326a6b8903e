//! OpenAI's strict mode, which no widening can meet: a schema in its dialect, and the way back from its calls.

mod ambiguity;
mod build;
mod shape;

use std::sync::Arc;

use super::compiled::with_schema;
use super::input::InputSchema;
use crate::catalog::InputError;
use crate::json::Json;
use crate::schema::{Schema, size};
use build::{Bounds, Strict};
use shape::StrictShapes;

const MAX_LEVELS: usize = 10;
const MAX_PROPERTIES: usize = 5000;
const MAX_ENUM_VALUES: usize = 1000;
const MAX_CHARACTERS: usize = 120_000;

/// An input schema as strict mode takes it: every object closed, every key required and every node typed.
///
/// Null stands for an absent argument, and a value that strict mode cannot express travels as a string of JSON.
///
/// ```
/// use schemacap::calls::StrictSchema;
///
/// let text = r#"{"type": "object", "properties": {"page": {"type": "integer"}, "extra": {"type": "object"}}}"#;
/// let strict = StrictSchema::parse("search", text)?;
/// assert!(strict.text().contains(r#""required":["page","extra"]"#));
/// assert_eq!(strict.translate(r#"{"page": null, "extra": "{\"k\": 1}"}"#, None).as_deref(), Some(r#"{"extra":{"k":1}}"#));
/// # Ok::<(), schemacap::InputError>(())
/// ```
#[derive(Clone, Debug)]
pub struct StrictSchema {
    text: Arc<str>,
    shapes: Arc<StrictShapes>,
}

impl StrictSchema {
    /// Reads a JSON Schema, or a tool that has one as its `inputSchema`. `name` stands for it in an error.
    pub fn parse(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self, InputError> {
        with_schema(name, bytes.into(), |schema| Self::of(schema, false))
    }

    /// As [`parse`](Self::parse), in the fewest tokens: without sketches of JSON text, or defaults in descriptions.
    pub(crate) fn parse_terse(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self, InputError> {
        with_schema(name, bytes.into(), |schema| Self::of(schema, true))
    }

    /// Gives up long lists of values, and then levels, until the schema is within strict mode's limits on size.
    fn of(schema: &Schema<'_>, is_terse: bool) -> Self {
        let mut bounds = Bounds { levels: MAX_LEVELS, enum_values: MAX_ENUM_VALUES, is_terse };
        loop {
            let Strict { root, shapes } = build::strict(schema, bounds);
            let made = Schema::new(root);
            let count = |weight: fn(&Json<'_>) -> usize| size::as_written(&made, weight);
            let has_long_lists = count(|node| node.get_items("enum").len()) > MAX_ENUM_VALUES
                || size::characters(&made) > MAX_CHARACTERS;
            if has_long_lists && bounds.enum_values > 0 {
                bounds.enum_values /= 3;
            } else if (has_long_lists || count(|node| node.get_members("properties").len()) > MAX_PROPERTIES)
                && bounds.levels > 1
            {
                bounds.levels -= 1;
            } else {
                return Self { text: made.source.compact().into(), shapes: Arc::new(shapes) };
            }
        }
    }

    /// The schema to advertise, as compact JSON.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The arguments that the server expects for those that the model wrote. `None` if they need no change.
    ///
    /// With the `original`, a call that two branches of a union could have made gets the reading that is valid,
    /// and a valid call that was not written in strict mode stays as it is.
    pub fn translate(&self, arguments: &str, original: Option<&InputSchema>) -> Option<String> {
        let written = Json::parse(arguments).ok()?;
        let is_valid = |text: &String| {
            original.is_none_or(|original| Json::parse(text).is_ok_and(|value| original.compiled.accepts(&value)))
        };
        if !self.shapes.is_strict(&written) && original.is_some_and(|original| original.compiled.accepts(&written)) {
            return None;
        }
        let first = self.shapes.read(&written, false);
        let text = if is_valid(&first) {
            first
        } else {
            Some(self.shapes.read(&written, true)).filter(is_valid).unwrap_or(first)
        };
        (text != written.compact()).then_some(text)
    }
}
