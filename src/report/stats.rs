//! The table of `stats`.

use std::collections::HashSet;

use serde::Serialize;

use super::{brief, counted, depth_text, grouped, printable, table};
use crate::ToolCost;

#[derive(Serialize)]
pub(super) struct Totals {
    tools: usize,
    /// The greatest.
    depth: Option<usize>,
    bytes: usize,
    tokens: usize,
}

impl Totals {
    pub(super) fn of(tools: &[ToolCost]) -> Self {
        Self {
            tools: tools.len(),
            depth: tools.iter().try_fold(0, |deepest, tool| Some(tool.depth?.max(deepest))),
            bytes: tools.iter().map(|tool| tool.bytes).sum(),
            tokens: tools.iter().map(|tool| tool.tokens).sum(),
        }
    }
}

/// A row for each tool, in the order given, and one of totals. `skipped` counts the files that were no tool lists.
pub fn stats_text(tools: &[ToolCost], skipped: usize) -> String {
    let total = Totals::of(tools);
    let several = tools.iter().map(|tool| &tool.source).collect::<HashSet<_>>().len() > 1;
    let row = |name: String, depth, bytes, tokens: usize, source: &str| {
        let share = format!("{:.1}%", 100.0 * tokens as f64 / total.tokens.max(1) as f64);
        vec![name, depth_text(depth), grouped(bytes), grouped(tokens), share, printable(source).into_owned()]
    };
    let mut rows = vec![["tool", "depth", "schema bytes", "tokens", "share", "source"].map(str::to_owned).to_vec()];
    rows.extend(tools.iter().map(|tool| row(brief(&tool.name, 64), tool.depth, tool.bytes, tool.tokens, &tool.source)));
    rows.push(row(format!("total, {}", counted(total.tools, "tool")), total.depth, total.bytes, total.tokens, ""));
    if !several {
        rows.iter_mut().for_each(|row| row.truncate(5));
    }
    match skipped {
        0 => table(&rows, &[0, 5]),
        _ => format!("{}skipped {} with no tool list\n", table(&rows, &[0, 5]), counted(skipped, "file")),
    }
}
