//! Asking for a part of an original.

use std::ops::RangeInclusive;
use std::path::Path;

use regex::{Regex, RegexBuilder};

use super::lines::floor_boundary;
use super::query_error::{PatternError, QueryError};
use super::reference::Kind;
use super::selection::Selection;
use super::{blocks, jq, reading, rows, view};
use crate::json::{Json, encoding, pointer};

/// Which part of an original to retrieve. The default is all of it, byte for byte.
///
/// The pointer applies first, then the filter, then the lines, then the pattern.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Query {
    /// A JSON Pointer. It may lead on into a string that holds JSON.
    pub pointer: Option<String>,
    /// A jq filter on the value at the pointer, or on the result's data. Text that is JSON is parsed first.
    /// It needs a [`Store::jq_program`](super::Store::jq_program).
    pub jq: Option<String>,
    /// Lines of the decoded text, from 1: `7`, `7-20`, or `7-` for all from there.
    pub lines: Option<String>,
    /// A regular expression. Each line that matches is shown with its number. In a list of records, each row that
    /// matches is shown whole with its pointer, unless `lines` or `context` is given.
    pub grep: Option<String>,
    /// The lines to show before and after each line that matches.
    pub context: usize,
    /// The bytes to skip at the start of the answer, to go on within a long line.
    pub offset: usize,
}

pub(crate) fn pattern(text: &str) -> Result<Regex, PatternError> {
    let built = RegexBuilder::new(text).multi_line(true).crlf(true).build();
    built.map_err(|source| PatternError { pattern: text.to_owned(), source })
}

impl Query {
    pub(crate) fn is_empty(&self) -> bool {
        self.pointer.is_none() && self.jq.is_none() && self.lines.is_none() && self.grep.is_none() && self.offset == 0
    }

    /// With nothing asked for, the whole decoded text.
    pub(crate) fn answer(&self, kind: Kind, original: &[u8], jq_program: Option<&Path>) -> Result<String, QueryError> {
        let mut answer = self.whole_answer(kind, original, jq_program)?;
        answer.drain(..floor_boundary(&answer, self.offset));
        Ok(answer)
    }

    fn whole_answer(&self, kind: Kind, original: &[u8], jq_program: Option<&Path>) -> Result<String, QueryError> {
        let range = self.lines.as_deref().map(line_range).transpose()?;
        let pattern = self.grep.as_deref().map(pattern).transpose()?;
        let text = encoding::decode_lossy(original);
        let is_plain = kind == Kind::Text && self.pointer.is_none();
        if let Some(rows) = pattern.as_ref().and_then(|pattern| self.matching_rows(&text, is_plain, pattern)) {
            return Ok(rows);
        }
        let mut selection = Selection::new(range, pattern, self.context);
        match &self.jq {
            Some(filter) => {
                let program = jq_program.ok_or(jq::FilterError::NotOffered)?;
                let data = if is_plain { jq::input::of_text(&text) } else { self.jq_input(&text, filter)? };
                selection.add_text(&jq::run(program, filter, data)?);
            }
            None if is_plain => selection.add_text(&text),
            None => self.select(&text, &mut selection)?,
        }
        selection.finish()
    }

    fn matching_rows(&self, text: &str, is_plain: bool, pattern: &Regex) -> Option<String> {
        if self.jq.is_some() || self.lines.is_some() || self.context > 0 {
            return None;
        } else if is_plain {
            return rows::search(&reading::inner_json(text)?, "", pattern);
        }
        let (document, _) = read(text).ok().filter(|(_, hides_text)| !hides_text)?;
        match &self.pointer {
            Some(at) => find(&document, at, &mut |value| rows::search(value, at, pattern)).ok()?,
            None => rows::search(result_of(&document), "", pattern),
        }
    }

    fn jq_input(&self, text: &str, filter: &str) -> Result<String, QueryError> {
        let (document, _) = read(text)?;
        match &self.pointer {
            Some(at) => find(&document, at, &mut jq::input::of_value),
            None => Ok(jq::input::of_result(result_of(&document), filter)),
        }
    }

    fn select(&self, text: &str, selection: &mut Selection) -> Result<(), QueryError> {
        let (document, hides_text) = read(text)?;
        let Some(at) = &self.pointer else {
            // What a repeated key or a comment hides is only to be had as it was written.
            let (result, hidden) = (result_of(&document), if hides_text { text } else { "" });
            match result.as_str() {
                None if !hides_text && view::is_only_binary(result) => return Err(QueryError::OnlyBinary),
                Some(result) if hides_text => selection.add_text(&[result, hidden].concat()),
                Some(result) => selection.add_text(result),
                None => {
                    view::lines(result, "", &mut |line| selection.add_line(line));
                    selection.add_text(hidden);
                }
            }
            return Ok(());
        };
        find(&document, at, &mut |value| match value.as_str() {
            Some(text) => selection.add_text(text),
            None if self.lines.is_none() && self.grep.is_none() => selection.add_text(&value.compact()),
            None => view::lines(value, at, &mut |line| selection.add_line(line)),
        })
    }
}

fn read(text: &str) -> Result<(Json<'_>, bool), QueryError> {
    reading::document(text).map_err(|_| QueryError::NotJson)
}

fn result_of<'v, 'a>(document: &'v Json<'a>) -> &'v Json<'a> {
    blocks::payload(document).map_or(document, |(_, value)| value)
}

/// What `show` makes of the value at a pointer.
fn find<T>(document: &Json<'_>, at: &str, show: &mut dyn FnMut(&Json<'_>) -> T) -> Result<T, QueryError> {
    if !at.is_empty() && !at.starts_with('/') {
        return Err(QueryError::Pointer);
    }
    // A model that saw only one copy of the data counts from that copy's root.
    let result = result_of(document);
    let first_text = blocks::blocks(result).and_then(|blocks| blocks.first()?.get("text"));
    let roots = [Some(result), Some(document), result.get("structuredContent"), first_text];
    let found = roots.into_iter().flatten().find_map(|root| follow(root, at, show));
    found.ok_or_else(|| QueryError::Missing(at.to_owned()))
}

fn follow<T>(root: &Json<'_>, at: &str, show: &mut dyn FnMut(&Json<'_>) -> T) -> Option<T> {
    let (mut value, mut rest) = (root, at);
    while let Some(token) = pointer::tokens(rest).next() {
        if let Some(text) = value.as_str() {
            return follow(&reading::inner_json(text)?, rest, show);
        }
        value = pointer::step(value, &token)?;
        rest = rest[1..].find('/').map_or("", |next| &rest[next + 1..]);
        if value.is_folded() {
            return follow(&value.unfolded(), rest, show);
        }
    }
    Some(show(value))
}

fn line_range(text: &str) -> Result<RangeInclusive<usize>, QueryError> {
    let (first, last) = text.split_once(['-', ':', ',']).unwrap_or((text, text));
    let number =
        |digits: &str, open: usize| if digits.trim().is_empty() { Some(open) } else { digits.trim().parse().ok() };
    match (number(first, 1), number(last, usize::MAX)) {
        (Some(first @ 1..), Some(last)) if first <= last => Ok(first..=last),
        _ => Err(QueryError::Range(text.to_owned())),
    }
}
