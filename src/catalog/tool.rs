//! One tool of a catalog: [`Tool`] holds its places in the text, and [`CatalogTool`] reads them for a caller.

use std::ops::Range;

/// Where the parts of one tool stand in the text of its catalog.
#[derive(Clone, Debug)]
pub(crate) struct Tool {
    pub name: String,
    pub name_span: Range<usize>,
    pub description_span: Option<Range<usize>>,
    /// `None` for an MCP tool that lacks its `inputSchema`.
    pub schema_span: Option<Range<usize>>,
    /// The further input schemas that it carries, each with its key, such as `input_schema` beside `inputSchema`.
    pub other_schemas: Vec<(String, Range<usize>)>,
    pub output_schema: Option<OutputSpans>,
    /// `None` if the tool stands in no list.
    pub(super) entry: Option<ListEntry>,
    /// True if the tool stands in a Gemini request, whose types may be in upper case.
    pub gemini: bool,
}

impl Tool {
    /// The span of each input schema that it carries.
    pub fn input_spans(&self) -> impl Iterator<Item = &Range<usize>> {
        self.schema_span.iter().chain(self.other_schemas.iter().map(|(_, span)| span))
    }

    /// Whether it stands in a list, from which it can be left out.
    pub fn is_listed(&self) -> bool {
        self.entry.is_some()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct OutputSpans {
    pub value: Range<usize>,
    /// The text to remove to leave the schema out: its key, its value and one comma.
    pub member: Range<usize>,
}

/// The place of a tool among the items of its list.
#[derive(Clone, Debug)]
pub(super) struct ListEntry {
    pub span: Range<usize>,
    pub previous_end: Option<usize>,
    /// The offset after the comma that follows the tool, and after the space that follows the comma.
    pub next_start: usize,
}

/// One tool, as [`Catalog::tools`](super::Catalog::tools) lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CatalogTool<'c> {
    /// Its name. A bare schema goes by its title.
    pub name: &'c str,
    /// Its description, if it has one.
    pub description: Option<String>,
    /// Its input schema as compact JSON, if it has one.
    pub input_schema: Option<String>,
    /// Its output schema as compact JSON, if it has one.
    pub output_schema: Option<String>,
}
