//! What `check` has to say.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::schema::Count;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing. It never fails a check or causes a rewrite.
    Warning,
    /// Gets the tool refused or mangled.
    Error,
}

/// The part of a tool that a rule or a change is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Field {
    #[default]
    InputSchema,
    OutputSchema,
    Description,
}

impl Field {
    pub fn is_input_schema(&self) -> bool {
        *self == Self::InputSchema
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::InputSchema => "inputSchema",
            Self::OutputSchema => "outputSchema",
            Self::Description => "description",
        }
    }
}

/// One rule that one tool, or the catalog as a whole, breaks.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The id of the rule, such as `max-depth`.
    pub rule: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// The name of the catalog.
    pub source: String,
    /// The name of the tool; `None` for the whole catalog.
    pub tool: Option<String>,
    /// The place, as a JSON Pointer into the tool's input schema, or into the field that the message starts with.
    pub pointer: String,
    /// The same place as an author names it, such as `steps[].action(Webhook).retry`. For `max-depth` it is the whole
    /// route to the deepest place. `None` outside an input schema, and for a place that no argument reaches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The line of that place in the catalog, from 1.
    pub line: usize,
    /// Its column in characters, from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
    /// How many further places in this tool break the same rule.
    pub more: usize,
    /// The flags with which `schemacap rewrite` fixes it; `None` if no widening can.
    #[serde(rename = "mend")]
    pub fix: Option<String>,
    /// The profiles that have this rule; empty if it holds without any.
    pub profiles: Vec<String>,
    /// The provider's own words for it, where they are known.
    pub provider_error: Option<String>,
    #[serde(skip_serializing_if = "Field::is_input_schema")]
    pub(crate) field: Field,
    #[serde(skip)]
    pub(crate) span: Range<usize>,
    /// The span of the whole schema in which the place lies.
    #[serde(skip)]
    pub(crate) schema_span: Option<Range<usize>>,
    /// For `max-depth`, the limit and how it is counted.
    #[serde(skip)]
    pub(crate) depth_limit: Option<(usize, Count)>,
    /// The line and column just past the place.
    #[serde(skip)]
    pub(crate) end: (usize, usize),
}
