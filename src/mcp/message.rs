//! The parts of a JSON-RPC message, as spans of its text.

use std::ops::Range;

use serde::de::IgnoredAny;

use super::id::Id;
use crate::json::{Json, Reader, Syntax, SyntaxError, Text};

/// An object whose values are only read when they are asked for.
#[derive(Clone, Debug)]
pub(crate) struct Fields<'a> {
    text: &'a str,
    pub span: Range<usize>,
    members: Vec<(Text<'a>, Range<usize>)>,
    /// The fields of a `result` are always wanted, and reading them at once saves a pass over it.
    result: Option<Box<Self>>,
}

impl<'a> Fields<'a> {
    /// The messages in a line, and whether they are a batch. `None` if the line is no JSON.
    pub fn of_line(line: &'a str) -> Option<(Vec<Self>, bool)> {
        let mut reader =
            Reader::new(line, Syntax::Lenient).starting_at(line.len() - line.trim_start_matches('\u{FEFF}').len());
        let is_batch = reader.peek() == Some(b'[');
        let messages = if is_batch {
            Self::read_list(line, &mut reader, true)?
        } else {
            vec![Self::read(line, &mut reader, true).ok()?]
        };
        reader.peek().is_none().then_some((messages, is_batch))
    }

    /// A message that is no batch, or a part of one such as a result.
    pub fn of_object(text: &'a str) -> Option<Self> {
        Self::of_line(text).filter(|(_, is_batch)| !is_batch)?.0.pop()
    }

    /// Any other value reads as an object with no members.
    fn read(text: &'a str, reader: &mut Reader<'a>, is_message: bool) -> Result<Self, SyntaxError> {
        let is_object = reader.peek() == Some(b'{');
        let mut fields = Self { text, span: reader.offset()..reader.offset(), members: Vec::new(), result: None };
        if !is_object {
            return Ok(Self { span: reader.skip()?, ..fields });
        }
        reader.object(|reader, key| {
            let span = match is_message && key.as_str() == "result" {
                true => fields.result.insert(Box::new(Self::read(text, reader, false)?)).span.clone(),
                false => skip(text, reader)?,
            };
            fields.members.push((key, span));
            Ok(())
        })?;
        fields.span.end = reader.offset();
        Ok(fields)
    }

    fn read_list(text: &'a str, reader: &mut Reader<'a>, are_messages: bool) -> Option<Vec<Self>> {
        let mut all = Vec::new();
        reader.array(|reader| Self::read(text, reader, are_messages).map(|fields| all.push(fields))).ok()?;
        Some(all)
    }

    pub fn text(&self) -> &'a str {
        self.text.get(self.span.clone()).unwrap_or_default()
    }

    /// Whether a reply has much text beside its members' last values, as a repeated key or a comment would be.
    pub fn hides_members(&self) -> bool {
        const ENVELOPE: [&str; 4] = ["jsonrpc", "id", "result", "error"];
        let shown: usize = ENVELOPE.iter().filter_map(|key| self.span_of(key)).map(|span| span.len()).sum();
        let is_plain_reply =
            self.raw("jsonrpc").is_some() && self.raw("result").is_some() != self.raw("error").is_some();
        self.span.len() > shown + 100
            && is_plain_reply
            && self.members.iter().all(|(key, _)| ENVELOPE.contains(&key.as_str()))
    }

    pub fn span_of(&self, key: &str) -> Option<Range<usize>> {
        self.members.iter().rev().find(|(name, _)| name.as_str() == key).map(|(_, span)| span.clone())
    }

    pub fn raw(&self, key: &str) -> Option<&'a str> {
        self.text.get(self.span_of(key)?)
    }

    pub fn json(&self, key: &str) -> Option<Json<'a>> {
        Reader::new(self.raw(key)?, Syntax::Lenient).document().ok()
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.raw(key).filter(|raw| raw.starts_with('"')).and_then(|_| self.json(key)?.as_str().map(str::to_owned))
    }

    fn reader_at(&self, key: &str) -> Option<Reader<'a>> {
        Some(Reader::new(self.text, Syntax::Lenient).starting_at(self.span_of(key)?.start))
    }

    /// The object under `key`. Its spans are in the same text.
    pub fn fields(&self, key: &str) -> Option<Self> {
        let known = self.result.as_deref().filter(|_| key == "result").cloned();
        known.or_else(|| Self::read(self.text, &mut self.reader_at(key)?, false).ok())
    }

    /// The objects in the array under `key`.
    pub fn list(&self, key: &str) -> Option<Vec<Self>> {
        self.raw(key)
            .filter(|raw| raw.starts_with('['))
            .and_then(|_| Self::read_list(self.text, &mut self.reader_at(key)?, false))
    }

    /// The id or progress token under `key`.
    pub fn id(&self, key: &str) -> Option<Id> {
        Id::of(&self.json(key)?)
    }

    pub fn is_response(&self) -> bool {
        self.raw("method").is_none() && (self.raw("result").is_some() || self.raw("error").is_some())
    }
}

/// Skips a value of any depth, since a message that is too deep to change must still be routed by its id.
fn skip<'a>(text: &'a str, reader: &mut Reader<'a>) -> Result<Range<usize>, SyntaxError> {
    reader.peek();
    let start = reader.offset();
    let mut value = Reader::new(text, Syntax::Lenient).starting_at(start);
    let span = value.skip().or_else(|error| {
        let mut values = serde_json::Deserializer::from_str(text.get(start..).unwrap_or_default()).into_iter();
        values.next().and_then(Result::ok).map(|IgnoredAny| start..start + values.byte_offset()).ok_or(error)
    })?;
    *reader = std::mem::replace(reader, value).starting_at(span.end);
    Ok(span)
}

/// `id` and `params` are JSON.
pub(crate) fn request(id: &str, method: &str, params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":{},"params":{params}}}"#, Json::string(method).compact())
}

/// `id` and `result` are JSON.
pub(crate) fn response(id: &str, result: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)
}

pub(crate) fn error_response(id: &str, code: i64, message: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{{"code":{code},"message":{}}}}}"#, Json::string(message).compact())
}

/// A message on one line, without a line end. In valid JSON a line break can only stand between tokens, where a
/// space means the same.
pub(crate) fn one_line(mut json: Vec<u8>) -> Vec<u8> {
    json.truncate(json.trim_ascii_end().len());
    if memchr::memchr2(b'\n', b'\r', &json).is_some() {
        json.iter_mut().filter(|byte| matches!(byte, b'\n' | b'\r')).for_each(|byte| *byte = b' ');
    }
    json
}
