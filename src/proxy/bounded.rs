//! A map that forgets its oldest entries, since a peer decides how many there are.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};

pub(super) struct Bounded<V> {
    most: usize,
    /// Keys are kept as 128 bits of keyed hash, since a peer decides their length too.
    hashers: [RandomState; 2],
    entries: HashMap<[u64; 2], (u64, V)>,
    by_age: BTreeMap<u64, [u64; 2]>,
    clock: u64,
}

impl<V> Bounded<V> {
    pub fn new(most: usize) -> Self {
        Self { most, hashers: Default::default(), entries: HashMap::new(), by_age: BTreeMap::new(), clock: 0 }
    }

    fn digest(&self, key: &str) -> [u64; 2] {
        self.hashers.each_ref().map(|hasher| hasher.hash_one(key))
    }

    pub fn insert(&mut self, key: &str, value: V) {
        self.remove(key);
        if self.entries.len() >= self.most
            && let Some((_, oldest)) = self.by_age.pop_first()
        {
            self.entries.remove(&oldest);
        }
        self.clock += 1;
        self.by_age.insert(self.clock, self.digest(key));
        self.entries.insert(self.digest(key), (self.clock, value));
    }

    pub fn get(&mut self, key: &str) -> Option<&mut V> {
        self.entries.get_mut(&self.digest(key)).map(|(_, value)| value)
    }

    pub fn remove(&mut self, key: &str) -> Option<V> {
        let (age, value) = self.entries.remove(&self.digest(key))?;
        self.by_age.remove(&age);
        Some(value)
    }

    /// The oldest first.
    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.by_age.values().filter_map(|key| self.entries.get(key)).map(|(_, value)| value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forgets_what_was_inserted_longest_ago() {
        let mut map = Bounded::new(2);
        ["a", "b", "a", "c"].into_iter().for_each(|key| map.insert(key, key));
        assert_eq!(map.values().copied().collect::<Vec<_>>(), ["a", "c"]);
    }
}
