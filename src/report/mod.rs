//! Outcomes as text for people and as JSON for programs.
//!
//! Coloured text holds ANSI escapes of our own. Text from a catalog never does.

mod deprecated;
pub(crate) mod findings;
pub(crate) mod github;
pub(crate) mod json;
mod profiles;
pub(crate) mod release;
mod replay;
pub(crate) mod rewrites;
mod sarif;
pub(crate) mod stats;
mod verdicts;

use std::borrow::Cow;

#[allow(deprecated)]
pub use deprecated::{check_github, check_json, findings_text, rewrite_text, stats_json, stats_text, summary_text};
pub use json::{profiles_json, replay_json, rewrite_json, verify_json};
pub use profiles::{explain_text, profile_text, profiles_text, providers_text, rules_text};
pub use replay::replay_text;
pub use sarif::check_sarif;
pub use verdicts::verify_text;

/// `text` with each character spelled out that could move a cursor, start a line or reorder one.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let spell = |c: char| if is_unprintable(c) { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(spell).collect::<String>().into()
}

fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Printable, and without its middle if it is longer than `most` characters.
fn brief(text: &str, most: usize) -> String {
    let length = text.chars().count();
    if length <= most {
        return printable(text).into_owned();
    }
    let head: String = text.chars().take(most / 2).collect();
    let tail: String = text.chars().skip(length - most / 2).collect();
    printable(&format!("{head}…{tail}")).into_owned()
}

/// All that a finding says, for formats that carry the file and line apart.
fn one_line(finding: &crate::Finding) -> String {
    let mut line = finding.tool.as_ref().map(|tool| format!("`{}`: ", brief(tool, 130))).unwrap_or_default();
    line += &brief(&finding.message, 400);
    if !finding.pointer.is_empty() {
        line += &format!("; at {}", brief(&finding.pointer, 200));
    }
    if finding.more > 0 {
        line += &format!(", and {}", counted(finding.more, "more place"));
    }
    if !finding.profiles.is_empty() {
        line += &format!("; profiles: {}", brief(&finding.profiles.join(", "), 200));
    }
    if let Some(error) = &finding.provider_error {
        line += &format!("; the provider says: {}", brief(error, 400));
    }
    line
}

fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// 1234567 as 1,234,567.
fn grouped(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

fn depth_text(depth: Option<usize>) -> String {
    depth.map_or_else(|| "recursive".to_owned(), grouped)
}

/// Rows in columns. The columns in `left` are aligned left, and the others right.
fn table(rows: &[Vec<String>], left: &[usize]) -> String {
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| match left.contains(&column) {
            true => format!("{cell:<width$}"),
            false => format!("{cell:>width$}"),
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
