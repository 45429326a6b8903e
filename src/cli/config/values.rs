//! Readers for `deserialize_with`, which accept more spellings of a value than serde's own.

use std::path::PathBuf;
use std::time::Duration;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{DeserializeOwned, Error, IntoDeserializer, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use crate::calls::CallMode;
use crate::cap::Tokenizer;
use crate::cli::flags::{CALL_MODES, COUNTS, CUTS, TOKENIZERS};
use crate::names;
use crate::{Count, Cut, Severity};

pub const EMPTY_PATH: &str = "expected a path, not empty text";

/// A whole number, which may be in quotes.
pub fn at_least<'de, const MIN: usize, D: Deserializer<'de>>(value: D) -> Result<Option<usize>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Number {
        Bare(usize),
        Quoted(String),
    }
    let number = Number::deserialize(value).ok().and_then(|number| match number {
        Number::Bare(number) => Some(number),
        Number::Quoted(text) => text.trim().parse().ok(),
    });
    let expected = || Error::custom(format!("expected a whole number of at least {MIN}"));
    number.filter(|&number| number >= MIN).map(Some).ok_or_else(expected)
}

pub fn duration<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Duration>, D::Error> {
    // `M` is a month and `m` a minute, so the text as written comes first.
    let parse = |text: String| {
        humantime::parse_duration(&text).or_else(|_| humantime::parse_duration(&text.to_lowercase())).ok()
    };
    let expected = || Error::custom(r#"expected a time such as "12h" or "30d""#);
    String::deserialize(value).ok().and_then(parse).map(Some).ok_or_else(expected)
}

pub fn path<'de, D: Deserializer<'de>>(value: D) -> Result<Option<PathBuf>, D::Error> {
    let text = String::deserialize(value)?;
    if text.is_empty() { Err(Error::custom(EMPTY_PATH)) } else { Ok(Some(text.into())) }
}

fn word<'de, D: Deserializer<'de>>(value: D, words: &[&'static str]) -> Result<&'static str, D::Error> {
    names::find("value", &String::deserialize(value)?, words).map_err(Error::custom)
}

fn variant<'de, D: Deserializer<'de>, T: DeserializeOwned>(value: D, words: &[&'static str]) -> Result<T, D::Error> {
    T::deserialize(word(value, words)?.into_deserializer())
}

pub fn count<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Count>, D::Error> {
    variant(value, COUNTS).map(Some)
}

pub fn cut<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Cut>, D::Error> {
    variant(value, CUTS).map(Some)
}

pub fn call_mode<'de, D: Deserializer<'de>>(value: D) -> Result<Option<CallMode>, D::Error> {
    variant(value, CALL_MODES).map(Some)
}

pub fn tokenizer<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Tokenizer>, D::Error> {
    variant(value, TOKENIZERS).map(Some)
}

pub fn severity<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Severity>, D::Error> {
    Ok(match word(value, &["error", "warning", "off"])? {
        "error" => Some(Severity::Error),
        "warning" => Some(Severity::Warning),
        _ => None,
    })
}

pub fn is_pass<'de, D: Deserializer<'de>>(value: D) -> Result<bool, D::Error> {
    Ok(word(value, &["cap", "pass"])? == "pass")
}

/// A list of words, or one string that is split as a shell would. Nothing in it is expanded.
pub fn command<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<String>, D::Error> {
    let words = match Strings::deserialize(value)? {
        Strings::One(line) => shlex::split(&line).ok_or_else(|| Error::custom("a quote is not closed"))?,
        Strings::Many(words) => words.into_iter().map(Spanned::into_inner).collect(),
    };
    let has_program = words.first().is_some_and(|program| !program.is_empty());
    if has_program { Ok(words) } else { Err(Error::custom(r#"expected a command, such as ["node", "server.js"]"#)) }
}

/// One string counts as a list of one.
pub fn list<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<String>, D::Error> {
    Ok(spanned_list(value)?.into_iter().map(Spanned::into_inner).collect())
}

/// As [`list`], for items that are looked up later and may then need their line.
pub fn spanned_list<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<Spanned<String>>, D::Error> {
    let strings = Spanned::<Strings>::deserialize(value)?;
    let span = strings.span();
    Ok(match strings.into_inner() {
        Strings::One(text) => vec![Spanned::new(span, text)],
        Strings::Many(items) => items,
    })
}

/// Not derived, since an untagged enum loses spans.
enum Strings {
    One(String),
    Many(Vec<Spanned<String>>),
}

impl<'de> Deserialize<'de> for Strings {
    fn deserialize<D: Deserializer<'de>>(value: D) -> Result<Self, D::Error> {
        value.deserialize_any(StringsVisitor)
    }
}

struct StringsVisitor;

impl<'de> Visitor<'de> for StringsVisitor {
    type Value = Strings;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a string or a list of strings")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Strings, E> {
        Ok(Strings::One(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Strings, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Strings::Many)
    }
}
