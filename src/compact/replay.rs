//! What a whole log costs under one policy.

use serde::Serialize;

use super::Policy;
use super::view::{Plan, Viewer};

/// The prices of a token that is read from, and written to, a prompt cache, in hundredths.
const CACHE_READ: usize = 10;
const CACHE_WRITE: usize = 125;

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

pub(super) fn replay(viewer: &mut Viewer<'_, '_>, policy: Policy, last_turn: usize, window: usize) -> Replay {
    let mut replay =
        Replay { policy, billed: 0, peak: 0, overflow_call: None, failure_calls: Vec::new(), cached_cost: 0 };
    let mut previous: Option<Plan> = None;
    let mut hundredths = 0;
    for call in 1..=last_turn + 1 {
        let plan = viewer.plan(policy, call);
        let tokens = plan.tokens();
        replay.billed += tokens;
        replay.peak = replay.peak.max(tokens);
        replay.overflow_call = replay.overflow_call.or((tokens > window).then_some(call));
        if plan.shown.iter().any(|shown| viewer.shows_failure(shown)) {
            replay.failure_calls.push(call);
        }
        let cached = previous.map_or(0, |previous| {
            let same = previous.shown.iter().zip(&plan.shown).take_while(|(before, now)| before == now);
            plan.system_tokens + same.map(|(_, now)| now.tokens).sum::<usize>()
        });
        hundredths += cached * CACHE_READ + (tokens - cached) * CACHE_WRITE;
        previous = Some(plan);
    }
    replay.cached_cost = (hundredths + 50) / 100;
    replay
}
