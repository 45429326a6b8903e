//! [`Bounded`], a map that forgets its oldest entries, since a peer decides how many there are.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash, RandomState};
use std::marker::PhantomData;

use hashlink::LinkedHashMap;

pub(crate) struct Bounded<K, V> {
    capacity: usize,
    /// Keys are kept as 128 bits of keyed hash, since a peer decides their length too.
    hashers: [RandomState; 2],
    entries: LinkedHashMap<[u64; 2], V>,
    key: PhantomData<K>,
}

impl<K, V> Bounded<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, hashers: Default::default(), entries: LinkedHashMap::new(), key: PhantomData }
    }

    fn digest(&self, key: &(impl Hash + ?Sized)) -> [u64; 2] {
        self.hashers.each_ref().map(|hasher| hasher.hash_one(key))
    }

    /// Makes `key` the newest entry.
    pub fn insert<Q: Hash + ?Sized>(&mut self, key: &Q, value: V)
    where
        K: Borrow<Q>,
    {
        self.entries.insert(self.digest(key), value);
        if self.entries.len() > self.capacity {
            self.entries.pop_front();
        }
    }

    pub fn get<Q: Hash + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        self.entries.get_mut(&self.digest(key))
    }

    pub fn remove<Q: Hash + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.entries.remove(&self.digest(key))
    }

    /// The values, the oldest first.
    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.entries.values()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forgets_what_was_inserted_longest_ago() {
        let mut map = Bounded::<String, _>::new(2);
        ["a", "b", "a", "c"].into_iter().for_each(|key| map.insert(key, key));
        assert_eq!(map.values().copied().collect::<Vec<_>>(), ["a", "c"]);
    }
}
