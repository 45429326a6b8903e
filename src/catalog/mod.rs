//! A list of tools, in any of the forms in which people have one.
//!
//! A [`Catalog`] keeps the whole text, and a [`Tool`] for each tool says where its parts stand in that text. So an
//! edit replaces spans and leaves the rest byte for byte. `discover` finds the tools, or gives an [`InputError`].

mod discover;
mod error;
mod foreign;
mod parallel;
mod select;
mod tool;

use std::ops::Range;

use crate::json::encoding::{self, Encoding};
use crate::json::{Cursor, Json, Layout, MAX_INPUT_BYTES, Reader, Syntax, with_stack_for};
use crate::tokens::Tokenizer;
pub use error::{InputError, InputErrorKind};
pub use tool::CatalogTool;
pub(crate) use tool::{OutputSpans, Tool};

/// The text of a catalog, and where its tools stand in it.
#[derive(Clone, Debug)]
pub struct Catalog {
    name: String,
    text: String,
    encoding: Encoding,
    pub(crate) syntax: Syntax,
    pub(crate) tools: Vec<Tool>,
    bare_schema: bool,
    first_nonstandard: Option<usize>,
}

impl Catalog {
    /// Reads a catalog. `name` stands for it in findings and errors.
    ///
    /// It may be a `tools/list` result, its JSON-RPC reply, pages as JSON Lines or an event stream,
    /// an array of tools, one tool, a bare schema, or a request to OpenAI, Anthropic, Gemini or Bedrock.
    pub fn parse(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self, InputError> {
        let bytes = bytes.into();
        let unrelated = !discover::mentions_tools(&encoding::searchable(&bytes));
        let kind = if bytes.len() > MAX_INPUT_BYTES { InputErrorKind::TooLarge } else { InputErrorKind::Encoding };
        let (text, encoding) = encoding::decode(bytes).map_err(|cause| {
            let mut error = InputError::of_kind(kind, name, cause);
            error.unrelated = unrelated;
            foreign::explain(error, "")
        })?;
        let found = discover::tools(name, &text).map_err(|error| foreign::explain(error, &text))?;
        Ok(Self {
            name: name.to_owned(),
            text,
            encoding,
            syntax: found.syntax,
            tools: found.tools,
            bare_schema: found.bare_schema,
            first_nonstandard: found.first_nonstandard,
        })
    }

    /// The name that was given to [`parse`](Self::parse).
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The decoded text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its tools, in order.
    ///
    /// ```
    /// let catalog = schemacap::Catalog::parse("tools", r#"[{"name": "ping", "inputSchema": {"type": "object"}}]"#)?;
    /// let tool = catalog.tools().next().unwrap();
    /// assert_eq!((tool.name, tool.input_schema.as_deref()), ("ping", Some(r#"{"type":"object"}"#)));
    /// # Ok::<(), schemacap::InputError>(())
    /// ```
    pub fn tools(&self) -> impl ExactSizeIterator<Item = CatalogTool<'_>> {
        let compact = |span: &Range<usize>| self.value_at(Some(span)).compact();
        self.tools.iter().map(move |tool| CatalogTool {
            name: &tool.name,
            description: self.description_of(tool).and_then(|text| text.as_str().map(str::to_owned)),
            input_schema: tool.schema_span.as_ref().map(compact),
            output_schema: tool.output_schema.as_ref().map(|output| compact(&output.value)),
        })
    }

    /// Whether its list has no tool.
    pub fn is_empty(&self) -> bool {
        self.tools.is_empty()
    }

    /// Whether this is one schema with no tool around it.
    pub fn is_bare_schema(&self) -> bool {
        self.bare_schema
    }

    /// The line of the first comment or trailing comma, which strict JSON does not allow.
    pub fn nonstandard_line(&self) -> Option<usize> {
        self.first_nonstandard.map(|offset| Cursor::new(&self.text).advance_to(offset).line)
    }

    /// The same catalog after edits to its text, which may have left no tool.
    pub(crate) fn with_text(&self, text: String) -> Self {
        let tools = discover::tools(&self.name, &text).map(|found| found.tools).unwrap_or_default();
        Self { name: self.name.clone(), text, tools, first_nonstandard: None, ..*self }
    }

    /// The tokens in the compact JSON of the list of `{name, description, inputSchema}`.
    pub(crate) fn tokens(&self) -> usize {
        let sent = self.map_tools(|tool| {
            let schema = tool.schema_span.as_ref().map(|_| self.schema_of(tool));
            let fields = [
                ("name", Some(Json::string(&tool.name))),
                ("description", self.description_of(tool)),
                ("inputSchema", schema),
            ];
            let sent = Json::fields(fields.into_iter().filter_map(|(key, value)| Some((key, value?))));
            // As a client sends it on, without needless escapes.
            with_stack_for(sent.levels(), || sent.to_value().to_string())
        });
        Tokenizer::default().count(&format!("[{}]", sent.join(",")))
    }

    /// The input schema of a tool; `null` if it has none.
    pub(crate) fn schema_of(&self, tool: &Tool) -> Json<'_> {
        self.value_at(tool.schema_span.as_ref())
    }

    /// `null` for no span.
    pub(crate) fn value_at(&self, span: Option<&Range<usize>>) -> Json<'_> {
        let text = span.and_then(|span| self.text.get(span.clone()));
        text.and_then(|text| Reader::new(text, self.syntax).value().ok()).unwrap_or(Json::Null)
    }

    pub(crate) fn description_of(&self, tool: &Tool) -> Option<Json<'_>> {
        Some(self.value_at(tool.description_span.as_ref())).filter(|text| *text != Json::Null)
    }

    /// `schema` as it should stand in place of the text at `span`.
    pub(crate) fn render(&self, span: Range<usize>, schema: &Json<'_>) -> String {
        let source = self.text.get(span).unwrap_or_default();
        // In an event stream a line break would need a field name after it.
        let broken_event = self.syntax == Syntax::EventStream && source.contains(['\n', '\r']);
        let mut out = String::new();
        if broken_event { Layout::COMPACT } else { Layout::of(source) }.write(schema, &mut out);
        out
    }

    pub(crate) fn encoding(&self) -> Encoding {
        self.encoding
    }
}
