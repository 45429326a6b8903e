//! A diff that is safe to paste into a bug report: it shows what `wrap` writes, and masks every other value.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::client::config::{Document, Node};
use crate::mcp::secrets::MASK;
use crate::report::printable;

/// The words that `wrap` writes besides the proxy's command line and the names of tools.
const FIXED_WORDS: [&str; 8] = ["--", "stdio", "local", "http", "remote", "allow", "ask", "deny"];

pub fn masked(old: &Document, new: &Document, own_words: &BTreeSet<String>) -> String {
    let (name, old, new) = (old.path.display().to_string(), mask(old, own_words), mask(new, own_words));
    let name = printable(&name);
    let diff =
        similar::TextDiff::from_lines(&old, &new).unified_diff().context_radius(0).header(&name, &name).to_string();
    diff.lines().map(|line| line.split('\t').map(printable).collect::<Vec<_>>().join("\t") + "\n").collect()
}

/// One line may hold the whole file, so all of it is masked. Keys stay.
fn mask(document: &Document, own_words: &BTreeSet<String>) -> String {
    let mut tokens = Vec::new();
    collect(&document.root, &|text| own_words.contains(text) || FIXED_WORDS.contains(&text), &mut tokens);
    tokens.sort_by_key(|(span, _)| span.start);
    let (mut masked, mut done) = (String::new(), 0);
    for (span, is_shown) in tokens {
        masked += &without_comments(document.source(done..span.start));
        masked += &if is_shown { document.source(span.clone()).to_owned() } else { format!("\"{MASK}\"") };
        done = span.end;
    }
    masked + &without_comments(document.source(done..document.text.len()))
}

/// The places of all keys and plain values, each with whether it may be shown.
fn collect(node: &Node, is_own: &dyn Fn(&str) -> bool, tokens: &mut Vec<(Range<usize>, bool)>) {
    tokens.extend(node.scalar().map(|_| (node.span.clone(), node.text().is_some_and(is_own))));
    node.items().iter().for_each(|item| collect(item, is_own, tokens));
    for member in node.members() {
        tokens.push((member.key_span.clone(), true));
        collect(&member.node, is_own, tokens);
    }
}

/// The text between two tokens, with each comment's words masked. Line breaks stay, so that line numbers are true.
fn without_comments(mut gap: &str) -> String {
    let mut masked = String::new();
    while let Some((start, opener)) =
        ["//", "/*", "#"].iter().filter_map(|opener| Some((gap.find(opener)?, *opener))).min()
    {
        let (before, comment) = gap.split_at(start + opener.len());
        let length = if opener == "/*" { comment.find("*/") } else { comment.find(['\r', '\n']) };
        let (words, rest) = comment.split_at(length.unwrap_or(comment.len()));
        masked.extend([before, " ", MASK, &"\n".repeat(words.matches('\n').count())]);
        gap = rest.strip_prefix("*/").inspect(|_| masked += " */").unwrap_or(rest);
    }
    masked + gap
}
