//! Finds the tools in a text in one pass, without building anything else.

use std::ops::Range;

use super::error::{InputError, InputErrorKind};
use super::tool::{ListEntry, OutputSpans, Tool};
use crate::json::{Json, Reader, Syntax, SyntaxError, pointer};
use crate::schema::Types;

pub(super) struct Found {
    pub syntax: Syntax,
    pub tools: Vec<Tool>,
    pub bare_schema: bool,
    pub first_nonstandard: Option<usize>,
}

/// Tells a damaged catalog from a file that was never one.
pub(super) fn mentions_tools(bytes: &[u8]) -> bool {
    let has = |word: &str| memchr::memmem::find(bytes, word.as_bytes()).is_some();
    has("\"inputSchema\"") || has("\"input_schema\"") || (has("\"tools\"") && has("\"parameters\""))
}

pub(super) fn tools(name: &str, text: &str) -> Result<Found, InputError> {
    let refuse = |kind: InputErrorKind, cause: &str, unrelated: bool| {
        let mut error = InputError::of_kind(kind, name, cause);
        error.unrelated = unrelated;
        error
    };
    let start = text.trim_start();
    if start.is_empty() {
        return Err(refuse(InputErrorKind::Syntax, "empty; expected a list of tools", true));
    }
    let is_events = ["event:", "data:", "id:", "retry:", ":"].iter().any(|field| start.starts_with(field));
    let syntax = if is_events { Syntax::EventStream } else { Syntax::Relaxed };
    let mcp = memchr::memmem::find(text.as_bytes(), b"\"inputSchema\"").is_some();
    let mut search = Discovery { text, syntax, mcp, tools: Vec::new(), empty_list: false, bare_names: 0, error: None };
    let mut reader = Reader::new(text, syntax);
    let documents = search.documents(&mut reader).map_err(|error| {
        let what = if start.starts_with(['{', '[']) || is_events { "invalid JSON" } else { "not JSON" };
        refuse(InputErrorKind::Syntax, &format!("{what}: {}", error.describe(text)), !mentions_tools(text.as_bytes()))
    })?;

    let mut found =
        Found { syntax, tools: Vec::new(), bare_schema: false, first_nonstandard: reader.first_nonstandard };
    if search.tools.iter().any(|tool| tool.schema_span.is_some()) || (search.empty_list && search.bare_names == 0) {
        found.tools = std::mem::take(&mut search.tools);
        return Ok(found);
    }
    if let [span] = documents.as_slice() {
        let value = search.value_at(span.clone());
        if looks_like_schema(&value) {
            let name = value.get_str("title").unwrap_or("(schema)").to_owned();
            let schema_span = Some(span.clone());
            found.tools.push(Tool {
                name,
                name_span: span.clone(),
                description_span: None,
                schema_span,
                other_schemas: Vec::new(),
                output_schema: None,
                entry: None,
                gemini: false,
            });
            return Ok(Found { bare_schema: true, ..found });
        }
    }
    let cause = match search.error {
        Some(message) => format!("an error reply, not a list of tools: {message}"),
        None if search.bare_names > 0 => "none of its tools has an input schema".into(),
        None => "not a list of tools: expected `tools`, a tool with `name` and `inputSchema`, or a JSON Schema".into(),
    };
    Err(refuse(InputErrorKind::Invalid, &cause, true))
}

fn looks_like_schema(value: &Json<'_>) -> bool {
    let holds_schemas = |key| value.get(key).is_some_and(|all| all.levels() > 1 && all.children().all(Json::is_object));
    value.get_str("$schema").is_some_and(|uri| uri.contains("json-schema.org/draft"))
        || Types::declared(value).is_some()
        || value.get_str("$ref").is_some()
        || ["properties", "anyOf", "oneOf", "allOf"].into_iter().any(holds_schemas)
}

/// Where a value stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Outside,
    ToolList,
    GeminiList,
}

/// What the key of an envelope or a tool means.
#[derive(Clone, Copy)]
enum KnownKey {
    Name,
    Description,
    InputSchema,
    OutputSpans,
    Parameters,
    Wrapper,
    List(Holder),
    Error,
}

impl KnownKey {
    /// Serializers turn `inputSchema` into `input_schema` and `InputSchema`.
    fn of(key: &str) -> Option<Self> {
        const KEYS: [(&str, KnownKey); 14] = [
            ("name", KnownKey::Name),
            ("description", KnownKey::Description),
            ("inputschema", KnownKey::InputSchema),
            ("parametersjsonschema", KnownKey::InputSchema),
            ("parameters", KnownKey::Parameters),
            ("outputschema", KnownKey::OutputSpans),
            ("toolconfig", KnownKey::Wrapper),
            ("toolspec", KnownKey::Wrapper),
            ("result", KnownKey::Wrapper),
            ("function", KnownKey::Wrapper),
            ("tools", KnownKey::List(Holder::ToolList)),
            ("functions", KnownKey::List(Holder::ToolList)),
            ("functiondeclarations", KnownKey::List(Holder::GeminiList)),
            ("error", KnownKey::Error),
        ];
        let folded = || key.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase());
        KEYS.into_iter().find(|(known, _)| folded().eq(known.bytes())).map(|(_, meaning)| meaning)
    }
}

struct Discovery<'a> {
    text: &'a str,
    syntax: Syntax,
    mcp: bool,
    tools: Vec<Tool>,
    empty_list: bool,
    /// Entries of a tool list that have a name and no schema.
    bare_names: usize,
    error: Option<String>,
}

impl<'a> Discovery<'a> {
    fn documents(&mut self, reader: &mut Reader<'a>) -> Result<Vec<Range<usize>>, SyntaxError> {
        let events = self.syntax == Syntax::EventStream;
        if events {
            reader.enter_event_line();
        }
        let mut spans = Vec::new();
        while let Some(first) = reader.peek() {
            let start = reader.offset();
            let rest = self.text.get(start..).unwrap_or_default();
            if events && (!matches!(first, b'{' | b'[') || rest.starts_with("[DONE]")) {
                reader.skip_line();
                continue;
            }
            self.value(reader, Holder::Outside)?;
            if spans.len() < 2 {
                spans.push(start..reader.offset());
            }
        }
        Ok(spans)
    }

    fn value(&mut self, reader: &mut Reader<'a>, context: Holder) -> Result<(), SyntaxError> {
        match reader.peek() {
            Some(b'[') => self.list(reader, context).map(drop),
            Some(b'{') => self.object(reader, context),
            _ => reader.skip().map(drop),
        }
    }

    /// Reads a list, and says whether it is empty.
    fn list(&mut self, reader: &mut Reader<'a>, context: Holder) -> Result<bool, SyntaxError> {
        let mut previous_end = None;
        reader.array(|reader| {
            let (start, before) = (reader.offset(), self.tools.len());
            self.value(reader, context)?;
            let span = start..reader.offset();
            if let Some([tool]) = self.tools.get_mut(before..)
                && tool.entry.is_none()
            {
                let mut after = Reader::new(self.text, self.syntax).starting_at(span.end);
                let next_start = match after.peek() {
                    Some(b',') => {
                        let rest = self.text.get(after.offset() + 1..).unwrap_or_default();
                        self.text.len()
                            - if self.syntax == Syntax::EventStream { rest.len() } else { rest.trim_start().len() }
                    }
                    _ => span.end,
                };
                tool.entry = Some(ListEntry { span: span.clone(), previous_end, next_start });
            }
            previous_end = Some(span.end);
            Ok(())
        })?;
        Ok(previous_end.is_none())
    }

    fn object(&mut self, reader: &mut Reader<'a>, context: Holder) -> Result<(), SyntaxError> {
        let (mut name, mut schemas, mut parameters, mut typed) = (None, Vec::new(), Vec::new(), false);
        let (mut description_span, mut output_schema) = (None, None);
        let (inside, mut previous_end) = (reader.offset() + 1, None);
        let before = self.tools.len();
        reader.object(|reader, key| {
            typed |= key.as_str() == "type";
            match (KnownKey::of(key.as_str()), reader.peek()) {
                (Some(KnownKey::Name), Some(b'"')) => name = Some(reader.skip()?),
                (Some(KnownKey::Description), Some(b'"' | b'n')) => description_span = Some(reader.skip()?),
                (Some(KnownKey::InputSchema), _) => {
                    schemas.push((key.as_str().to_owned(), self.without_envelope(reader.skip()?)))
                }
                (Some(KnownKey::OutputSpans), first) if first != Some(b'n') => {
                    let value = reader.skip()?;
                    let with_next_comma = if reader.peek() == Some(b',') { reader.offset() + 1 } else { value.end };
                    let member = previous_end.map_or(inside..with_next_comma, |start| start..value.end);
                    output_schema = Some(OutputSpans { value, member });
                }
                (Some(KnownKey::Parameters), Some(b'{')) => parameters.push((key.as_str().to_owned(), reader.skip()?)),
                (Some(KnownKey::Wrapper), Some(b'{')) => self.value(reader, context)?,
                // PowerShell writes a list of one as that one.
                (Some(KnownKey::List(inner)), Some(b'{')) => self.value(reader, inner)?,
                (Some(KnownKey::List(inner)), Some(b'[')) => {
                    let is_empty = self.list(reader, inner)?;
                    self.empty_list |= is_empty && key.as_str() != "functions";
                }
                (Some(KnownKey::Error), Some(b'{')) => {
                    let error = reader.value()?;
                    self.error = error.get_str("message").map(|message| message.chars().take(200).collect());
                }
                _ => _ = reader.skip()?,
            }
            previous_end = Some(reader.offset());
            Ok(())
        })?;

        let listed = context != Holder::Outside;
        // Much other JSON has a name and parameters.
        parameters.retain(|(_, span)| {
            let value = self.value_at(span.clone());
            looks_like_schema(&value) || (listed && value.members().is_empty())
        });
        // Clients read `inputSchema`, and of a repeated key the last.
        let main = schemas.iter().rposition(|(key, _)| key == "inputSchema").or(schemas.len().checked_sub(1));
        let schema_span = main.map(|index| schemas.remove(index)).or_else(|| parameters.pop()).map(|(_, span)| span);
        // Serializers write `null` for the spellings that they do not use.
        schemas.retain(|(_, span)| self.text.get(span.clone()) != Some("null"));
        schemas.append(&mut parameters);
        let name_span = name.clone().or(schema_span.clone().filter(|_| listed));
        let Some(name_span) = name_span.filter(|_| self.tools.len() == before) else { return Ok(()) };
        self.bare_names += usize::from(listed && schema_span.is_none());
        // A provider's functions and built-in tools need no schema, but an MCP tool does.
        if schema_span.is_some() || (self.mcp && listed && !typed) {
            let name = name.and_then(|span| self.value_at(span).as_str().map(str::to_owned)).unwrap_or_default();
            self.tools.push(Tool {
                name,
                name_span,
                description_span,
                schema_span,
                other_schemas: schemas,
                output_schema,
                entry: None,
                gemini: context == Holder::GeminiList,
            });
        }
        Ok(())
    }

    /// Bedrock puts a schema under the one key `json`.
    fn without_envelope(&self, span: Range<usize>) -> Range<usize> {
        let text = self.text.get(span.clone()).unwrap_or_default();
        if !text.strip_prefix('{').is_some_and(|inside| inside.trim_start().starts_with("\"json\"")) {
            return span;
        }
        let envelope = self.value_at(span.clone());
        if envelope.members().len() != 1 || !envelope.children().all(Json::is_object) {
            return span;
        }
        let inner = pointer::locate(&envelope, "/json", self.syntax);
        span.start + inner.start..span.start + inner.end
    }

    fn value_at(&self, span: Range<usize>) -> Json<'a> {
        let text = self.text.get(span).unwrap_or_default();
        Reader::new(text, self.syntax).value().unwrap_or(Json::Null)
    }
}
