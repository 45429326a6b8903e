//! Finds where values end. Every byte that is read goes through these loops.

/// Where the first quote, backslash or control character from `at` on stands, tested eight bytes at a time.
#[inline(always)]
pub(super) fn ordinary_end(bytes: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, bound: u64| word.wrapping_sub(ONES * bound) & !word;
    while let Some(word) = bytes.get(at..at + 8).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*word);
        // One flipped bit moves the quote next to the control characters.
        let hits = (below(word ^ (ONES * 2), 0x21) | below(word ^ (ONES * 0x5c), 1)) & (ONES << 7);
        if hits != 0 {
            return at + hits.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    while bytes.get(at).is_some_and(|&byte| byte >= 0x20 && byte != b'"' && byte != b'\\') {
        at += 1;
    }
    at
}

/// Where the inside of a string stops, and whether it has an escape. In a valid string, a quote stands there.
#[inline(always)]
pub(super) fn string_stop(bytes: &[u8], start: usize) -> (usize, bool) {
    let at = ordinary_end(bytes, start);
    if bytes.get(at) == Some(&b'\\') { (past_escapes(bytes, at), true) } else { (at, false) }
}

fn past_escapes(bytes: &[u8], mut at: usize) -> usize {
    loop {
        at += match bytes.get(at..).unwrap_or_default() {
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [b'\\', b'u', hex @ ..] if hex.get(..4).is_some_and(|hex| hex.iter().all(u8::is_ascii_hexdigit)) => 6,
            _ => return at,
        };
        at = ordinary_end(bytes, at);
    }
}

#[inline]
pub(super) fn number_length(bytes: &[u8]) -> Option<usize> {
    let digits_from = |at: usize| {
        let count = bytes.get(at..)?.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(at + count)
    };
    let mut at = usize::from(bytes.first() == Some(&b'-'));
    at = if bytes.get(at) == Some(&b'0') { at + 1 } else { digits_from(at)? };
    if bytes.get(at) == Some(&b'.') {
        at = digits_from(at + 1)?;
    }
    if matches!(bytes.get(at), Some(b'e' | b'E')) {
        at = digits_from(at + 1 + usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Some(at)
}

/// The end of the value at `at`, if it is strict JSON of no more than `levels` levels, and no more than 64.
pub(super) fn strict_end(bytes: &[u8], mut at: usize, levels: usize) -> Option<usize> {
    // A bit for each open container, which is set for an object.
    let (mut objects, mut depth) = (0_u64, 0);
    loop {
        let first = token(bytes, &mut at)?;
        let word = |word: &[u8]| bytes.get(at..)?.starts_with(word).then_some(at + word.len());
        at = match first {
            b'"' => string_end(bytes, at)?,
            b'{' | b'[' if depth < levels.min(64) => {
                at += 1;
                let is_object = first == b'{';
                if token(bytes, &mut at)? != closing(is_object) {
                    (objects, depth) = (objects << 1 | u64::from(is_object), depth + 1);
                    at = if is_object { key_end(bytes, at)? } else { at };
                    continue;
                }
                at + 1
            }
            b't' => word(b"true")?,
            b'f' => word(b"false")?,
            b'n' => word(b"null")?,
            _ => at + number_length(bytes.get(at..)?)?,
        };
        loop {
            if depth == 0 {
                return Some(at);
            }
            let (next, is_object) = (token(bytes, &mut at)?, objects & 1 == 1);
            at += 1;
            if next == b',' {
                at = if is_object { key_end(bytes, at)? } else { at };
                break;
            } else if next != closing(is_object) {
                return None;
            }
            (objects, depth) = (objects >> 1, depth - 1);
        }
    }
}

fn closing(is_object: bool) -> u8 {
    if is_object { b'}' } else { b']' }
}

/// Moves to the next byte that is no blank.
#[inline(always)]
fn token(bytes: &[u8], at: &mut usize) -> Option<u8> {
    loop {
        match *bytes.get(*at)? {
            byte @ b'!'.. => return Some(byte),
            b' ' if bytes.get(*at..*at + 8) == Some(b"        ") => *at += 8,
            b' ' | b'\t' | b'\n' | b'\r' => *at += 1,
            _ => return None,
        }
    }
}

#[inline(always)]
fn string_end(bytes: &[u8], quote: usize) -> Option<usize> {
    let (stop, _) = string_stop(bytes, quote + 1);
    (bytes.get(stop) == Some(&b'"')).then_some(stop + 1)
}

/// The place after the colon.
#[inline(always)]
fn key_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    if token(bytes, &mut at)? != b'"' {
        return None;
    }
    at = string_end(bytes, at)?;
    (token(bytes, &mut at)? == b':').then_some(at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::{Reader, Syntax};

    #[test]
    fn ends_a_value_where_the_reader_does() {
        let whole = r#"{"a" : [1,-2.5e3, true,false,null,[],{ }],"b\n\u00e9":{"c":"long enough \" for words"}} "#;
        for at in 0..whole.len() {
            for other in ["", " ", "\"", "\\", ",", ":", "[", "]", "{", "}", "0", "\n", "\u{1}", "é", "!", "#"] {
                let text = format!("{}{other}{}", &whole[..at], &whole[at + 1..]);
                let mut reader = Reader::new(&text, Syntax::Strict);
                let end = reader.value().ok().map(|_| reader.offset());
                assert_eq!(strict_end(text.as_bytes(), 0, 64), end, "{text}");
                let is_whole = end.is_some_and(|end| text[end..].trim().is_empty());
                assert_eq!(is_whole, serde_json::from_str::<serde_json::Value>(&text).is_ok(), "{text}");
            }
        }
        assert_eq!([1, 2].map(|levels| strict_end(b"[[]]", 0, levels)), [None, Some(4)]);
    }
}
