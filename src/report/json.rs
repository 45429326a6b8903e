//! The JSON reports.

use serde::Serialize;

use crate::compact::Replay;
use crate::{Checked, ToolRewrite, Verdict, Verified};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    report: T,
}

fn versioned(report: impl Serialize) -> String {
    // Nothing here can fail: the keys are strings and the writer is memory.
    serde_json::to_string_pretty(&Versioned { version: VERSION, report }).unwrap_or_default() + "\n"
}

/// The report of `check --format json`. `skipped` counts the files that were no tool lists.
pub fn check_json(checked: &Checked, skipped: usize) -> String {
    #[derive(Serialize)]
    struct Report<'r> {
        #[serde(flatten)]
        checked: &'r Checked,
        skipped: usize,
    }
    versioned(Report { checked, skipped })
}

#[derive(Serialize)]
struct Tools<'r, T> {
    tools: &'r [T],
}

/// The report of `rewrite --report`.
pub fn rewrite_json(tools: &[ToolRewrite]) -> String {
    #[derive(Serialize)]
    struct Report<'r> {
        proved: usize,
        tools: &'r [ToolRewrite],
    }
    versioned(Report { proved: tools.iter().filter(|tool| tool.verdict == Some(Verdict::Proved)).count(), tools })
}

/// The report of `verify --format json`.
pub fn verify_json(tools: &[Verified]) -> String {
    versioned(Tools { tools })
}

/// The report of `compact --replay --format json`.
pub fn replay_json(policies: &[Replay]) -> String {
    #[derive(Serialize)]
    struct Report<'r> {
        policies: &'r [Replay],
    }
    versioned(Report { policies })
}
