//! What `build.rs`, which writes the tables, shares with the code that reads them.
//!
//! - `o200k_tokens` holds the tokens end to end by rank, so a token's offset orders it as its rank does.
//! - `o200k_slots` is a hash table with linear probing. A slot is `offset << 8 | length` as a
//!   little-endian `u32`, or zero when empty.
//! - `o200k_classes` holds the number of each block of code points, and then the distinct blocks, with a
//!   byte of class bits for each code point.

/// Twice the number of tokens, since most searches are misses, which end at an empty slot.
const FIRST_SLOTS: u64 = 400_000;
/// Spare slots at the end save a search from wrapping around.
pub const SLOTS: usize = FIRST_SLOTS as usize + 64;

pub const BLOCK: usize = 256;
pub const BLOCKS: usize = (char::MAX as usize + 1) / BLOCK;

/// Marks and letters without case are both `UPPER` and `LOWER`.
pub const UPPER: u8 = 1;
pub const LOWER: u8 = 2;
pub const NUMBER: u8 = 4;
pub const SPACE: u8 = 8;
pub const NEWLINE: u8 = 16;
/// Neither a letter, a number nor a space.
pub const SYMBOL: u8 = 32;

/// Where the search for `bytes` starts. It must not depend on the platform, since the host builds the table.
pub fn first_slot(bytes: &[u8]) -> usize {
    // The ends and the length tell tokens apart well enough, and cost the same for any length.
    let ends = match *bytes {
        [] => 0,
        [a] => a as u64,
        [a, b] => a as u64 | (b as u64) << 8,
        [a, b, c] => a as u64 | (b as u64) << 8 | (c as u64) << 16,
        [a, b, c, d, ..] => {
            let n = bytes.len();
            u64::from_le_bytes([a, b, c, d, bytes[n - 4], bytes[n - 3], bytes[n - 2], bytes[n - 1]])
        }
    };
    let middle = if bytes.len() > 8 { bytes[bytes.len() / 2] as u64 } else { 0 };
    let hash = ends.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ (middle << 8 | bytes.len() as u64);
    let hash = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (((hash >> 32) * FIRST_SLOTS) >> 32) as usize
}
