//! What the parent and the child agree on: how the child is started, its limits, and the ways in which it fails.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

pub(super) const SUBCOMMAND: &str = "__schemacap-jq";
pub(super) const REFUSED: u8 = 2;
pub(super) const MAX_TIME: Duration = Duration::from_secs(5);
pub(super) const MAX_OUTPUT_BYTES: usize = 32 << 20;
pub(super) const MAX_MEMORY_BYTES: usize = 1 << 30;
pub(super) const MAX_CAUSE_BYTES: u64 = 4096;

/// Why a jq filter gave no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FilterError {
    /// The store has no program to run filters in.
    #[error("jq filters are not offered here")]
    NotOffered,
    /// That program could not be started or talked to.
    #[error("the filter could not be run: {0}")]
    Io(#[from] io::Error),
    /// The filter is malformed or failed on the data, in the words of the process that ran it.
    #[error("{0}")]
    Refused(String),
    /// It ran out of time.
    #[error("the filter did not end within {} seconds", MAX_TIME.as_secs())]
    TooSlow,
    /// It ran out of stack.
    #[error("the filter recurses too deeply")]
    TooDeep,
    /// It ran out of memory.
    #[error("the filter needs more than {} GiB of memory", MAX_MEMORY_BYTES >> 30)]
    TooMuchMemory,
    /// Its answer is too long.
    #[error("the filter gives more than {} MiB", MAX_OUTPUT_BYTES >> 20)]
    TooMuchOutput,
    /// Its process ended in another way.
    #[error("the filter ended abnormally ({0})")]
    Crashed(ExitStatus),
}
