//! Strings that remember their spelling.

use std::fmt::Write;
use std::rc::Rc;

use super::scan::ordinary_end;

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

    #[inline]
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
    #[inline]
    pub fn compact_len(&self) -> usize {
        match self {
            Self::Plain(value) => value.len() + 2,
            Self::Escaped(escaped) => escaped.compact_len,
            Self::Made(value) => 2 + escaped_len(value.as_bytes()),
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

/// The bytes that the inside of a string takes in compact JSON.
pub(crate) fn escaped_len(bytes: &[u8]) -> usize {
    // Sums that fit in a byte let the compiler use vector instructions.
    let growth = |chunk: &[u8]| usize::from(chunk.iter().fold(0, |sum: u8, &byte| sum + growth_of(byte)));
    let (chunks, rest) = bytes.as_chunks::<32>();
    bytes.len() + chunks.iter().map(|chunk| growth(chunk)).sum::<usize>() + growth(rest)
}

/// The bytes that escaping adds to one byte, found without a branch.
#[inline]
fn growth_of(byte: u8) -> u8 {
    let has_letter = (byte.wrapping_sub(8) < 6) & (byte != 11);
    u8::from(byte < 0x20) * 5 - u8::from(has_letter) * 4 + u8::from(byte == b'"') + u8::from(byte == b'\\')
}

fn quote(value: &str, out: &mut String) {
    out.push('"');
    let mut rest = value;
    loop {
        let (ordinary, special) = rest.split_at(ordinary_end(rest.as_bytes(), 0));
        out.push_str(ordinary);
        match special.as_bytes().first() {
            None => break,
            Some(b'"') => out.push_str("\\\""),
            Some(b'\\') => out.push_str("\\\\"),
            Some(b'\n') => out.push_str("\\n"),
            Some(b'\r') => out.push_str("\\r"),
            Some(b'\t') => out.push_str("\\t"),
            Some(8) => out.push_str("\\b"),
            Some(12) => out.push_str("\\f"),
            Some(control) => drop(write!(out, "\\u{control:04x}")),
        }
        rest = &special[1..];
    }
    out.push('"');
}

fn decode(spelling: &str) -> Escaped<'_> {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut value = String::with_capacity(spelling.len());
    let (mut rest, mut growth) = (spelling, 0);
    loop {
        let ordinary;
        (ordinary, rest) = rest.split_at(ordinary_end(rest.as_bytes(), 0));
        value.push_str(ordinary);
        if rest.is_empty() {
            return Escaped { spelling, compact_len: value.len() + growth + 2, value };
        }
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
        growth += u8::try_from(character).map_or(0, |byte| usize::from(growth_of(byte)));
        rest = &rest[used..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_as_serde_json_does() {
        let all: String = ('\0'..='\u{100}').collect();
        for text in all.split_inclusive(|_| true).chain([all.as_str()]) {
            let (mut ours, theirs) = (String::new(), serde_json::to_string(text).unwrap());
            quote(text, &mut ours);
            assert_eq!((ours, 2 + escaped_len(text.as_bytes())), (theirs.clone(), theirs.len()));
        }
    }
}
