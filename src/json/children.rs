//! Turns the children that the reader has gathered into those of one container.

use std::collections::{HashMap, HashSet};

use super::Member;

/// A long list keeps the buffer, so that it never stands in memory twice.
#[inline]
pub(super) fn split_off<T>(waiting: &mut Vec<T>, base: usize) -> Vec<T> {
    if waiting.len() - base <= base.max(4096) {
        return waiting.split_off(base);
    }
    let mut children = std::mem::take(waiting);
    waiting.extend(children.drain(..base));
    children.shrink_to_fit();
    children
}

pub(super) fn has_equal_keys(members: &[Member<'_>]) -> bool {
    if members.len() <= 24 {
        let repeats = |index: usize| members[..index].iter().any(|(key, _)| key.as_str() == members[index].0.as_str());
        return (1..members.len()).any(repeats);
    }
    let mut seen = HashSet::with_capacity(members.len());
    !members.iter().all(|(key, _)| seen.insert(key.as_str()))
}

/// A repeated key keeps its first place and its last value, as in JavaScript and Python.
pub(super) fn last_of_each_key<'a>(members: &[Member<'a>]) -> Vec<Member<'a>> {
    let mut places: HashMap<&str, usize> = HashMap::with_capacity(members.len());
    let mut unique: Vec<Member<'a>> = Vec::with_capacity(members.len());
    for (key, value) in members {
        // A value was folded for the place that it had.
        let value = value.unfolded().into_owned();
        let place = *places.entry(key.as_str()).or_insert(unique.len());
        match unique.get_mut(place) {
            Some(first) if first.0.same(key) => first.1 = value,
            _ => unique.push((key.clone(), value)),
        }
    }
    unique
}
