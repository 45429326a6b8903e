//! A JSON or TOML file as one kind of tree, in which each value knows its place in the text.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use jsonc_parser::ast::Value as JsonValue;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use toml::de::{DeTable, DeValue};

use crate::json::MAX_INPUT_BYTES;
use crate::json::encoding::{self, Encoding};
use crate::{InputError, InputErrorKind};

/// Replacements for parts of a text.
pub type Edits = Vec<(Range<usize>, String)>;

#[derive(Clone)]
pub struct Document {
    pub path: PathBuf,
    /// The text, without the byte order mark.
    pub text: String,
    pub root: Node,
    encoding: Encoding,
}

#[derive(Clone)]
pub struct Node {
    pub span: Range<usize>,
    value: Value,
}

#[derive(Clone)]
enum Value {
    Text(String),
    /// A number or a boolean, as it is written.
    Literal(String),
    List(Vec<Node>),
    Table(Vec<Member>),
    Null,
}

#[derive(Clone)]
pub struct Member {
    pub key: String,
    pub key_span: Range<usize>,
    pub node: Node,
}

/// Where a text stops being JSON or TOML. It never quotes the text, since any line may hold a secret.
struct SyntaxError {
    offset: usize,
    cause: String,
}

/// The text of a file, which is never decoded with loss, since it may be written back.
pub(super) fn read_text(path: &Path) -> Result<(String, Encoding), InputError> {
    let (name, mut bytes) = (path.display().to_string(), Vec::new());
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| InputError::caused_by(InputErrorKind::Io, &name, error))?;
    encoding::decode(bytes).map_err(|cause| InputError::of_kind(InputErrorKind::Encoding, &name, cause))
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
}

impl Document {
    pub fn read(path: &Path) -> Result<Self, InputError> {
        let (text, encoding) = read_text(path)?;
        Self::parse(path, text, encoding)
    }

    fn parse(path: &Path, text: String, encoding: Encoding) -> Result<Self, InputError> {
        let (form, root) = if is_toml(path) { ("TOML", parse_toml(&text)) } else { ("JSON", parse_json(&text)) };
        let root = root.map_err(|SyntaxError { offset, cause }| {
            let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
            let cause = format!("line {line}: not valid {form}: {cause}");
            InputError::of_kind(InputErrorKind::Syntax, &path.display().to_string(), cause)
        })?;
        Ok(Self { path: path.to_owned(), text, root, encoding })
    }

    pub fn is_toml(&self) -> bool {
        is_toml(&self.path)
    }

    /// The value to which these keys lead from the root.
    pub fn at(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(&self.root, |node, key| node.get(key))
    }

    pub fn source(&self, span: Range<usize>) -> &str {
        self.text.get(span).unwrap_or_default()
    }

    /// Replaces each span and keeps every other byte. Gives `None`, and changes nothing, if the result does not parse.
    pub fn edit(&mut self, mut edits: Edits) -> Option<()> {
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut text, mut done) = (String::new(), 0);
        for (span, new) in edits {
            text.extend([self.source(done..span.start), &new]);
            done = done.max(span.end);
        }
        text += self.source(done..self.text.len());
        *self = Self::parse(&self.path, text, self.encoding).ok()?;
        Some(())
    }

    /// The text, in the encoding in which it was read.
    pub fn bytes(&self) -> Vec<u8> {
        self.encoding.encode(self.text.clone())
    }
}

fn parse_json(text: &str) -> Result<Node, SyntaxError> {
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options)
        .map_err(|error| SyntaxError { offset: error.range().start, cause: error.kind().to_string() })?;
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
                key_span: member.name.start()..member.name.end(),
                node: from_json(&member.value),
            });
            Value::Table(members.collect())
        }
    };
    Node { span: json.start()..json.end(), value }
}

fn parse_toml(text: &str) -> Result<Node, SyntaxError> {
    let table = DeTable::parse(text).map_err(|error| SyntaxError {
        offset: error.span().unwrap_or_default().start,
        cause: error.message().to_owned(),
    })?;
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
        .map(|(key, value)| Member { key: key.get_ref().to_string(), key_span: key.span(), node: node(value, text) })
        .collect();
    members.sort_by_key(|member| member.key_span.start);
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

    pub fn is_table(&self) -> bool {
        matches!(self.value, Value::Table(_))
    }

    /// The texts among a list's items.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.items().iter().filter_map(Self::text)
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
