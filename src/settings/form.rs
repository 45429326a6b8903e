//! The forms that a value can have, and the spellings that each form accepts wherever it is written.

use std::time::Duration;

use serde_json::Value;

use super::error::{Mistake, SettingsError, Step};
use crate::names;

/// The form of an option's value. A form's text is the placeholder that `--help` shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// On or off.
    Switch,
    /// A whole number of at least this, which may be text and have `_` between digits.
    Number(usize),
    /// A whole number from 1 to 100, with or without `%`.
    Percent,
    /// A time, where a bare number is seconds.
    Time,
    /// A time that must have its unit, since a bare `7` that was meant as days would delete originals.
    Age,
    /// One of these words, in any letter case.
    Choice(&'static [&'static str]),
    /// Any text.
    Text(&'static str),
    /// Text that is not empty.
    Name,
    /// The path of a file or a folder.
    Path(&'static str),
    /// Paths. One stands for a list of one, as in the other lists.
    Paths,
    /// Texts.
    Texts(&'static str),
    /// Globs for names, which commas may separate.
    Globs,
    /// Names of built-in profiles or paths of files, which commas may separate.
    Profiles,
    /// Rule ids or globs for them.
    Rules,
    /// A list of words, or one line that is split as a shell would split it.
    Command,
    /// Any JSON.
    Json,
    /// A table from rule ids to `error`, `warning` or `off`.
    Severities,
    /// A table from the names of tools to their options.
    Tools,
}

impl Form {
    /// Whether a value of this form can stand on the command line.
    pub fn has_flag(self) -> bool {
        !matches!(self, Self::Paths | Self::Rules | Self::Command | Self::Json | Self::Severities | Self::Tools)
    }

    /// The word that stands for the value after a flag.
    pub fn placeholder(self) -> &'static str {
        match self {
            Self::Number(_) => "N",
            Self::Percent => "PERCENT",
            Self::Time | Self::Age => "TIME",
            Self::Text(word) | Self::Path(word) | Self::Texts(word) => word,
            Self::Globs => "GLOB",
            _ => "NAME",
        }
    }

    /// Gives a value the one spelling that serde reads. Names of profiles, rules and tools are looked up later.
    pub(crate) fn normalize(self, value: Value) -> Result<Value, SettingsError> {
        let text = || match &value {
            Value::String(text) => text.trim().to_owned(),
            other => other.to_string(),
        };
        Ok(match self {
            Self::Switch if value.is_boolean() => value,
            Self::Switch => return Err(Mistake::expected("true or false").into()),
            Self::Number(minimum) => number(&text(), minimum)?.into(),
            Self::Percent => {
                let share = count(text().trim_end_matches('%')).ok().filter(|&share| share <= 100);
                share.ok_or_else(|| Mistake::expected("a percentage from 1 to 100"))?.into()
            }
            Self::Time => serde_json::to_value(duration(&text())?)?,
            Self::Age => {
                let age = with_unit(&text()).ok_or_else(|| Mistake::expected("a time such as 12h or 30d"))?;
                serde_json::to_value(age)?
            }
            Self::Choice(words) => names::find("value", &text(), words)?.into(),
            Self::Text(_) => string(value)?.into(),
            Self::Name => filled("a name", value)?.into(),
            Self::Path(_) => filled("a path", value)?.into(),
            Self::Paths => each(value, |item| filled("a path", item))?.into(),
            Self::Texts(_) | Self::Profiles | Self::Rules => each(value, string)?.into(),
            Self::Globs => each(value, string)?.iter().flat_map(|list| names::words(list)).collect(),
            Self::Command => command(value)?.into(),
            Self::Json => value,
            Self::Severities | Self::Tools if value.is_object() => value,
            Self::Severities | Self::Tools => return Err(Mistake::expected("a table").into()),
        })
    }
}

fn number(text: &str, minimum: usize) -> Result<usize, Mistake> {
    let number = text.replace('_', "").parse().ok().filter(|&number| number >= minimum);
    number.ok_or_else(|| Mistake::expected(format!("a whole number of at least {minimum}")))
}

/// Reads a whole number of at least 1.
pub(crate) fn count(text: &str) -> Result<usize, Mistake> {
    number(text, 1)
}

/// Reads a time. A bare number is seconds.
pub(crate) fn duration(text: &str) -> Result<Duration, Mistake> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or_else(|| with_unit(text)).ok_or_else(|| Mistake::expected("a time such as 30, 500ms or 2m"))
}

fn with_unit(text: &str) -> Option<Duration> {
    // `M` is a month and `m` a minute, so the text as written is tried first.
    humantime::parse_duration(text).or_else(|_| humantime::parse_duration(&text.to_lowercase())).ok()
}

fn string(value: Value) -> Result<String, Mistake> {
    if let Value::String(text) = value { Ok(text) } else { Err(Mistake::expected("a string")) }
}

fn filled(what: &str, value: Value) -> Result<String, Mistake> {
    Some(string(value)?)
        .filter(|text| !text.is_empty())
        .ok_or_else(|| Mistake::expected(format!("{what}, not empty text")))
}

/// Reads each item of a list. A single value counts as a list of one.
pub(super) fn each<T>(
    value: Value,
    mut read: impl FnMut(Value) -> Result<T, Mistake>,
) -> Result<Vec<T>, SettingsError> {
    let items = if let Value::Array(items) = value { items } else { vec![value] };
    let read = |(index, item)| read(item).map_err(|mistake| SettingsError::from(mistake).under(Step::Item(index)));
    items.into_iter().enumerate().map(read).collect()
}

fn command(value: Value) -> Result<Vec<String>, SettingsError> {
    let words = match value {
        Value::String(line) => shlex::split(&line).ok_or_else(|| Mistake::expected("a closing quote"))?,
        words => each(words, string)?,
    };
    match words.first() {
        Some(program) if !program.is_empty() => Ok(words),
        _ => Err(Mistake::expected(r#"a command, such as ["node", "server.js"]"#).into()),
    }
}
