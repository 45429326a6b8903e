//! A diff that is safe to paste into a bug report.

use std::ops::Range;
use std::path::Path;

use crate::cli::clients;
use crate::cli::clients::document::{Document, Node};
use crate::mcp::secrets::{MASK, Secrets};
use crate::report::printable;

const SECRET_WORDS: [&str; 8] = ["key", "token", "secret", "passw", "auth", "bearer", "header", "credential"];

/// It has no lines of context, since a comment nearby may hold an old key.
pub fn masked(path: &Path, old: &Document, new: &Document) -> String {
    let (old, new, name) = (mask(old), mask(new), path.display().to_string());
    let name = printable(&name);
    let diff =
        similar::TextDiff::from_lines(&old, &new).unified_diff().context_radius(0).header(&name, &name).to_string();
    diff.lines().map(|line| line.split('\t').map(printable).collect::<Vec<_>>().join("\t") + "\n").collect()
}

/// One line may hold the whole file, so every value is masked but those known to be harmless.
fn mask(document: &Document) -> String {
    let (mut secrets, mut shown, mut spans) = (Secrets::default(), Vec::new(), Vec::new());
    let entries = clients::entries(document);
    secrets.extend(entries.iter().flat_map(clients::Entry::secrets));
    for entry in &entries {
        let mut previous = "";
        for word in entry.words().unwrap_or_default() {
            let text = word.scalar().unwrap_or_default();
            if !looks_secret(previous, text) {
                shown.push(word.span.clone());
            }
            previous = text;
        }
        let plain = ["type", "enabled", "disabled", "timeout"].iter().filter_map(|key| entry.node.get(key));
        shown.extend(plain.map(|node| node.span.clone()));
    }
    values(&document.root, &mut spans);
    spans.retain(|span| !shown.contains(span));
    secrets.hide_long(&document.spliced(spans.into_iter().map(|span| (span, format!("\"{MASK}\""))).collect()))
}

fn looks_secret(previous: &str, word: &str) -> bool {
    let names_one = |text: &str| SECRET_WORDS.iter().any(|name| text.to_lowercase().contains(name));
    let is_value_of_flag = previous.starts_with('-') && !previous.contains('=') && !word.starts_with('-');
    let is_variable = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    (is_value_of_flag && (names_one(previous) || matches!(previous, "-e" | "--env" | "-H")))
        || word
            .split_once(['=', ':', ' '])
            .is_some_and(|(name, _)| is_variable(name) && name.len() > 1 || names_one(word))
        || word.split_once("://").is_some_and(|(_, rest)| rest.contains(['@', '?']))
}

fn values(node: &Node, spans: &mut Vec<Range<usize>>) {
    spans.extend(node.scalar().map(|_| node.span.clone()));
    node.items().iter().chain(node.members().iter().map(|member| &member.node)).for_each(|child| values(child, spans));
}
