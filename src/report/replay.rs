//! The table of `compact --replay`.

use super::{grouped, table};
use crate::compact::Replay;

/// A row for each policy.
pub fn replay_text(policies: &[Replay]) -> String {
    let head = ["policy", "billed", "peak", "with caching", "overflows at call", "failure seen at calls"];
    let row = |replay: &Replay| {
        let overflow = replay.overflow_call.map_or_else(|| "-".to_owned(), grouped);
        let figures = [replay.billed, replay.peak, replay.cached_cost].map(grouped);
        [replay.policy.name().to_owned()]
            .into_iter()
            .chain(figures)
            .chain([overflow, runs(&replay.failure_calls)])
            .collect()
    };
    let rows: Vec<Vec<String>> = [head.map(str::to_owned).into()].into_iter().chain(policies.iter().map(row)).collect();
    table(&rows, &[0, 5])
}

/// 3, 4, 5, 9 as `3-5, 9`.
fn runs(calls: &[usize]) -> String {
    let run = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run.iter().map(usize::to_string).collect(),
    };
    let runs: Vec<String> = calls.chunk_by(|a, b| a + 1 == *b).map(run).collect();
    if runs.is_empty() { "-".to_owned() } else { runs.join(", ") }
}
