//! A pull reader: the caller builds a tree of the values that it wants and skips the rest.

use std::collections::HashMap;
use std::ops::Range;

use super::{Json, MAX_NESTING, Member, Text, recurse};

/// What may stand between the tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    Strict,
    /// Comments and trailing commas too, as editors allow.
    Relaxed,
    /// Besides, `NaN` and `Infinity`, as Python writes them. They are read as null.
    Lenient,
    /// The framing of an event stream too, so that a message may span `data:` lines.
    EventStream,
}

impl Syntax {
    fn is_relaxed(self) -> bool {
        matches!(self, Self::Relaxed | Self::Lenient)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SyntaxError {
    pub offset: usize,
    pub cause: &'static str,
}

impl SyntaxError {
    const TOO_DEEP: &str = "nested deeper than the limit of 1,000 levels";

    /// The text, with the place: "expected a value at line 3, column 7".
    pub fn describe(&self, text: &str) -> String {
        let at = super::Cursor::new(text).advance_to(self.offset);
        format!("{} at line {}, column {}", self.cause, at.line, at.column)
    }
}

type Result<T> = std::result::Result<T, SyntaxError>;

pub(crate) struct Reader<'a> {
    text: &'a str,
    at: usize,
    nesting: usize,
    syntax: Syntax,
    /// Where the first comment or trailing comma stood.
    pub first_nonstandard: Option<usize>,
    has_repeated_key: bool,
    // Children wait here, so that each container is allocated once and at its size.
    items: Vec<Json<'a>>,
    members: Vec<Member<'a>>,
}

impl<'a> Json<'a> {
    /// Reads a text that holds one value of strict JSON.
    pub fn parse(text: &'a str) -> Result<Self> {
        Reader::new(text, Syntax::Strict).document()
    }

    /// Reads one value as people save it. The error is a sentence that gives the place.
    pub fn parse_relaxed(text: &'a str) -> std::result::Result<Self, String> {
        Reader::new(text, Syntax::Relaxed).document().map_err(|error| format!("invalid JSON: {}", error.describe(text)))
    }

    /// The same as servers write it, and whether the text holds more than the value: a comment or a repeated key.
    pub fn parse_lenient(text: &'a str) -> std::result::Result<(Self, bool), String> {
        let mut reader = Reader::new(text, Syntax::Lenient);
        let value = reader.document().map_err(|error| format!("invalid JSON: {}", error.describe(text)))?;
        Ok((value, reader.has_repeated_key || reader.first_nonstandard.is_some()))
    }
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str, syntax: Syntax) -> Self {
        Self {
            text,
            at: 0,
            nesting: 0,
            syntax,
            first_nonstandard: None,
            has_repeated_key: false,
            items: Vec::new(),
            members: Vec::new(),
        }
    }

    pub fn starting_at(self, offset: usize) -> Self {
        Self { at: offset, ..self }
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    /// Reads one value, after which the text must end.
    pub fn document(&mut self) -> Result<Json<'a>> {
        let value = self.value()?;
        match self.peek() {
            None => Ok(value),
            Some(_) => self.fail("unexpected text after the JSON value"),
        }
    }

    /// The first byte of the next token.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        match self.byte() {
            Some(byte) if byte > b'/' || byte == b'"' || byte == b',' => Some(byte),
            _ => self.peek_past_blanks(),
        }
    }

    fn peek_past_blanks(&mut self) -> Option<u8> {
        loop {
            while self.rest().starts_with(b"        ") {
                self.at += 8;
            }
            match self.byte()? {
                b'\n' | b'\r' if self.syntax == Syntax::EventStream => {
                    self.at += 1;
                    self.enter_event_line();
                }
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                b'/' if self.syntax.is_relaxed() && self.skip_comment() => {}
                byte => return Some(byte),
            }
        }
    }

    /// At the start of a line of an event stream: moves to its data, or to its end if it has none.
    pub fn enter_event_line(&mut self) {
        if self.rest().starts_with(b"data:") {
            self.at += 5;
        } else {
            self.skip_line();
        }
    }

    pub fn skip_line(&mut self) {
        self.at += memchr::memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len());
    }

    fn skip_comment(&mut self) -> bool {
        let start = self.at;
        match self.rest() {
            [_, b'/', ..] => self.skip_line(),
            [_, b'*', inside @ ..] => match memchr::memmem::find(inside, b"*/") {
                Some(length) => self.at += length + 4,
                None => return false,
            },
            _ => return false,
        }
        self.first_nonstandard.get_or_insert(start);
        true
    }

    /// Reads an object. `member` gets each key and must consume its value.
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, Text<'a>) -> Result<()>) -> Result<()> {
        self.sequence(b'}', |reader| {
            let (spelling, escaped) = reader.key()?;
            member(reader, text_of(spelling, escaped))
        })
    }

    /// Reads an array. `item` must consume one value a call.
    pub fn array(&mut self, item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.sequence(b']', item)
    }

    #[inline]
    fn sequence(&mut self, close: u8, mut entry: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.peek();
        if self.nesting == MAX_NESTING {
            return self.fail(SyntaxError::TOO_DEEP);
        }
        self.nesting += 1;
        self.at += 1;
        while self.peek() != Some(close) {
            if self.nesting.is_multiple_of(64) {
                recurse(|| entry(self))?;
            } else {
                entry(self)?;
            }
            match self.peek() {
                Some(b',') => {
                    let comma = self.at;
                    self.at += 1;
                    if self.peek() == Some(close) {
                        if !self.syntax.is_relaxed() {
                            return self.fail("a comma with nothing after it");
                        }
                        self.first_nonstandard.get_or_insert(comma);
                    }
                }
                Some(byte) if byte == close => {}
                _ if close == b'}' => return self.fail("expected `,` or `}`"),
                _ => return self.fail("expected `,` or `]`"),
            }
        }
        self.nesting -= 1;
        self.at += 1;
        Ok(())
    }

    /// Validates the next value without building it.
    pub fn skip(&mut self) -> Result<Range<usize>> {
        let first = self.peek();
        let start = self.at;
        match first {
            Some(b'{') => self.sequence(b'}', |reader| reader.key().and_then(|_| reader.skip()).map(drop))?,
            Some(b'[') => self.sequence(b']', |reader| reader.skip().map(drop))?,
            Some(b'"') => drop(self.string()?),
            _ => drop(self.scalar()?),
        }
        Ok(start..self.at)
    }

    pub fn value(&mut self) -> Result<Json<'a>> {
        let first = self.peek();
        let start = self.at;
        match first {
            Some(b'{') => {
                let base = self.members.len();
                self.object(|reader, key| reader.value().map(|value| reader.members.push((key, value))))?;
                let written = self.members.len() - base;
                let members = last_of_each_key(self.members.drain(base..).collect());
                self.has_repeated_key |= members.len() < written;
                Ok(Json::object_from(members, &self.text[start..self.at], false))
            }
            Some(b'[') => {
                let base = self.items.len();
                self.array(|reader| reader.value().map(|item| reader.items.push(item)))?;
                Ok(Json::array_from(self.items.drain(base..).collect(), &self.text[start..self.at], false))
            }
            Some(b'"') => self.string().map(|(spelling, escaped)| Json::String(text_of(spelling, escaped))),
            _ => self.scalar(),
        }
    }

    #[inline]
    fn key(&mut self) -> Result<(&'a str, bool)> {
        if self.peek() != Some(b'"') {
            return self.fail("expected a key in double quotes");
        }
        let key = self.string()?;
        if self.peek() != Some(b':') {
            return self.fail("expected `:`");
        }
        self.at += 1;
        Ok(key)
    }

    /// The text between the quotes, and whether it holds an escape.
    #[inline]
    fn string(&mut self) -> Result<(&'a str, bool)> {
        self.at += 1;
        let (start, mut escaped) = (self.at, false);
        loop {
            self.at += ordinary_bytes(self.rest());
            match self.rest() {
                [b'"', ..] => break,
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => self.at += 2,
                [b'\\', b'u', hex @ ..] if hex.get(..4).is_some_and(|hex| hex.iter().all(u8::is_ascii_hexdigit)) => {
                    self.at += 6;
                }
                [b'\\', ..] => return self.fail("an invalid escape in a string"),
                _ => return self.fail("a line break or control character in a string"),
            }
            escaped = true;
        }
        self.at += 1;
        Ok((&self.text[start..self.at - 1], escaped))
    }

    fn scalar(&mut self) -> Result<Json<'a>> {
        let (value, length) = match self.rest() {
            [b't', b'r', b'u', b'e', ..] => (Json::Bool(true), 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Json::Bool(false), 5),
            [b'n', b'u', b'l', b'l', ..] => (Json::Null, 4),
            [b'N', b'a', b'N', ..] | [b'I', b'n', b'f', ..] | [b'-', b'I', b'n', b'f', ..] => {
                let word =
                    ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| self.rest().starts_with(word.as_bytes()));
                match word.filter(|_| self.syntax == Syntax::Lenient) {
                    Some(word) => (Json::Null, word.len()),
                    None => return self.fail("JSON has no NaN or Infinity"),
                }
            }
            [b'`', b'`', b'`', ..] => return self.fail("a Markdown code fence"),
            rest => match number_length(rest) {
                Some(length) => (Json::Number(Text::Plain(&self.text[self.at..self.at + length])), length),
                None => return self.fail("expected a JSON value"),
            },
        };
        self.at += length;
        Ok(value)
    }

    #[inline]
    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    #[cold]
    fn fail<T>(&self, cause: &'static str) -> Result<T> {
        let cause = if self.rest().is_empty() { "the JSON ends too early" } else { cause };
        Err(SyntaxError { offset: self.at, cause })
    }
}

fn text_of(spelling: &str, escaped: bool) -> Text<'_> {
    if escaped { Text::unescape(spelling) } else { Text::Plain(spelling) }
}

/// The bytes before the first quote, backslash or control character, tested eight at a time.
#[inline]
fn ordinary_bytes(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, bound: u64| word.wrapping_sub(ONES * bound) & !word;
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let hits = below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5c), 1);
        if hits & (ONES << 7) != 0 {
            return index * 8 + (hits & (ONES << 7)).trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|&&byte| byte >= 0x20 && byte != b'"' && byte != b'\\').count()
}

fn number_length(bytes: &[u8]) -> Option<usize> {
    let digits_from = |at: usize| {
        let count = bytes.get(at..)?.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(at + count)
    };
    let mut at = usize::from(bytes.first() == Some(&b'-'));
    at = if bytes.get(at) == Some(&b'0') { at + 1 } else { digits_from(at)? };
    if bytes.get(at) == Some(&b'.') {
        at = digits_from(at + 1)?;
    }
    if matches!(bytes.get(at), Some(b'e' | b'E')) {
        at = digits_from(at + 1 + usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Some(at)
}

/// A repeated key keeps its first place and its last value, as in JavaScript and Python.
fn last_of_each_key(members: Vec<Member<'_>>) -> Vec<Member<'_>> {
    let repeats = |index: usize| members[..index].iter().any(|(key, _)| key.as_str() == members[index].0.as_str());
    if members.len() <= 24 && !(1..members.len()).any(repeats) {
        return members;
    }
    let mut places: HashMap<&str, usize> = HashMap::with_capacity(members.len());
    let mut unique: Vec<Member<'_>> = Vec::with_capacity(members.len());
    for (key, value) in &members {
        let place = *places.entry(key.as_str()).or_insert(unique.len());
        match unique.get_mut(place) {
            Some(first) if first.0.same(key) => first.1 = value.clone(),
            _ => unique.push((key.clone(), value.clone())),
        }
    }
    unique
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_serde_json() {
        let texts = [
            r#"{"a":[1,-2.5e3,true,null],"b\n\u00e9":"\ud83d\ude42 \" long enough for words"}"#,
            r#"{"a":1,"b":2,"a":3}"#,
            "[]",
            " 0 ",
            "01",
            "1.",
            "-",
            "[1,]",
            "{\"a\"}",
            "\"\n\"",
            r#""\x""#,
            r#""\u12""#,
            "[1 2]",
            "{a:1}",
            "nul",
            "",
            "[1]]",
            "/**/1",
            "\"abc",
        ];
        for text in texts {
            let theirs = serde_json::from_str::<serde_json::Value>(text).ok();
            assert_eq!(Json::parse(text).ok().map(|json| json.to_value()), theirs, "{text}");
        }
    }

    #[test]
    fn keeps_what_serde_json_cannot() {
        let text = r#"{"\ud800":1e999,"\ud801":123456789012345678901234567890}"#;
        assert_eq!(Json::parse(text).unwrap().compact(), text);
    }

    #[test]
    fn relaxed_syntax_notes_the_first_nonstandard_place() {
        let mut reader = Reader::new("[1, // one\n /* two */ 2,]", Syntax::Relaxed);
        assert_eq!(reader.document().unwrap().compact(), "[1,2]");
        assert_eq!(reader.first_nonstandard, Some(4));
    }

    #[test]
    fn names_what_people_take_for_json() {
        let causes = ["[-Infinity]", "```json\n{}"].map(|text| Json::parse(text).unwrap_err().cause);
        assert_eq!(causes, ["JSON has no NaN or Infinity", "a Markdown code fence"]);
    }

    #[test]
    fn nesting_is_limited() {
        let nested = |levels: usize| "[".repeat(levels) + &"]".repeat(levels);
        assert_eq!(Json::parse(&nested(1000)).unwrap().levels(), 1000);
        assert_eq!(Json::parse(&nested(1001)).unwrap_err().cause, SyntaxError::TOO_DEEP);
    }
}
