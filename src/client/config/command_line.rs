//! The proxy's words in a server's command line: recognising them, putting them in and taking them out.
//!
//! The literal of the server's program is moved and never respelled, so taking the words out restores the same bytes.

use super::document::{Document, Edits, Node};
use super::edit::{literal, literals};
use super::entry::{Entry, entries};

/// The proxy's flags that say how to reach a server at a URL.
const TARGET_FLAGS: [&str; 5] = ["--url", "--url-env", "--header", "--header-env", "--bearer-env"];

/// How a command line runs the proxy.
pub enum Proxying<'w> {
    None,
    /// So many words, through `--`, stand before the server's own command.
    Command {
        prefix: usize,
    },
    /// The server is at a URL, which the flags and values in `target` describe. `prefix` is all the other words.
    Url {
        prefix: Vec<&'w str>,
        target: Vec<(&'w str, &'w str)>,
    },
    /// The proxy runs behind a launcher, such as `npx`.
    Other,
}

impl<'w> Proxying<'w> {
    /// `own` is the path of this program, which may have been renamed.
    pub fn of(words: &[&'w str], own: Option<&str>) -> Self {
        let is_ours = |word: &str| {
            let file = word.rsplit(['/', '\\']).next().unwrap_or_default();
            Some(word) == own || file.split(['.', '@']).next() == Some("schemacap")
        };
        let start = words.windows(2).position(|pair| matches!(pair, [program, "proxy"] if is_ours(program)));
        match (start, words.iter().position(|word| *word == "--")) {
            (None, _) => Self::None,
            (Some(0), Some(end)) if end + 1 < words.len() => Self::Command { prefix: end + 1 },
            (Some(0), None) => Self::at_url(words),
            (Some(_), _) => Self::Other,
        }
    }

    fn at_url(words: &[&'w str]) -> Self {
        let (mut prefix, mut target, mut words) = (Vec::new(), Vec::new(), words.iter().copied());
        while let Some(word) = words.next() {
            let (flag, value) = word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
            match TARGET_FLAGS.contains(&flag) {
                true => target.push((flag, value.or_else(|| words.next()).unwrap_or_default())),
                false => prefix.push(word),
            }
        }
        if target.iter().any(|(flag, _)| flag.starts_with("--url")) {
            Self::Url { prefix, target }
        } else {
            Self::Other
        }
    }
}

/// Replaces the first `count` words of the entry at `index` with `words`.
///
/// Gives `None` unless the file then has exactly the command line that was meant.
pub fn replace_prefix(document: &mut Document, index: usize, count: usize, words: &[String]) -> Option<()> {
    let line = |document: &Document| {
        Some(entries(document).get(index)?.words().ok()?.into_iter().map(str::to_owned).collect::<Vec<_>>())
    };
    let meant = [words, line(document)?.get(count..)?].concat();
    if count > 0 {
        document.edit(removal(document, entries(document).get(index)?, count)?)?;
    }
    if !words.is_empty() {
        document.edit(insertion(document, entries(document).get(index)?, words)?)?;
    }
    (line(document)? == meant).then_some(())
}

fn insertion(document: &Document, entry: &Entry<'_>, words: &[String]) -> Option<Edits> {
    let ((program, rest), (table, key)) = (words.split_first()?, entry.command_table());
    let command = table.member(key)?;
    let at = |offset: usize, text: String| (offset..offset, text);
    if let Some(first) = command.node.items().first() {
        return Some(vec![at(first.span.start, literals(words) + ", ")]);
    }
    let moved = format!("{}, {}", literals(rest), document.source(command.node.span.clone()));
    let arguments = match table.get("args").map(|list| (list, list.items().first())) {
        Some((_, Some(first))) => at(first.span.start, moved + ", "),
        Some((empty, None)) => at(empty.span.start + 1, moved),
        None => {
            // A space after the opening bracket tells an undo that the list was not there, even as an empty one.
            let (offset, lead) = document.place_after(table, command, "args");
            at(offset, format!("{lead}[ {moved} ]"))
        }
    };
    Some(vec![(command.node.span.clone(), literal(program)), arguments])
}

fn removal(document: &Document, entry: &Entry<'_>, count: usize) -> Option<Edits> {
    let (table, key) = entry.command_table();
    let command = table.member(key)?;
    if command.node.is_list() {
        return Some(without_first(document, &command.node, count));
    }
    let list = table.get("args")?;
    let program = list.items().get(count - 1)?;
    let mut edits = without_first(document, list, count);
    let (offset, lead) = document.place_after(table, command, "args");
    let is_our_list = document.source(list.span.start..edits.first()?.0.start) == "[ "
        && document.source(edits.last()?.0.end..list.span.end) == " ]"
        && document.source(offset..list.span.start) == lead;
    let has_no_comment = edits.windows(2).all(|pair| matches!(pair, [a, b] if a.0.end == b.0.start));
    if is_our_list && has_no_comment {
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
        let gap = item.span.end..next.unwrap_or(list.span.end);
        match next {
            Some(next) if document.source(gap.clone()).trim() == "," => spans.push(item.span.start..next),
            _ => spans.extend([item.span.clone()].into_iter().chain(document.comma_in(gap))),
        }
    }
    spans.into_iter().map(|span| (span, String::new())).collect()
}
