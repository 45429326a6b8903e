//! A pull reader: the caller builds a tree of the values that it wants and skips the rest.

use std::ops::Range;

use super::children::{has_equal_keys, last_of_each_key, split_off};
use super::scan::{number_length, strict_end, string_stop};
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

/// Gives what to keep of a child that has just been read. It is told the key, if there is one, and the index.
type Keep<'a> = fn(Option<&str>, usize, Json<'a>) -> Json<'a>;

pub(crate) struct Reader<'a> {
    text: &'a str,
    at: usize,
    nesting: usize,
    syntax: Syntax,
    /// Where the first comment or trailing comma stood.
    pub first_nonstandard: Option<usize>,
    has_repeated_key: bool,
    keep: Option<Keep<'a>>,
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
        Reader::new(text, Syntax::Lenient).document_and_more()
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
            keep: None,
            items: Vec::new(),
            members: Vec::new(),
        }
    }

    pub fn starting_at(self, offset: usize) -> Self {
        Self { at: offset, ..self }
    }

    pub fn keeping(self, keep: Keep<'a>) -> Self {
        Self { keep: Some(keep), ..self }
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

    /// The one value, and whether the text holds more than that: a comment or a repeated key.
    pub fn document_and_more(mut self) -> std::result::Result<(Json<'a>, bool), String> {
        let value = self.document().map_err(|error| format!("invalid JSON: {}", error.describe(self.text)))?;
        Ok((value, self.has_repeated_key || self.first_nonstandard.is_some()))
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
        self.peek();
        let start = self.at;
        let strict = || strict_end(self.text.as_bytes(), start, MAX_NESTING - self.nesting);
        match (self.syntax != Syntax::EventStream).then(strict).flatten() {
            Some(end) => self.at = end,
            None => self.skip_any()?,
        }
        Ok(start..self.at)
    }

    /// Slower, but it knows each syntax and can name a fault.
    fn skip_any(&mut self) -> Result<()> {
        match self.peek() {
            Some(b'{') => self.sequence(b'}', |reader| reader.key().and_then(|_| reader.skip_any()))?,
            Some(b'[') => self.sequence(b']', Self::skip_any)?,
            Some(b'"') => drop(self.string()?),
            _ => drop(self.scalar()?),
        }
        Ok(())
    }

    #[inline(always)]
    pub fn value(&mut self) -> Result<Json<'a>> {
        match self.peek() {
            Some(b'"') => self.string().map(|(spelling, escaped)| Json::String(text_of(spelling, escaped))),
            Some(b'{') => self.whole_object(),
            Some(b'[') => self.whole_array(),
            _ => self.scalar(),
        }
    }

    fn whole_object(&mut self) -> Result<Json<'a>> {
        let (start, base) = (self.at, self.members.len());
        self.sequence(b'}', |reader| {
            let key = reader.key().map(|(spelling, escaped)| text_of(spelling, escaped))?;
            let mut value = reader.value()?;
            if let Some(keep) = reader.keep {
                value = keep(Some(key.as_str()), reader.members.len() - base, value);
            }
            reader.members.push((key, value));
            Ok(())
        })?;
        let mut members = split_off(&mut self.members, base);
        if has_equal_keys(&members) {
            let unique = last_of_each_key(&members);
            self.has_repeated_key |= unique.len() < members.len();
            members = unique;
        }
        Ok(Json::object_from(members, &self.text[start..self.at], false))
    }

    fn whole_array(&mut self) -> Result<Json<'a>> {
        let (start, base) = (self.at, self.items.len());
        self.array(|reader| {
            let mut item = reader.value()?;
            if let Some(keep) = reader.keep {
                item = keep(None, reader.items.len() - base, item);
            }
            reader.items.push(item);
            Ok(())
        })?;
        Ok(Json::array_from(split_off(&mut self.items, base), &self.text[start..self.at], false))
    }

    #[inline(always)]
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
    #[inline(always)]
    fn string(&mut self) -> Result<(&'a str, bool)> {
        let start = self.at + 1;
        let (stop, escaped) = string_stop(self.text.as_bytes(), start);
        self.at = stop;
        match self.byte() {
            Some(b'"') => self.at += 1,
            Some(b'\\') => return self.fail("an invalid escape in a string"),
            _ => return self.fail("a line break or control character in a string"),
        }
        Ok((self.text.get(start..stop).unwrap_or_default(), escaped))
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

#[inline]
fn text_of(spelling: &str, escaped: bool) -> Text<'_> {
    if escaped { Text::unescape(spelling) } else { Text::Plain(spelling) }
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
