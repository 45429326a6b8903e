//! Keeps a rewrite near the size of its original.

use super::RewriteOptions;
use super::search::greatest_from_below;
use super::widened::Widened;
use crate::schema::Schema;
use crate::widen::share::Share;
use crate::widen::{Copies, DepthLimit};

const FACTOR: usize = 3;
const ALLOWANCE_BYTES: usize = 16_000;
/// A form this many times too large is still finished, since sharing or a cut may yet make it fit.
pub(super) const OVERSHOOT: usize = 3;
/// The weights that are tried rise by halves of a doubling from this one.
const LEAST_WEIGHT: usize = 256;
const WEIGHTS: usize = 44;

/// The most bytes that a rewrite of `original` may have.
pub(super) fn bound(original: &Schema<'_>) -> usize {
    original.source.bytes().saturating_mul(FACTOR).saturating_add(ALLOWANCE_BYTES)
}

/// What a step may use of `most_bytes` when fixes that add a little are still to come.
pub(super) fn with_margin(most_bytes: usize) -> usize {
    most_bytes - most_bytes / 16
}

/// Cuts to `limit` within `most_bytes`: it shares repeats, then makes fewer, and then cuts large, deep targets sooner.
pub(super) fn cut_within<'a>(
    widened: &Widened<'a>,
    limit: DepthLimit,
    options: &RewriteOptions,
    most_bytes: usize,
) -> Option<Widened<'a>> {
    // A schema without references may be meant for a reader that takes none.
    let may_share = widened.schema.has_targets();
    let shared_if_need_be = |copies: Copies| {
        let cut =
            widened.cut_to(limit, copies, options, most_bytes.saturating_mul(if may_share { OVERSHOOT } else { 1 }))?;
        let cut = if cut.bytes() > most_bytes { cut.after(&mut Share::new(&cut.schema)) } else { cut };
        (cut.bytes() <= most_bytes).then_some(cut)
    };
    let weighted = |step: usize| {
        let most_weight = if step == 0 { 0 } else { (LEAST_WEIGHT / 2 * (2 + step % 2)) << (step / 2) };
        widened.cut_to(limit, Copies::Sparing { most_weight }, options, most_bytes)
    };
    shared_if_need_be(Copies::Free)
        .or_else(|| shared_if_need_be(Copies::Sparing { most_weight: usize::MAX }))
        .or_else(|| greatest_from_below(0, WEIGHTS, weighted))
}
