//! What `rewrite --diff` shows.

use std::time::Duration;

use super::{brief, printable};
use crate::catalog::Tool;
use crate::json::{Json, Layout};
use crate::{Catalog, Presentation, Rewritten};

const MAX_LINE_CHARS: usize = 400;
/// A longer line of an indented tool is shown in pieces of this length.
const PIECE_CHARS: usize = 200;

/// A unified diff of the catalog's text. For a minified catalog, it is of each changed tool with its JSON indented.
pub fn diff_text(old: &Catalog, rewritten: &Rewritten) -> String {
    let name = printable(old.name());
    let whole = unified(&name, old.text(), rewritten.text());
    let is_indented = |tool: &Tool| tool.schema_span.clone().is_some_and(|span| old.text()[span].contains('\n'));
    if old.tools.iter().any(is_indented) || whole.lines().all(|line| line.chars().nth(MAX_LINE_CHARS).is_none()) {
        return whole;
    }
    let new = old.with_text(rewritten.text().to_owned());
    let (hidden, shown): (Vec<&Tool>, Vec<&Tool>) =
        old.tools.iter().partition(|tool| rewritten.hidden.contains(&tool.name));
    let heading = |tool: &Tool| format!("{}: {}", brief(old.name(), 200), brief(&tool.name, 130));
    let pairs = shown.into_iter().zip(&new.tools).zip(&rewritten.tools);
    let changed = pairs.filter(|(_, outcome)| outcome.presentation != Presentation::Unchanged);
    let changed = changed.map(|((was, now), _)| unified(&heading(was), &indented(old, was), &indented(&new, now)));
    changed.chain(hidden.into_iter().map(|tool| unified(&heading(tool), &indented(old, tool), ""))).collect()
}

fn unified(name: &str, old: &str, new: &str) -> String {
    // Past the deadline the diff is still right, only longer than it need be.
    let lines = similar::TextDiff::configure().timeout(Duration::from_secs(5)).diff_lines(old, new);
    lines.unified_diff().header(name, name).to_string()
}

/// The parts of a tool that a rewrite can change, one member to a line.
fn indented(catalog: &Catalog, tool: &Tool) -> String {
    let output = tool.output_schema.as_ref().map(|output| &output.value);
    let known = [
        ("description", tool.description_span.as_ref()),
        ("inputSchema", tool.schema_span.as_ref()),
        ("outputSchema", output),
    ];
    let others = tool.other_schemas.iter().map(|(key, span)| (key.as_str(), Some(span)));
    let parts = known.into_iter().chain(others).filter(|(_, span)| span.is_some());
    let mut text = String::new();
    Layout::INDENTED.write(&Json::object(parts.map(|(key, span)| (key.into(), catalog.value_at(span)))), &mut text);
    let in_pieces = |line: &str| {
        let characters: Vec<char> = printable(line).chars().collect();
        characters.chunks(PIECE_CHARS).flat_map(|piece| piece.iter().chain(&['\n'])).collect::<String>()
    };
    text.lines().map(in_pieces).collect()
}
