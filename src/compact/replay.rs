//! What a whole log costs under one policy.

use serde::Serialize;

use super::Policy;
use super::view::{CACHE_READ, CACHE_WRITE, Viewer};

/// The figures of one policy, in tokens. Call `c` sees the messages whose turn is below `c`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Replay {
    /// The policy.
    pub policy: Policy,
    /// The sum of all views.
    pub billed: usize,
    /// The largest view.
    pub peak: usize,
    /// The first call whose view is larger than the window.
    pub overflow_call: Option<usize>,
    /// The calls whose view shows the most telling failure line of a tool result.
    pub failure_calls: Vec<usize>,
    /// The cost if the messages that start the previous view too cost 0.1 each token, and the rest 1.25.
    pub cached_cost: usize,
}

pub(super) fn replay(mut viewer: Viewer<'_, '_, '_>, policy: Policy, last_turn: usize, window: usize) -> Replay {
    let mut replay =
        Replay { policy, billed: 0, peak: 0, overflow_call: None, failure_calls: Vec::new(), cached_cost: 0 };
    let mut hundredths = 0;
    viewer.finds_failures = true;
    for call in 1..=last_turn + 1 {
        let changed = viewer.advance(call);
        let tokens = viewer.tokens;
        replay.billed += tokens;
        replay.peak = replay.peak.max(tokens);
        replay.overflow_call = replay.overflow_call.or((tokens > window).then_some(call));
        replay.failure_calls.extend((viewer.failures > 0).then_some(call));
        let written = if call == 1 { tokens } else { changed };
        hundredths += (tokens - written) * CACHE_READ + written * CACHE_WRITE;
    }
    replay.cached_cost = (hundredths + 50) / 100;
    replay
}
