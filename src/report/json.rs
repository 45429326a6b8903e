//! The JSON reports.

use serde::Serialize;

use super::stats::Totals;
use crate::cap::Tokenizer;
use crate::compact::Replay;
use crate::json::{Reader, Syntax};
use crate::{Checked, Profile, ToolCost, ToolRewrite, Unfixed, Verdict, Verified};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    report: T,
}

pub(super) fn versioned(report: impl Serialize) -> String {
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
struct ToolReport<'r, T> {
    tools: &'r [T],
}

/// The report of `rewrite --report`. `errors` concern whole catalogs, and each comes with its catalog's name.
pub fn rewrite_json(tools: &[ToolRewrite], errors: &[(String, Unfixed)]) -> String {
    #[derive(Serialize)]
    struct Located<'r> {
        source: &'r str,
        #[serde(flatten)]
        error: &'r Unfixed,
    }
    #[derive(Serialize)]
    struct Report<'r> {
        proved: usize,
        tools: &'r [ToolRewrite],
        errors: Vec<Located<'r>>,
    }
    let errors = errors.iter().map(|(source, error)| Located { source, error }).collect();
    versioned(Report {
        proved: tools.iter().filter(|tool| tool.verdict == Some(Verdict::Proved)).count(),
        tools,
        errors,
    })
}

/// The report of `verify --format json`.
pub fn verify_json(tools: &[Verified]) -> String {
    versioned(ToolReport { tools })
}

/// The report of `compact --replay --format json`.
pub fn replay_json(policies: &[Replay]) -> String {
    #[derive(Serialize)]
    struct Report<'r> {
        policies: &'r [Replay],
    }
    versioned(Report { policies })
}

/// The report of `stats --format json`. `skipped` counts the files that were no tool lists.
pub fn stats_json(tools: &[ToolCost], tokenizer: Tokenizer, skipped: usize) -> String {
    #[derive(Serialize)]
    struct Report<'r> {
        tokenizer: Tokenizer,
        tools: &'r [ToolCost],
        total: Totals,
        skipped: usize,
    }
    versioned(Report { tokenizer, tools, total: Totals::of(tools), skipped })
}

/// The list of `profiles --format json`.
pub fn profiles_json(profiles: &[Profile]) -> String {
    let source = |profile: &Profile| {
        Reader::new(profile.text(), Syntax::Relaxed).value().map(|json| json.to_value()).unwrap_or_default()
    };
    versioned(serde_json::json!({"profiles": profiles.iter().map(source).collect::<Vec<_>>()}))
}
