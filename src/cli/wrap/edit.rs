//! Puts words before a command line and takes them away, by edits that are each other's exact inverse.
//!
//! The program's own literal is moved and never respelled, so an undo needs no saved state.

use std::ops::Range;

use crate::cli::clients::Entry;
use crate::cli::clients::document::{Document, Member, Node};

type Edits = Vec<(Range<usize>, String)>;

/// A JSON string is a TOML string too, once DEL is escaped.
fn literals(words: &[String]) -> String {
    let literal = |word: &String| serde_json::Value::from(word.as_str()).to_string().replace('\u{7F}', "\\u007f");
    words.iter().map(|word| literal(word) + ", ").collect()
}

pub fn insert(document: &Document, entry: &Entry<'_>, words: &[String]) -> Option<Edits> {
    let (program, rest) = words.split_at_checked(1)?;
    let command = entry.node.member("command")?;
    let at = |offset: usize, text: String| (offset..offset, text);
    if let Some(first) = command.node.items().first() {
        return Some(vec![at(first.span.start, literals(words))]);
    }
    let moved = literals(rest) + document.source(command.node.span.clone());
    let arguments = match entry.node.get("args").map(|list| (list, list.items().first())) {
        Some((_, Some(first))) => at(first.span.start, moved + ", "),
        Some((empty, None)) => at(empty.span.start + 1, moved),
        None => {
            // The spaces inside the brackets tell an undo that the list was not there, even as an empty one.
            let (offset, lead) = new_member(document, entry, command);
            at(offset, format!("{lead}[ {moved} ]"))
        }
    };
    Some(vec![(command.node.span.clone(), literals(program).trim_end_matches([',', ' ']).to_owned()), arguments])
}

/// Where `args` goes if there is none, and the text before its value.
fn new_member(document: &Document, entry: &Entry<'_>, command: &Member) -> (usize, String) {
    let (before, end) = (document.source(0..command.key_start), command.node.span.end);
    let lead = before.rsplit('\n').next().unwrap_or_default();
    let newline = if document.text.contains("\r\n") { "\r\n" } else { "\n" };
    if !document.is_toml {
        let gap = if lead.trim().is_empty() { format!("{newline}{lead}") } else { " ".to_owned() };
        return (end, format!(",{gap}\"args\": "));
    }
    if document.source(entry.node.span.clone()).starts_with('{') {
        return (end, ", args = ".to_owned());
    }
    // After a comment on the line. With dotted keys, `lead` holds the server's name.
    let rest = document.source(end..document.text.len());
    (end + rest.find(['\r', '\n']).unwrap_or(rest.len()), format!("{newline}{lead}args = "))
}

pub fn remove(document: &Document, entry: &Entry<'_>, count: usize) -> Option<Edits> {
    let command = entry.node.member("command").filter(|_| count > 0)?;
    if command.node.is_list() {
        return Some(without_first(document, &command.node, count));
    }
    let list = entry.node.get("args")?;
    let program = list.items().get(count - 1)?;
    let mut edits = without_first(document, list, count);
    let (offset, lead) = new_member(document, entry, command);
    let leftover = document.source(list.span.start..edits.first()?.0.start).to_owned()
        + document.source(edits.last()?.0.end..list.span.end);
    let has_no_comment = edits.windows(2).all(|pair| matches!(pair, [a, b] if a.0.end == b.0.start));
    if leftover == "[  ]" && has_no_comment && document.source(offset..list.span.start) == lead {
        edits = vec![(offset..list.span.end, String::new())];
    }
    edits.push((command.node.span.clone(), document.source(program.span.clone()).to_owned()));
    Some(edits)
}

/// Each item goes with its comma, and comments between items stay.
fn without_first(document: &Document, list: &Node, count: usize) -> Edits {
    let starts = list.items().iter().skip(1).map(|next| Some(next.span.start)).chain([None]);
    let mut spans = Vec::new();
    for (item, next) in list.items().iter().zip(starts).take(count) {
        let gap = document.source(item.span.end..next.unwrap_or(list.span.end));
        match next {
            Some(next) if gap.trim() == "," => spans.push(item.span.start..next),
            _ => {
                spans.push(item.span.clone());
                spans.extend(comma_in(gap).map(|at| item.span.end + at..item.span.end + at + 1));
            }
        }
    }
    spans.into_iter().map(|span| (span, String::new())).collect()
}

/// The offset of the comma among the space and comments that follow an item.
fn comma_in(gap: &str) -> Option<usize> {
    let mut rest = gap.trim_start();
    while !rest.starts_with(',') {
        rest = rest.split_once(if rest.starts_with("/*") { "*/" } else { "\n" })?.1.trim_start();
    }
    Some(gap.len() - rest.len())
}
