//! The verdicts of `verify`, for people.

use std::fmt::Write;

use super::{brief, counted, grouped};
use crate::{Verdict, Verified};

const VERDICTS: [(Verdict, &str); 5] = [
    (Verdict::Same, "same"),
    (Verdict::Proved, "proved"),
    (Verdict::Narrower, "narrower"),
    (Verdict::Unproved, "unproved"),
    (Verdict::Missing, "missing"),
];

/// A line for each tool that differs, and a summary.
pub fn verify_text(tools: &[Verified]) -> String {
    let mut out = String::new();
    for tool in tools {
        if let Some((_, word)) = VERDICTS[1..].iter().find(|(verdict, _)| *verdict == tool.verdict) {
            let call = tool.witness.as_ref().map(|call| format!(" now rejects {}", brief(&call.to_string(), 2000)));
            let _ = writeln!(out, "{word:<8}  `{}`{}", brief(&tool.name, 130), call.unwrap_or_default());
        }
    }
    let counts =
        VERDICTS.iter().map(|(verdict, word)| (tools.iter().filter(|tool| tool.verdict == *verdict).count(), word));
    let counts: String =
        counts.filter(|(count, _)| *count > 0).map(|(count, word)| format!(", {} {word}", grouped(count))).collect();
    format!("{out}{}{counts}\n", counted(tools.len(), "tool"))
}
