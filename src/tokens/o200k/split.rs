//! Splits text into the pieces that no token crosses, as o200k's regular expression does.
//!
//! Compiling that expression would cost more than most counts. It tries these in order:
//!
//! ```text
//! [^\r\n\p{L}\p{N}]? UPPER* LOWER+ CONTRACTION?
//! [^\r\n\p{L}\p{N}]? UPPER+ LOWER* CONTRACTION?
//! NUMBER{1,3}
//! [ ]? SYMBOL+ [\r\n/]*
//! \s* [\r\n]+
//! \s+ (?!\S)
//! \s+
//! ```

use super::layout::{LOWER, NEWLINE, NUMBER, SPACE, SYMBOL, UPPER};
use super::tables::class_at;

/// The end of the piece that starts at `start`, which is before the end of the text.
#[inline]
pub fn piece_end(text: &str, start: usize) -> usize {
    let (first, length) = class_at(text, start);
    if first & (UPPER | LOWER) != 0 {
        return word_end(text, start);
    }
    let next = start + length;
    if first & NUMBER != 0 {
        return number_end(text, number_end(text, next));
    }
    let (second, _) = class_at(text, next);
    let bytes = text.as_bytes();
    if first & NEWLINE == 0 && second & (UPPER | LOWER) != 0 {
        word_end(text, next)
    } else if first & SYMBOL != 0 || (bytes[start] == b' ' && second & SYMBOL != 0) {
        let mut end = run_end(text, next, SYMBOL);
        while end < bytes.len() && matches!(bytes[end], b'\r' | b'\n' | b'/') {
            end += 1;
        }
        end
    } else {
        space_end(text, start)
    }
}

#[inline]
fn run_end(text: &str, mut end: usize, wanted: u8) -> usize {
    loop {
        let (class, length) = class_at(text, end);
        if class & wanted == 0 {
            return end;
        }
        end += length;
    }
}

#[inline]
fn number_end(text: &str, at: usize) -> usize {
    let (class, length) = class_at(text, at);
    if class & NUMBER != 0 { at + length } else { at }
}

#[inline]
fn word_end(text: &str, mut at: usize) -> usize {
    let mut after_caseless = None;
    let end = loop {
        let (class, length) = class_at(text, at);
        if class & UPPER == 0 {
            // With no lower case to follow, `UPPER*` gives characters back until one can be `LOWER`.
            break if class & LOWER != 0 { run_end(text, at + length, LOWER) } else { after_caseless.unwrap_or(at) };
        }
        at += length;
        if class & LOWER != 0 {
            after_caseless = Some(at);
        }
    };
    end + contraction_length(&text.as_bytes()[end..])
}

#[inline]
fn contraction_length(rest: &[u8]) -> usize {
    match rest {
        [b'\'', b's' | b'S' | b't' | b'T' | b'm' | b'M' | b'd' | b'D', ..] => 2,
        [b'\'', b'r' | b'R' | b'v' | b'V', b'e' | b'E', ..] | [b'\'', b'l' | b'L', b'l' | b'L', ..] => 3,
        // The long s, U+017F, folds to `s`.
        [b'\'', 0xc5, 0xbf, ..] => 3,
        _ => 0,
    }
}

fn space_end(text: &str, start: usize) -> usize {
    let (mut last, mut end, mut after_newline) = (start, start, None);
    loop {
        let (class, length) = class_at(text, end);
        if class & SPACE == 0 {
            // The last of several spaces goes with what follows.
            return after_newline.unwrap_or(if end < text.len() && last > start { last } else { end });
        }
        (last, end) = (end, end + length);
        if class & NEWLINE != 0 {
            after_newline = Some(end);
        }
    }
}
