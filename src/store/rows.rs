//! Searches JSON that holds a list of records, and answers with whole rows.

use std::fmt::Write;

use regex::Regex;

use super::blocks::{blocks, text_of};
use super::lines::{ceil_boundary, line_count, line_end};
use super::reading::inner_json;
use super::selection::write_matches;
use super::strings::{SHORT_CHARS, is_short};
use super::view;
use crate::json::{Json, pointer, recurse};

/// A larger row is searched part by part.
const MAX_ROW_BYTES: usize = 16 << 10;
/// An object with more members than this may be a map of rows.
const RECORD_MEMBERS: usize = 32;
/// JSON in a string is read through so many layers.
const MAX_LAYERS: usize = 3;

/// A line `pointer: value` for each row, and for each value beside the rows, that matches. The lines of plain text
/// blocks come with their numbers. `None` if no row matches.
pub(super) fn search(result: &Json<'_>, at: &str, pattern: &Regex) -> Option<String> {
    let mut search = Search { pattern, at: at.to_owned(), out: String::new(), has_rows: false };
    let Some(blocks) = blocks(result) else {
        search.value(result, MAX_LAYERS);
        return search.has_rows.then_some(search.out);
    };
    let data = result.get("structuredContent");
    let mut is_mirrored = false;
    let texts = blocks.iter().enumerate().filter_map(|(index, block)| Some((index, block, text_of(block)?)));
    for ((index, block, text), (_, first, is_new)) in
        texts.zip(view::numbered(blocks.iter().filter_map(text_of).collect()))
    {
        match inner_json(text).filter(|inner| inner.levels() > 0) {
            _ if !is_new => {}
            Some(inner) => {
                is_mirrored |= Some(&inner) == data;
                search.at =
                    format!("{at}/content/{index}{}/text", if block.has("resource") { "/resource" } else { "" });
                search.value(&inner, MAX_LAYERS);
            }
            None => search.lines(text, first, ""),
        }
    }
    for (place, value) in
        view::data(result).into_iter().filter(|(place, _)| !is_mirrored || place != "/structuredContent")
    {
        search.at = format!("{at}{place}");
        search.value(value, MAX_LAYERS);
    }
    search.has_rows.then_some(search.out)
}

struct Search<'p> {
    pattern: &'p Regex,
    at: String,
    out: String,
    has_rows: bool,
}

impl Search<'_> {
    fn value(&mut self, value: &Json<'_>, layers: usize) {
        let value = &*value.unfolded();
        if let Some(text) = value.as_str().filter(|text| !is_short(text)) {
            return match inner_json(text).filter(|_| layers > 0) {
                Some(inner) => self.value(&inner, layers - 1),
                None => self.lines(text, 1, &format!("{}:", self.pointer())),
            };
        }
        if value.children().next().is_none() {
            let line = format!("{}: {}", self.pointer(), value.compact());
            if self.pattern.is_match(&line) || value.as_str().is_some_and(|text| self.pattern.is_match(text)) {
                self.out.extend([&line, "\n"]);
            }
        }
        let has_rows = value.items().len() > 1 || value.members().len() > RECORD_MEMBERS;
        for (index, child) in value.children().enumerate() {
            let length = self.at.len();
            pointer::push_child(&mut self.at, value, index);
            if !has_rows || child.levels() == 0 || child.bytes() > MAX_ROW_BYTES {
                recurse(|| self.value(child, layers));
            } else if self.matches(child)
                || value.members().get(index).is_some_and(|(key, _)| self.pattern.is_match(key.as_str()))
            {
                self.has_rows = true;
                let pointer = self.pointer();
                let _ = writeln!(self.out, "{pointer}: {}", child.compact());
            }
            self.at.truncate(length);
        }
    }

    /// A pattern may be written for the row as it was sent, as a preview shows it, or for one of its values.
    fn matches(&self, row: &Json<'_>) -> bool {
        let source = row.source().unwrap_or_default();
        let is_anchored = self.pattern.as_str().contains(['^', '$']);
        self.pattern.is_match(source)
            || source.len() != row.bytes() && self.pattern.is_match(&row.compact())
            || (is_anchored || source.contains('\\')) && self.matches_a_string(row)
    }

    fn matches_a_string(&self, value: &Json<'_>) -> bool {
        let value = value.unfolded();
        value.as_str().is_some_and(|text| self.pattern.is_match(text))
            || value.children().any(|child| recurse(|| self.matches_a_string(child)))
    }

    fn lines(&mut self, text: &str, first: usize, label: &str) {
        for (number, line) in (first..).zip(text.split(line_end(text)).take(line_count(text))) {
            write_matches(
                line.trim_end_matches(['\r', '\n']),
                &format_args!("{label}{number}"),
                self.pattern,
                &mut self.out,
            );
        }
    }

    /// A long pointer on every line would make the answer grow with the square of the input.
    fn pointer(&self) -> String {
        self.at[ceil_boundary(&self.at, self.at.len().saturating_sub(SHORT_CHARS))..].replace('\n', " ")
    }
}
