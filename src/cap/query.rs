//! Asking for a part of an original.

use std::collections::VecDeque;
use std::fmt::Write;
use std::ops::RangeInclusive;
use std::path::Path;

use regex::{Regex, RegexBuilder};

use super::lines::{floor_boundary, line_around};
use super::store::Kind;
use super::{content, jq, view};
use crate::json::{Json, encoding, pointer};

/// The bytes of a huge line that are shown on each side of a match.
const WINDOW: usize = 500;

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
    /// A regular expression. Each line that matches is shown with its number.
    pub grep: Option<String>,
    /// The lines to show before and after each line that matches.
    pub context: usize,
}

pub(super) fn pattern(text: &str) -> Result<Regex, String> {
    RegexBuilder::new(text).multi_line(true).crlf(true).build().map_err(|error| {
        let cause = error.to_string();
        let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("`{}` is no regular expression: {cause}", text.chars().take(80).collect::<String>())
    })
}

impl Query {
    pub(crate) fn is_empty(&self) -> bool {
        self.pointer.is_none() && self.jq.is_none() && self.lines.is_none() && self.grep.is_none()
    }

    /// With nothing asked for, the whole decoded text.
    pub(crate) fn answer(&self, kind: Kind, original: &[u8], jq_program: Option<&Path>) -> Result<String, String> {
        let range = self.lines.as_deref().map(line_range).transpose()?;
        let pattern = self.grep.as_deref().map(pattern).transpose()?;
        let text = encoding::decode_lossy(original);
        let is_plain = kind == Kind::Text && self.pointer.is_none();
        let text = match &self.jq {
            Some(filter) => {
                let program = jq_program.ok_or("jq filters are not offered here")?;
                let data = if is_plain { jq::input::of_text(&text) } else { self.select(&text)? };
                jq::run(program, filter, data)?.into()
            }
            None if is_plain => text,
            None => self.select(&text)?.into(),
        };

        let lines = || text.split_inclusive('\n');
        let range = range.unwrap_or(1..=usize::MAX);
        let mut wanted = lines().zip(1..=*range.end()).skip(range.start() - 1).peekable();
        if wanted.peek().is_none() && self.lines.is_some() {
            return Err(format!("line {} is past the end: the text has {} lines", range.start(), lines().count()));
        }
        let Some(pattern) = pattern else { return Ok(wanted.map(|(line, _)| line).collect()) };
        Ok(matches(wanted, &pattern, self.context))
    }

    fn select(&self, text: &str) -> Result<String, String> {
        let (document, hides_text) = Json::parse_lenient(text).map_err(|_| "the original is not JSON")?;
        let result = content::payload(&document).map_or(&document, |(_, value)| value);
        let Some(at) = &self.pointer else {
            if let Some(filter) = &self.jq {
                return Ok(jq::input::of_result(result, filter));
            }
            // What a repeated key or a comment hides is only to be had as it was written.
            return Ok(view::lines(result, "") + if hides_text { text } else { "" });
        };
        if !at.is_empty() && !at.starts_with('/') {
            return Err("a JSON Pointer starts with `/`, as in /content/0/text".into());
        }
        let show = |value: &Json<'_>| match value.as_str() {
            _ if self.jq.is_some() => jq::input::of_value(value),
            None if self.lines.is_none() && self.grep.is_none() => value.compact(),
            _ => view::lines(value, at),
        };
        // A model that saw only one copy of the data counts from that copy's root.
        let first_text = content::blocks(result).and_then(|blocks| blocks.first()?.get("text"));
        let roots = [Some(result), Some(&document), result.get("structuredContent"), first_text];
        let found = roots.into_iter().flatten().find_map(|root| follow(root, at, &show));
        found.ok_or_else(|| format!("there is nothing at {}", at.chars().take(200).collect::<String>()))
    }
}

fn follow(root: &Json<'_>, at: &str, show: &dyn Fn(&Json<'_>) -> String) -> Option<String> {
    let (mut value, mut rest) = (root, at);
    while let Some(token) = pointer::tokens(rest).next() {
        if let Some(text) = value.as_str() {
            return follow(&view::inner_json(text)?, rest, show);
        }
        value = pointer::step(value, &token)?;
        rest = rest[1..].find('/').map_or("", |next| &rest[next + 1..]);
    }
    Some(show(value))
}

/// As `grep -n` shows them: `7:` before a match, `8-` before its context, and `--` between groups.
fn matches<'t>(lines: impl Iterator<Item = (&'t str, usize)>, pattern: &Regex, context: usize) -> String {
    let (mut out, mut before, mut last_match) = (String::new(), VecDeque::new(), None);
    for (line, number) in lines {
        let line = line.trim_end_matches(['\n', '\r']);
        let since_match = last_match.map(|last| number - last);
        if pattern.is_match(line) {
            if context > 0 && since_match.is_some_and(|lines| lines - 1 > context.saturating_mul(2)) {
                out.push_str("--\n");
            }
            before.drain(..).for_each(|(line, number)| write_context(line, number, &mut out));
            write_matches(line, number, pattern, &mut out);
            last_match = Some(number);
        } else if since_match.is_some_and(|lines| lines <= context) {
            write_context(line, number, &mut out);
        } else if context > 0 {
            if before.len() == context {
                before.pop_front();
            }
            before.push_back((line, number));
        }
    }
    out
}

fn write_context(line: &str, number: usize, out: &mut String) {
    let shown = &line[..floor_boundary(line, 2 * WINDOW)];
    let _ = writeln!(out, "{number}-{shown}{}", if shown.len() < line.len() { "..." } else { "" });
}

fn write_matches(line: &str, number: usize, pattern: &Regex, out: &mut String) {
    let mut from = 0;
    while let Some(found) = pattern.find_at(line, from) {
        let mut span = if line.len() <= 2 * WINDOW { 0..line.len() } else { line_around(line, found.start(), WINDOW) };
        // A match is shown to its end, unless it is huge itself.
        span.end = span.end.max(floor_boundary(line, found.end().min(found.start() + 2 * WINDOW)));
        let [before, after] = [span.start > 0, span.end < line.len()].map(|cut| if cut { "..." } else { "" });
        let _ = writeln!(out, "{number}:{before}{}{after}", &line[span.clone()]);
        if span.end == line.len() || span.end <= found.start() {
            break;
        }
        // Searching again inside a huge match would read the line once for every window.
        from = span.end.max(found.end());
    }
}

fn line_range(text: &str) -> Result<RangeInclusive<usize>, String> {
    let (first, last) = text.split_once(['-', ':', ',']).unwrap_or((text, text));
    let number =
        |digits: &str, open: usize| if digits.trim().is_empty() { Some(open) } else { digits.trim().parse().ok() };
    match (number(first, 1), number(last, usize::MAX)) {
        (Some(first @ 1..), Some(last)) if first <= last => Ok(first..=last),
        _ => Err(format!(
            "`{}` is no range of lines: expected A-B, counted from 1",
            text.chars().take(40).collect::<String>()
        )),
    }
}
