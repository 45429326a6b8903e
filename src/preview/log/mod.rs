//! Finds out which lines of a long text are worth their room.

mod blobs;
mod blocks;
mod choice;
mod noise;
mod numbers;
mod steps;
mod tables;
mod templates;
mod wanted;
mod worth;

pub(super) use choice::{Choice, choose};
pub(super) use noise::Cleaned;
pub(super) use tables::Layout;
pub(super) use worth::Candidates;

use std::sync::LazyLock;

use regex::Regex;

/// A pattern that is compiled on first use.
type Pattern = LazyLock<Option<Regex>>;

fn matches(pattern: &Pattern, line: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.is_match(line))
}

/// The runs of letters and digits in `line`.
fn words(line: &str) -> impl Iterator<Item = &[u8]> {
    line.as_bytes().split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}
