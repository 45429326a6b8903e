//! The codes that colour text or move a terminal's cursor.

use std::borrow::Cow;

pub(super) fn has_codes(text: &str) -> bool {
    memchr::memchr(0x1b, text.as_bytes()).is_some() || memchr::memmem::find(text.as_bytes(), b"^[[").is_some()
}

/// `line` without the codes that steer a terminal. Some logs spell the escape character as `^[`.
pub(super) fn without_codes(line: &str) -> Cow<'_, str> {
    let (bytes, mut out, mut from) = (line.as_bytes(), String::new(), 0);
    for at in memchr::memchr2_iter(0x1b, b'^', bytes) {
        let body = match &bytes[at..] {
            _ if at < from => continue,
            [b'^', b'[', b'[', b'0'..=b'9' | b'?' | b'm' | b'K', ..] => at + 2,
            [0x1b, ..] => at + 1,
            _ => continue,
        };
        let length = match &bytes[body..] {
            [b'[', rest @ ..] => {
                let arguments = rest.iter().take_while(|byte| matches!(byte, b'0'..=b'?')).count();
                1 + arguments + usize::from(matches!(rest.get(arguments), Some(b'@'..=b'~')))
            }
            // A title or a link runs to a bell or to the next escape.
            [b']', rest @ ..] => memchr::memchr2(7, 0x1b, rest).map_or(1, |end| 1 + end + usize::from(rest[end] == 7)),
            [b'(', b'B' | b'0', ..] => 2,
            [b'\\' | b'7' | b'8' | b'=' | b'>' | b'M', ..] => 1,
            _ => 0,
        };
        out.reserve(line.len() - out.len());
        out.push_str(&line[from..at]);
        from = body + length;
    }
    if from == 0 { line.into() } else { (out + &line[from..]).into() }
}
