//! Reports whose parameters follow the command line, kept for the programs that call them.

use super::{findings, github, json, rewrites, stats};
use crate::cap::Tokenizer;
use crate::{Catalog, Checked, Finding, ToolCost, ToolRewrite};

/// Each finding with an excerpt of `catalog`.
///
/// `target` ends the command that fixes a finding, as in `--in-place tools.json`.
#[deprecated(note = "serves the command line; read the fields of `Finding`")]
pub fn findings_text(catalog: &Catalog, findings: &[Finding], target: &str, color: bool) -> String {
    findings::findings_text(catalog, findings, &|flags| format!("schemacap rewrite {flags} {target}"), color)
}

/// The closing line of a check. `skipped` counts the files that were no tool lists.
#[deprecated(note = "serves the command line; read the fields of `Checked`")]
pub fn summary_text(checked: &Checked, skipped: usize) -> String {
    findings::summary_text(checked, skipped)
}

/// An annotation for each finding, and a summary. `skipped` counts the files that were no tool lists.
#[deprecated(note = "serves the command line; run `schemacap check --format github`")]
pub fn check_github(checked: &Checked, skipped: usize) -> String {
    github::check_github(checked, skipped)
}

/// The report of `check --format json`. `skipped` counts the files that were no tool lists.
#[deprecated(note = "serves the command line; serialize `Checked`")]
pub fn check_json(checked: &Checked, skipped: usize) -> String {
    json::check_json(checked, skipped)
}

/// A line for each changed tool and each error that is left, and a summary.
#[deprecated(note = "serves the command line; use `rewrite_json`, or read the fields of `ToolRewrite`")]
pub fn rewrite_text(tools: &[ToolRewrite], skipped: usize) -> String {
    rewrites::rewrite_text(tools, skipped)
}

/// A row for each tool, in the order given, and one of totals. `skipped` counts the files that were no tool lists.
#[deprecated(note = "serves the command line; read the fields of `ToolCost`")]
pub fn stats_text(tools: &[ToolCost], skipped: usize) -> String {
    stats::stats_text(tools, skipped)
}

/// The report of `stats --format json`. `skipped` counts the files that were no tool lists.
#[deprecated(note = "serves the command line; serialize `ToolCost`")]
pub fn stats_json(tools: &[ToolCost], tokenizer: Tokenizer, skipped: usize) -> String {
    json::stats_json(tools, tokenizer, skipped)
}
