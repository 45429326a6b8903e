//! OpenAI's strict mode, which no widening can meet: a schema in its dialect, and the way back from its calls.

mod build;
mod shape;

use std::sync::Arc;

use super::InputSchema;
use crate::InputError;
use crate::json::Json;
use crate::schema::{Schema, size};
use build::{Room, Strict};
use shape::Shapes;

const MOST_LEVELS: usize = 10;
const MOST_PROPERTIES: usize = 5000;
const MOST_ENUM_VALUES: usize = 1000;
const MOST_CHARACTERS: usize = 120_000;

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
    shapes: Arc<Shapes>,
}

impl StrictSchema {
    /// Reads a JSON Schema, or a tool that has one as its `inputSchema`. `name` stands for it in an error.
    pub fn parse(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self, InputError> {
        super::with_schema(name, bytes.into(), |schema| Ok(Self::of(schema)))
    }

    /// Gives up long lists of values, and then levels, until the schema is within strict mode's limits on size.
    fn of(schema: &Schema<'_>) -> Self {
        let mut room = Room { levels: MOST_LEVELS, enum_values: MOST_ENUM_VALUES };
        loop {
            let Strict { root, shapes } = build::strict(schema, room);
            let made = Schema::new(root);
            let count = |weight: fn(&Json<'_>) -> usize| size::as_written(&made, weight);
            let has_long_lists = count(|node| node.get_items("enum").len()) > MOST_ENUM_VALUES
                || size::characters(&made) > MOST_CHARACTERS;
            if has_long_lists && room.enum_values > 0 {
                room.enum_values /= 3;
            } else if (has_long_lists || count(|node| node.get_members("properties").len()) > MOST_PROPERTIES)
                && room.levels > 1
            {
                room.levels -= 1;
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
            original.is_none_or(|original| Json::parse(text).is_ok_and(|value| original.accepts(&value)))
        };
        if !self.shapes.is_strict(&written) && original.is_some_and(|original| original.accepts(&written)) {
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
