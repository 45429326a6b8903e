//! Byte pair encoding of one piece: joins the two neighbours that make the token of lowest rank, the
//! leftmost first, until no two make a token.

use super::tables::rank;

/// How many bytes of a long piece are added at a time. The longest token's length divides it, and so does
/// any character's, so that the windows of a run repeat.
const STEP: usize = 384;
const NO_PAIR: u64 = u64::MAX;

/// Buffers that one piece after another uses.
#[derive(Default)]
pub struct Merger {
    /// The length of the part that starts at each byte. Other entries are stale.
    lengths: Vec<u8>,
    /// The length of the part before the one that starts at each byte.
    lengths_before: Vec<u8>,
    /// A tournament tree. A leaf is `rank << 32 | start` for a part joined with the next, and a node is
    /// the lesser of its children.
    pairs: Vec<u64>,
}

impl Merger {
    pub fn count(&mut self, piece: &[u8]) -> usize {
        if piece.len() == 1 || rank(piece).is_some() {
            1
        } else if piece.len() <= STEP {
            self.merge(piece)
        } else {
            self.count_in_steps(piece)
        }
    }

    /// Extends the encoding of a prefix, so that time is linear and the buffers stay small.
    ///
    /// Tokens are a text's encoding exactly when every two neighbours are the encoding of their own bytes.
    /// So if a window that starts at a token of the prefix still starts with that token, all before it stand.
    fn count_in_steps(&mut self, piece: &[u8]) -> usize {
        let mut tokens: Vec<u8> = Vec::new();
        let mut merged: &[u8] = &[];
        let mut done = 0;
        while done < piece.len() {
            let (mut start, end) = (done, piece.len().min(done + STEP));
            let mut back = 2;
            loop {
                let mut first = 0;
                for length in tokens.drain(tokens.len().saturating_sub(back)..).rev() {
                    start -= length as usize;
                    first = length;
                }
                // A run of one character gives the same window again and again.
                if merged != &piece[start..end] {
                    merged = &piece[start..end];
                    self.merge(merged);
                }
                if start == 0 || self.lengths[0] == first {
                    break;
                }
                back *= 2;
            }
            done = start;
            while done < end {
                let length = self.lengths[done - start];
                tokens.push(length);
                done += length as usize;
            }
        }
        tokens.len()
    }

    /// Returns the number of tokens, and leaves their lengths in `lengths`.
    fn merge(&mut self, bytes: &[u8]) -> usize {
        let size = bytes.len();
        for lengths in [&mut self.lengths, &mut self.lengths_before] {
            lengths.clear();
            lengths.resize(size, 1);
        }
        self.pairs.resize(2 * size, NO_PAIR);
        let (lengths, before, pairs) = (&mut self.lengths[..], &mut self.lengths_before[..], &mut self.pairs[..]);
        for start in 0..size - 1 {
            pairs[size + start] = pair(bytes, start, start + 2);
        }
        pairs[2 * size - 1] = NO_PAIR;
        for node in (1..size).rev() {
            pairs[node] = pairs[2 * node].min(pairs[2 * node + 1]);
        }

        let mut count = size;
        while pairs[1] != NO_PAIR {
            let start = pairs[1] as u32 as usize;
            let second = start + lengths[start] as usize;
            lengths[start] += lengths[second];
            let end = start + lengths[start] as usize;
            count -= 1;

            set(pairs, size + second, NO_PAIR);
            if end < size {
                before[end] = lengths[start];
                set(pairs, size + start, pair(bytes, start, end + lengths[end] as usize));
            } else {
                set(pairs, size + start, NO_PAIR);
            }
            if start > 0 {
                let previous = start - before[start] as usize;
                set(pairs, size + previous, pair(bytes, previous, end));
            }
        }
        count
    }
}

fn pair(bytes: &[u8], start: usize, end: usize) -> u64 {
    match rank(&bytes[start..end]) {
        Some(rank) => (rank as u64) << 32 | start as u64,
        None => NO_PAIR,
    }
}

fn set(tree: &mut [u64], mut node: usize, mut least: u64) {
    if tree[node] == least {
        return;
    }
    tree[node] = least;
    while node > 1 {
        let sibling = tree[node ^ 1];
        least = if sibling < least { sibling } else { least };
        node /= 2;
        tree[node] = least;
    }
}
