//! Searches for the greatest amount that still fits.

use std::ops::RangeInclusive;

/// The result for the greatest number that gives one, if lower numbers are the likelier to.
pub(super) fn greatest<T>(amounts: RangeInclusive<usize>, mut attempt: impl FnMut(usize) -> Option<T>) -> Option<T> {
    let (low, high) = amounts.into_inner();
    let first = attempt(low)?;
    Some(bisect(first, low, high, attempt))
}

/// The same where a high number costs far more to try than a low one.
pub(super) fn greatest_from_below<T>(
    amounts: RangeInclusive<usize>,
    mut attempt: impl FnMut(usize) -> Option<T>,
) -> Option<T> {
    let (mut low, high) = amounts.into_inner();
    let mut best = attempt(low)?;
    while low < high {
        let next = high.min(low + (low / 2).max(2));
        match attempt(next) {
            Some(found) => (low, best) = (next, found),
            None => return Some(bisect(best, low, next - 1, attempt)),
        }
    }
    Some(best)
}

/// `best` is the result for `low`.
fn bisect<T>(mut best: T, mut low: usize, mut high: usize, mut attempt: impl FnMut(usize) -> Option<T>) -> T {
    while low < high {
        let middle = low + (high - low).div_ceil(2);
        match attempt(middle) {
            Some(found) => (low, best) = (middle, found),
            None => high = middle - 1,
        }
    }
    best
}
