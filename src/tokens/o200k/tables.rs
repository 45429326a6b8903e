//! Searches in the tables that `build.rs` writes.

use super::layout::{BLOCK, BLOCKS, SLOTS, first_slot};

static TOKENS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/o200k_tokens"));
static INDEX: &[u8; SLOTS * 4] = include_bytes!(concat!(env!("OUT_DIR"), "/o200k_slots"));
static CLASSES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/o200k_classes"));
/// A table of a known length needs no check of its bounds.
const ASCII_CLASSES: [u8; 128] = {
    let (mut classes, mut byte) = ([0; 128], 0);
    while byte < 128 {
        classes[byte] = CLASSES[BLOCKS + byte];
        byte += 1;
    }
    classes
};

/// A number below 2^24 that orders tokens as their ranks do, if `bytes` is a token.
pub fn rank(bytes: &[u8]) -> Option<u32> {
    let mut at = first_slot(bytes) * 4;
    while at < SLOTS * 4 && INDEX[at] != 0 {
        if INDEX[at] as usize == bytes.len() {
            let offset = INDEX[at + 1] as usize | (INDEX[at + 2] as usize) << 8 | (INDEX[at + 3] as usize) << 16;
            if TOKENS[offset..offset + bytes.len()] == *bytes {
                return Some(offset as u32);
            }
        }
        at += 4;
    }
    None
}

/// The class bits and the length of the character that starts at `at`, or zeros at the end of the text.
#[inline(always)]
pub fn class_at(text: &str, at: usize) -> (u8, usize) {
    let bytes = text.as_bytes();
    if at < bytes.len() && bytes[at] < 0x80 {
        return (ASCII_CLASSES[bytes[at] as usize], 1);
    }
    class_beyond_ascii(text, at)
}

fn class_beyond_ascii(text: &str, at: usize) -> (u8, usize) {
    let Some(character) = text.get(at..).and_then(|rest| rest.chars().next()) else { return (0, 0) };
    let code = character as usize;
    (CLASSES[BLOCKS + CLASSES[code / BLOCK] as usize * BLOCK + code % BLOCK], character.len_utf8())
}
