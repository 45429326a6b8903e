//! What a rewrite did, for people.

use std::collections::HashSet;
use std::fmt::Write;

use super::plain::lost_paths;
use super::{brief, counted, depth_text, grouped, printable};
use crate::{Presentation, ToolRewrite, Verdict};

/// A line for each changed tool and each error that is left, and a summary.
pub fn rewrite_text(tools: &[ToolRewrite], skipped: usize) -> String {
    let several = tools.iter().map(|tool| &tool.source).collect::<HashSet<_>>().len() > 1;
    let mut out = String::new();
    for tool in tools {
        let source = if several { format!("{}: ", printable(&tool.source)) } else { String::new() };
        let name = brief(&tool.name, 130);
        if tool.presentation != Presentation::Unchanged {
            let [from, to] = [tool.before.depth, tool.after.depth].map(depth_text);
            let [old, new] = [tool.before.bytes, tool.after.bytes].map(grouped);
            let what = if tool.presentation == Presentation::Reduced { "reduced" } else { "capped" };
            let proof = if tool.verdict == Some(Verdict::Unproved) { " (unproved)" } else { "" };
            let others: Vec<&str> =
                tool.fixed.iter().copied().filter(|rule| !["max-depth", "max-bytes"].contains(rule)).collect();
            let mut fields: Vec<String> = tool
                .changes
                .iter()
                .filter(|change| !change.field.is_input_schema())
                .map(|change| {
                    let field = change.field.name();
                    format!(
                        "{field} {}",
                        if change.keyword == field && change.pointer.is_empty() { change.action } else { "widened" }
                    )
                })
                .collect();
            fields.dedup();
            let parts = [
                (!others.is_empty()).then(|| format!("fixed {}", others.join(", "))),
                (!fields.is_empty()).then(|| fields.join(", ")),
                match (from != to, old != new) {
                    (true, _) => Some(format!("depth {from} -> {to}, bytes {old} -> {new}")),
                    (false, true) => Some(format!("bytes {old} -> {new}")),
                    (false, false) => None,
                },
                match tool.lossless.filter(|_| tool.step.is_some()) {
                    Some(true) if fields.is_empty() => Some("lossless".to_owned()),
                    Some(true) => Some("lossless for calls".to_owned()),
                    Some(false) if tool.lost.is_empty() => Some("it may accept more".to_owned()),
                    Some(false) => Some(format!("checks lost at {}", lost_paths(&tool.lost))),
                    None => None,
                },
            ];
            let _ = writeln!(
                out,
                "{source}{what} `{name}`: {}{proof}",
                parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
            );
        }
        if let Some(warning) = &tool.warning {
            let _ = writeln!(out, "{source}warning: `{name}`: {}", brief(warning, 400));
        }
        for error in &tool.errors {
            let _ = writeln!(out, "{source}error[{}]: `{name}`: {}", error.rule, brief(&error.message, 400));
        }
    }
    let changed = tools.iter().filter(|tool| tool.presentation != Presentation::Unchanged).count();
    let _ = write!(out, "{} of {} rewritten", grouped(changed), counted(tools.len(), "tool"));
    if tools.iter().any(|tool| tool.verdict.is_some()) {
        let proved = tools.iter().filter(|tool| tool.verdict == Some(Verdict::Proved)).count();
        let _ = write!(out, ", {} proved", grouped(proved));
    }
    let errors: usize = tools.iter().map(|tool| tool.errors.len()).sum();
    if errors > 0 {
        let _ = write!(out, "; {} that no widening can fix", counted(errors, "error"));
    }
    if skipped > 0 {
        let _ = write!(out, "; skipped {} with no tool list", counted(skipped, "file"));
    }
    out + "\n"
}
