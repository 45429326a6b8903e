//! What the parent and the child agree on: how the child is started, its limits, and their messages.

use std::time::Duration;

pub(super) const SUBCOMMAND: &str = "__schemacap-jq";
pub(super) const REFUSED: u8 = 2;
pub(super) const MAX_TIME: Duration = Duration::from_secs(5);
pub(super) const MAX_OUTPUT_BYTES: usize = 32 << 20;
pub(super) const MAX_MEMORY_BYTES: usize = 1 << 30;
pub(super) const MAX_CAUSE_BYTES: u64 = 4096;

pub(super) fn too_slow() -> String {
    format!("the filter did not end within {} seconds", MAX_TIME.as_secs())
}

pub(super) fn too_deep() -> String {
    "the filter recurses too deeply".to_owned()
}

pub(super) fn too_greedy() -> String {
    format!("the filter needs more than {} GiB of memory", MAX_MEMORY_BYTES >> 30)
}
