//! Strings that remember their spelling.

use std::fmt::Write;
use std::rc::Rc;

/// A JSON string or key.
#[derive(Clone, Debug)]
pub(crate) enum Text<'a> {
    /// Source text without escapes, so spelling and value are one.
    Plain(&'a str),
    Escaped(Rc<Escaped<'a>>),
    /// A value that we made.
    Made(Rc<str>),
}

#[derive(Debug)]
pub(crate) struct Escaped<'a> {
    spelling: &'a str,
    value: String,
    /// Kept, since a result of many megabytes is asked for it again and again.
    compact_len: usize,
}

impl<'a> Text<'a> {
    /// `spelling` is the inside of a string that the reader has validated.
    pub fn unescape(spelling: &'a str) -> Self {
        Self::Escaped(Rc::new(decode(spelling)))
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Plain(value) => value,
            Self::Escaped(escaped) => &escaped.value,
            Self::Made(value) => value,
        }
    }

    /// Equal values. Lone surrogates all decode alike, so their spellings decide.
    pub fn same(&self, other: &Text<'_>) -> bool {
        self.as_str() == other.as_str()
            && match (self, other) {
                (Self::Escaped(a), Text::Escaped(b)) if a.value.contains('\u{FFFD}') => a.spelling == b.spelling,
                _ => true,
            }
    }

    /// Bytes in compact JSON, with quotes and only the escapes that JSON requires.
    pub fn compact_len(&self) -> usize {
        match self {
            Self::Plain(value) => value.len() + 2,
            Self::Escaped(escaped) => escaped.compact_len,
            Self::Made(value) => 2 + value.bytes().map(escaped_len).sum::<usize>(),
        }
    }

    /// Writes only the escapes that JSON requires. A lone surrogate can only stay as it was spelled.
    pub fn write_plainly(&self, out: &mut String) {
        match self {
            Self::Escaped(escaped) if !escaped.value.contains('\u{FFFD}') => quote(&escaped.value, out),
            _ => self.write_as_spelled(out),
        }
    }

    pub fn write_as_spelled(&self, out: &mut String) {
        let spelling = match self {
            Self::Plain(value) => value,
            Self::Escaped(escaped) => escaped.spelling,
            Self::Made(value) => return quote(value, out),
        };
        out.push('"');
        out.push_str(spelling);
        out.push('"');
    }
}

impl From<&str> for Text<'_> {
    fn from(value: &str) -> Self {
        Self::Made(value.into())
    }
}

/// The bytes that one byte of a string takes in compact JSON.
pub(crate) fn escaped_len(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 8 | 12 => 2,
        0..0x20 => 6,
        _ => 1,
    }
}

fn quote(value: &str, out: &mut String) {
    out.push('"');
    for character in value.chars() {
        match character {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            '\u{8}' => out.push_str("\\b"),
            '\u{c}' => out.push_str("\\f"),
            '\0'..' ' => drop(write!(out, "\\u{:04x}", u32::from(character))),
            _ => out.push(character),
        }
    }
    out.push('"');
}

fn decode(spelling: &str) -> Escaped<'_> {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut value = String::with_capacity(spelling.len());
    let (mut rest, mut growth) = (spelling, 0);
    while let Some(at) = memchr::memchr(b'\\', rest.as_bytes()) {
        value.push_str(&rest[..at]);
        rest = &rest[at..];
        let (character, used) = match unit(rest) {
            Some(first) => {
                let units = [Some(first), unit(&rest[6..])].into_iter().flatten();
                match char::decode_utf16(units).next() {
                    Some(Ok(character)) => (character, 6 * character.len_utf16()),
                    _ => (char::REPLACEMENT_CHARACTER, 6),
                }
            }
            None => match rest.as_bytes().get(1) {
                Some(b'n') => ('\n', 2),
                Some(b'r') => ('\r', 2),
                Some(b't') => ('\t', 2),
                Some(b'b') => ('\u{8}', 2),
                Some(b'f') => ('\u{c}', 2),
                Some(&itself @ (b'"' | b'\\' | b'/')) => (char::from(itself), 2),
                _ => ('\\', 1),
            },
        };
        value.push(character);
        growth += u8::try_from(character).map_or(0, |byte| escaped_len(byte) - 1);
        rest = &rest[used..];
    }
    value.push_str(rest);
    Escaped { spelling, compact_len: value.len() + growth + 2, value }
}
