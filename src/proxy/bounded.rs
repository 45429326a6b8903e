//! A map that forgets its oldest entries, since a peer decides how many there are.

use std::hash::{BuildHasher, RandomState};

use hashlink::LinkedHashMap;

pub(super) struct Bounded<V> {
    capacity: usize,
    /// Keys are kept as 128 bits of keyed hash, since a peer decides their length too.
    hashers: [RandomState; 2],
    entries: LinkedHashMap<[u64; 2], V>,
}

impl<V> Bounded<V> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, hashers: Default::default(), entries: LinkedHashMap::new() }
    }

    fn digest(&self, key: &str) -> [u64; 2] {
        self.hashers.each_ref().map(|hasher| hasher.hash_one(key))
    }

    pub fn insert(&mut self, key: &str, value: V) {
        self.entries.insert(self.digest(key), value);
        if self.entries.len() > self.capacity {
            self.entries.pop_front();
        }
    }

    pub fn get(&mut self, key: &str) -> Option<&mut V> {
        self.entries.get_mut(&self.digest(key))
    }

    pub fn remove(&mut self, key: &str) -> Option<V> {
        self.entries.remove(&self.digest(key))
    }

    /// The oldest first.
    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.entries.values()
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
