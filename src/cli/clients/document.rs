//! A JSON or TOML file as one kind of tree, in which each value knows its place in the text.

use std::ops::Range;
use std::path::Path;

use jsonc_parser::ast::Value as JsonValue;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use toml::de::{DeTable, DeValue};

use crate::cli::input::Source;
use crate::cli::{Failure, Outcome};

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    MarkedUtf8,
    Utf16 { is_big_endian: bool },
}

pub struct Document {
    /// Without the byte order mark.
    pub text: String,
    pub root: Node,
    pub is_toml: bool,
    encoding: Encoding,
}

pub struct Node {
    pub span: Range<usize>,
    value: Value,
}

enum Value {
    Text(String),
    /// A number or a boolean, as it is written.
    Literal(String),
    List(Vec<Node>),
    Table(Vec<Member>),
    Null,
}

pub struct Member {
    pub key: String,
    pub key_start: usize,
    pub node: Node,
}

impl Document {
    pub fn read(path: &Path) -> Outcome<Self> {
        let bytes = Source::File(path.to_owned()).read()?;
        let (text, encoding) =
            decode(&bytes).ok_or_else(|| Failure::at(path.display(), "not valid UTF-8 or UTF-16"))?;
        let is_toml = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
        Self::parse(text, is_toml, encoding).map_err(|cause| Failure::at(path.display(), cause))
    }

    /// No error quotes the text, since any line may hold a secret.
    fn parse(text: String, is_toml: bool, encoding: Encoding) -> Result<Self, String> {
        let root = if is_toml { parse_toml(&text) } else { parse_json(&text) }.map_err(|(offset, cause)| {
            let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
            format!("line {line}: not valid {}: {cause}", if is_toml { "TOML" } else { "JSON" })
        })?;
        Ok(Self { text, root, is_toml, encoding })
    }

    pub fn source(&self, span: Range<usize>) -> &str {
        self.text.get(span).unwrap_or_default()
    }

    /// The text with each span replaced, and every other byte kept.
    pub fn spliced(&self, mut edits: Vec<(Range<usize>, String)>) -> String {
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut out, mut done) = (String::new(), 0);
        for (span, new) in edits {
            out.extend([self.source(done..span.start), &new]);
            done = done.max(span.end);
        }
        out + self.source(done..self.text.len())
    }

    pub fn edited(&self, edits: Vec<(Range<usize>, String)>) -> Result<Self, String> {
        Self::parse(self.spliced(edits), self.is_toml, self.encoding)
    }

    /// In the encoding in which it was read.
    pub fn bytes(&self) -> Vec<u8> {
        match self.encoding {
            Encoding::Utf8 => self.text.clone().into_bytes(),
            Encoding::MarkedUtf8 => format!("\u{FEFF}{}", self.text).into_bytes(),
            Encoding::Utf16 { is_big_endian } => {
                let units = [0xFEFF].into_iter().chain(self.text.encode_utf16());
                units.flat_map(if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect()
            }
        }
    }
}

/// Never lossy, since the text is written back.
fn decode(bytes: &[u8]) -> Option<(String, Encoding)> {
    let (decoder, mark) = encoding_rs::Encoding::for_bom(bytes).unwrap_or((encoding_rs::UTF_8, 0));
    let text = decoder.decode_without_bom_handling_and_without_replacement(bytes.get(mark..)?)?;
    let encoding = match mark {
        0 => Encoding::Utf8,
        3 => Encoding::MarkedUtf8,
        _ => Encoding::Utf16 { is_big_endian: decoder == encoding_rs::UTF_16BE },
    };
    Some((text.into_owned(), encoding))
}

fn parse_json(text: &str) -> Result<Node, (usize, String)> {
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options)
        .map_err(|error| (error.range().start, error.kind().to_string()))?;
    Ok(parsed.value.as_ref().map_or(Node { span: 0..0, value: Value::Null }, from_json))
}

fn from_json(json: &JsonValue<'_>) -> Node {
    let value = match json {
        JsonValue::StringLit(text) => Value::Text(text.value.to_string()),
        JsonValue::NumberLit(number) => Value::Literal(number.value.to_owned()),
        JsonValue::BooleanLit(flag) => Value::Literal(flag.value.to_string()),
        JsonValue::NullKeyword(_) => Value::Null,
        JsonValue::Array(list) => Value::List(list.elements.iter().map(from_json).collect()),
        JsonValue::Object(object) => {
            let members = object.properties.iter().map(|member| Member {
                key: member.name.as_str().to_owned(),
                key_start: member.range.start,
                node: from_json(&member.value),
            });
            Value::Table(members.collect())
        }
    };
    Node { span: json.start()..json.end(), value }
}

fn parse_toml(text: &str) -> Result<Node, (usize, String)> {
    let table =
        DeTable::parse(text).map_err(|error| (error.span().unwrap_or_default().start, error.message().to_owned()))?;
    Ok(Node { span: table.span(), value: from_toml(table.get_ref(), text) })
}

fn from_toml(table: &DeTable<'_>, text: &str) -> Value {
    fn node(toml: &toml::Spanned<DeValue<'_>>, text: &str) -> Node {
        let value = match toml.get_ref() {
            DeValue::String(string) => Value::Text(string.to_string()),
            DeValue::Array(list) => Value::List(list.iter().map(|item| node(item, text)).collect()),
            DeValue::Table(table) => from_toml(table, text),
            _ => Value::Literal(text.get(toml.span()).unwrap_or_default().to_owned()),
        };
        Node { span: toml.span(), value }
    }
    let mut members: Vec<Member> = table
        .iter()
        .map(|(key, value)| Member {
            key: key.get_ref().to_string(),
            key_start: key.span().start,
            node: node(value, text),
        })
        .collect();
    members.sort_by_key(|member| member.key_start);
    Value::Table(members)
}

impl Node {
    pub fn members(&self) -> &[Member] {
        if let Value::Table(members) = &self.value { members } else { &[] }
    }

    pub fn member(&self, key: &str) -> Option<&Member> {
        self.members().iter().rfind(|member| member.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.member(key).map(|member| &member.node)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    /// A text, a number or a boolean, as a program would be given it.
    pub fn scalar(&self) -> Option<&str> {
        if let Value::Text(text) | Value::Literal(text) = &self.value { Some(text) } else { None }
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.get(key)?.scalar()?.parse().ok()
    }
}
