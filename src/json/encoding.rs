//! Bytes to text and back. A byte order mark names the encoding; without one it is UTF-8.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

/// How a file was saved, so that it can be written back the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Encoding {
    /// The encoding that the byte order mark names, if there is a mark.
    mark: Option<&'static encoding_rs::Encoding>,
}

impl Encoding {
    pub fn encode(self, mut text: String) -> Vec<u8> {
        if self.mark.is_some() {
            text.insert(0, '\u{FEFF}');
        }
        // encoding_rs has no UTF-16 encoder.
        match self.mark {
            Some(mark) if mark == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Some(mark) if mark == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => text.into_bytes(),
        }
    }
}

/// Any bytes as text, without the byte order mark and with U+FFFD for what is malformed.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// `String::from_utf8_lossy`, but several times as fast on valid text.
pub(crate) fn lossy_utf8(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode_without_bom_handling(bytes).0
}

/// Refuses JSON or TOML that starts with a zero byte, since a syntax error would hide the cause.
pub fn refuse_unmarked_utf16(bytes: &[u8]) -> Result<(), &'static str> {
    match bytes {
        [0, ..] | [_, 0, ..] => Err("has zero bytes, like UTF-16 without a byte order mark; save it as UTF-8"),
        _ => Ok(()),
    }
}

/// `bytes` in a form in which ASCII words can be searched for, even if it is UTF-16 that cannot be decoded.
pub(crate) fn searchable(bytes: &[u8]) -> Cow<'_, [u8]> {
    if bytes.iter().take(4).any(|&byte| byte == 0) {
        bytes.iter().copied().filter(|&byte| byte != 0).collect()
    } else {
        bytes.into()
    }
}

/// The text without its byte order mark, or the reason why `bytes` is no text.
pub(crate) fn decode(bytes: Vec<u8>) -> Result<(String, Encoding), String> {
    if bytes.len() > super::MAX_INPUT_BYTES {
        return Err("larger than the limit of 256 MiB".into());
    }
    refuse_unmarked_utf16(&bytes)?;
    let encoding = Encoding { mark: encoding_rs::Encoding::for_bom(&bytes).map(|(mark, _)| mark) };
    if encoding.mark.is_none() {
        // The usual case keeps its buffer, which may be large.
        return String::from_utf8(bytes).map(|text| (text, encoding)).map_err(|error| not_utf8(error.as_bytes()));
    }
    match UTF_8.decode(&bytes) {
        (text, _, false) => Ok((text.into_owned(), encoding)),
        (_, used, true) if used == UTF_8 => Err(not_utf8(&bytes)),
        _ => Err("broken UTF-16 text; save it as UTF-8".into()),
    }
}

fn not_utf8(bytes: &[u8]) -> String {
    let valid = &bytes[..encoding_rs::Encoding::utf8_valid_up_to(bytes)];
    let line = memchr::memchr_iter(b'\n', valid).count() + 1;
    format!("not UTF-8 or UTF-16 text (line {line}); save it as UTF-8")
}
