//! Remembers the counts of short pieces. Texts repeat them, and the vocabulary is too large for a processor's cache.

const MOST_SLOTS: usize = 2048;
const BYTES_PER_SLOT: usize = 16;

/// A slot holds a piece of up to 14 bytes, then its length, then its count.
pub struct Recent(Vec<u128>);

impl Recent {
    pub fn for_text(length: usize) -> Self {
        Self(vec![0; (length / BYTES_PER_SLOT).min(MOST_SLOTS)])
    }

    /// The count of the first `length` bytes of `rest`, for which `count` is asked if it is not known.
    #[inline]
    pub fn count(&mut self, rest: &[u8], length: usize, count: impl FnOnce(&[u8]) -> usize) -> usize {
        let Some(window) = rest.first_chunk().filter(|_| length <= 14) else { return count(&rest[..length]) };
        let key = u128::from_le_bytes(*window) & ((1 << (8 * length)) - 1) | (length as u128) << 112;
        let hash = (key as u64 ^ (key >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let place = (hash * self.0.len() as u64) >> 32;
        let Some(slot) = self.0.get_mut(place as usize) else { return count(&rest[..length]) };
        if *slot << 8 != key << 8 {
            *slot = key | (count(&rest[..length]) as u128) << 120;
        }
        (*slot >> 120) as usize
    }
}
