//! The changes that `verify --release` finds, for people and for GitHub Actions.

use super::github::{data, property};
use super::verdicts::verify_text;
use super::{brief, counted, grouped};
use crate::{ReleaseChange, Severity, Verified};

fn level(change: &ReleaseChange) -> &'static str {
    if change.severity == Severity::Error { "error" } else { "warning" }
}

fn words(tool: &Verified, change: &ReleaseChange) -> String {
    format!("`{}`: {}", brief(&tool.name, 130), brief(&change.message, 2000))
}

fn summary(tools: &[Verified]) -> String {
    let broken = tools.iter().filter(|tool| !tool.is_safe()).count();
    let broken = if broken == 0 { "none".to_owned() } else { grouped(broken) };
    let warnings = tools.iter().flat_map(|tool| &tool.changes).filter(|change| change.severity != Severity::Error);
    let warnings =
        Some(warnings.count()).filter(|&count| count > 0).map(|count| format!(", {}", counted(count, "warning")));
    format!("{}, {broken} with a breaking change{}\n", counted(tools.len(), "tool"), warnings.unwrap_or_default())
}

/// A line for each change, and a summary.
pub fn release_text(tools: &[Verified]) -> String {
    let changes = tools.iter().flat_map(|tool| tool.changes.iter().map(move |change| (tool, change)));
    changes.map(|(tool, change)| format!("{}: {}\n", level(change), words(tool, change))).collect::<String>()
        + &summary(tools)
}

/// An annotation for each change, or without `release` for each tool that is not safe, and a summary.
pub fn verify_github(tools: &[Verified], release: bool) -> String {
    let mut out = String::new();
    for tool in tools {
        // Standard input and a live server are no files.
        let is_file = !tool.source.starts_with('<');
        let place =
            if is_file { format!("file={},line={},", property(&tool.source), tool.line) } else { String::new() };
        let mut annotate =
            |level, text: &str| out += &format!("::{level} {place}title=schemacap verify::{}\n", data(text));
        tool.changes.iter().for_each(|change| annotate(level(change), &words(tool, change)));
        if !release && !tool.is_safe() {
            annotate("error", verify_text(std::slice::from_ref(tool)).lines().next().unwrap_or_default());
        }
    }
    out + &if release { summary(tools) } else { format!("{}\n", verify_text(tools).lines().last().unwrap_or_default()) }
}
