//! Keeps a rewrite near the size of its original.

use super::options::RewriteOptions;
use super::search::greatest_from_below;
use super::widened::{Overgrown, Widened};
use crate::schema::Schema;
use crate::widen::share::ShareRepeats;
use crate::widen::{Copies, DepthLimit};

const FACTOR: usize = 3;
const ALLOWANCE_BYTES: usize = 16_000;
/// A form this many times too large is still finished, since sharing or a cut may yet make it fit.
pub(super) const OVERSHOOT: usize = 3;
/// The first weight that is tried. Each second one after it is twice as great.
const MIN_WEIGHT: usize = 256;
const WEIGHTS: usize = 44;

/// The most bytes that a rewrite of `original` may have.
pub(super) fn bound(original: &Schema<'_>) -> usize {
    original.source.bytes().saturating_mul(FACTOR).saturating_add(ALLOWANCE_BYTES)
}

/// What a step may use of `max_bytes` when fixes that add a little are still to come.
pub(super) fn with_margin(max_bytes: usize) -> usize {
    max_bytes - max_bytes / 16
}

/// Cuts to `limit` within `max_bytes`: shares repeats, then makes fewer copies, then cuts large targets sooner.
pub(super) fn cut_within<'a>(
    widened: &Widened<'a>,
    limit: DepthLimit,
    options: &RewriteOptions,
    max_bytes: usize,
) -> Result<Widened<'a>, Overgrown> {
    // A schema without references may be meant for a reader that takes none.
    let may_share = widened.schema.has_targets();
    let shared_if_need_be = |copies: Copies| {
        let cut =
            widened.cut_to(limit, copies, options, max_bytes.saturating_mul(if may_share { OVERSHOOT } else { 1 }))?;
        let cut = if cut.bytes() > max_bytes { cut.after(&mut ShareRepeats::new(&cut.schema)) } else { cut };
        (cut.bytes() <= max_bytes).then_some(cut).ok_or(Overgrown)
    };
    let weighted = |step: usize| {
        let max_weight = if step == 0 { 0 } else { (MIN_WEIGHT / 2 * (2 + step % 2)) << (step / 2) };
        widened.cut_to(limit, Copies::Sparing { max_weight }, options, max_bytes).ok()
    };
    shared_if_need_be(Copies::Free)
        .or_else(|_| shared_if_need_be(Copies::Sparing { max_weight: usize::MAX }))
        .or_else(|_| greatest_from_below(0..=WEIGHTS, weighted).ok_or(Overgrown))
}
