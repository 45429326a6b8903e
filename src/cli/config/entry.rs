//! TOML values that know their line. A derived reader could not fold the spelling of keys.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use crate::cli::{Failure, Outcome, names};

#[derive(Clone, Copy)]
pub struct File<'a> {
    pub path: &'a Path,
    pub text: &'a str,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    file: File<'a>,
    /// The key of the table that it stands in; empty at the top.
    table: &'a str,
    pub key: &'a str,
    value: &'a DeValue<'a>,
    offset: usize,
}

impl<'a> File<'a> {
    pub fn parse(self) -> Outcome<DeTable<'a>> {
        DeTable::parse(self.text).map(toml::Spanned::into_inner).map_err(|error| {
            self.failure(error.span().map_or(0, |span| span.start), format!("invalid TOML: {}", error.message()))
        })
    }

    /// In the order of the file, so that the first mistake is the one reported.
    pub fn entries(self, members: &'a DeTable<'a>, table: &'a str) -> Vec<Entry<'a>> {
        let mut entries = Vec::new();
        for (key, value) in members {
            entries.push(Entry {
                file: self,
                table,
                key: key.get_ref(),
                value: value.get_ref(),
                offset: key.span().start,
            });
        }
        entries.sort_by_key(|entry| entry.offset);
        entries
    }

    fn failure(self, offset: usize, cause: impl Display) -> Failure {
        let line = self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        Failure::at(format!("{}:{line}", self.path.display()), cause)
    }
}

/// Each entry with the one of `keys` that it spells. `inner` is a table in which a stray key may belong.
pub fn known<'a>(
    entries: Vec<Entry<'a>>,
    noun: &str,
    keys: &[&'static str],
    inner: Option<(&str, &[&'static str])>,
) -> Outcome<Vec<(&'static str, Entry<'a>)>> {
    let mut found: Vec<(&str, Entry<'a>)> = Vec::new();
    for entry in entries {
        let spells = |keys: &[&'static str]| names::find(noun, entry.key, keys);
        let key = spells(keys).map_err(|unknown| match inner {
            Some((table, keys)) if spells(keys).is_ok() => {
                entry.failure(format!("`{}` belongs under [{table}]", entry.key))
            }
            _ if !entry.table.is_empty() && spells(super::KEYS).is_ok() => {
                entry.failure(format!("`{}` belongs at the top of the file, above the first table", entry.key))
            }
            _ => entry.failure(unknown.0),
        })?;
        if found.iter().any(|(earlier, _)| *earlier == key) {
            return Err(entry.failure(format!("`{key}` is set twice")));
        }
        found.push((key, entry));
    }
    Ok(found)
}

impl<'a> Entry<'a> {
    pub fn failure(&self, cause: impl Display) -> Failure {
        self.file.failure(self.offset, cause)
    }

    pub fn expected(&self, what: &str) -> Failure {
        self.failure(format!("`{}` must be {what}", self.key))
    }

    pub fn table(&self) -> Outcome<Vec<Self>> {
        self.value.as_table().map(|table| self.file.entries(table, self.key)).ok_or_else(|| self.expected("a table"))
    }

    /// One value counts as a list of one.
    pub fn list<T>(&self, read: impl Fn(&Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        let Some(items) = self.value.as_array() else { return Ok(vec![read(self)?]) };
        items.iter().map(|item| read(&Self { value: item.get_ref(), offset: item.span().start, ..*self })).collect()
    }

    pub fn number(&self, least: usize) -> Outcome<usize> {
        let number = match self.value {
            DeValue::Integer(number) => usize::from_str_radix(number.as_str(), number.radix()).ok(),
            DeValue::String(text) => text.trim().parse().ok(),
            _ => None,
        };
        number
            .filter(|&number| number >= least)
            .ok_or_else(|| self.expected(&format!("a whole number of at least {least}")))
    }

    pub fn text(&self) -> Outcome<&'a str> {
        self.value.as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    /// The folder from which the paths in the file start.
    pub fn folder(&self) -> &'a Path {
        self.file.path.parent().unwrap_or(Path::new(""))
    }

    pub fn path(&self) -> Outcome<PathBuf> {
        match self.text()? {
            "" => Err(self.expected("a path, not empty text")),
            // No shell has seen this path.
            text => Ok(match text.strip_prefix("~/").zip(etcetera::home_dir().ok()) {
                Some((rest, home)) => home.join(rest),
                None => self.folder().join(text),
            }),
        }
    }

    pub fn word(&self, noun: &str, words: &[&'static str]) -> Outcome<&'static str> {
        names::find(noun, self.text()?, words).map_err(|unknown| self.failure(unknown.0))
    }

    /// One of `words`, as the library's enum that is spelled so.
    pub fn variant<T: DeserializeOwned>(&self, words: &[&'static str]) -> Outcome<T> {
        serde_json::from_value(self.word(self.key, words)?.into()).map_err(|error| self.failure(error))
    }
}
