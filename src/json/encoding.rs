//! The encodings in which people save JSON, read so that they can be written back exactly.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Units {
    Utf8,
    Utf16 { big_endian: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Encoding {
    units: Units,
    byte_order_mark: bool,
}

impl Encoding {
    fn detect(bytes: &[u8]) -> Self {
        let (units, byte_order_mark) = match bytes {
            [0xEF, 0xBB, 0xBF, ..] => (Units::Utf8, true),
            [0xFF, 0xFE, ..] => (Units::Utf16 { big_endian: false }, true),
            [0xFE, 0xFF, ..] => (Units::Utf16 { big_endian: true }, true),
            // JSON starts with ASCII, so the zero bytes give UTF-16 away.
            [1..=255, 0, 1..=255, 0, ..] => (Units::Utf16 { big_endian: false }, false),
            [0, 1..=255, 0, 1..=255, ..] => (Units::Utf16 { big_endian: true }, false),
            _ => (Units::Utf8, false),
        };
        Self { units, byte_order_mark }
    }

    pub fn encode(self, mut text: String) -> Vec<u8> {
        if self.byte_order_mark {
            text.insert(0, '\u{FEFF}');
        }
        match self.units {
            Units::Utf8 => text.into_bytes(),
            Units::Utf16 { big_endian: true } => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Units::Utf16 { big_endian: false } => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }
}

/// Any bytes as text: UTF-8 or UTF-16, without a byte order mark, and with U+FFFD for what is neither.
pub fn decode_lossy(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    let encoding = Encoding::detect(bytes);
    match encoding.units {
        Units::Utf8 => lossy_utf8(&bytes[if encoding.byte_order_mark { 3 } else { 0 }..]),
        Units::Utf16 { big_endian } => {
            let units = utf16_units(bytes, big_endian).skip(usize::from(encoding.byte_order_mark));
            char::decode_utf16(units).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
        }
    }
}

/// `String::from_utf8_lossy`, but several times as fast on valid text.
pub(crate) fn lossy_utf8(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into)
}

fn utf16_units(bytes: &[u8], big_endian: bool) -> impl Iterator<Item = u16> {
    let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
    bytes.as_chunks::<2>().0.iter().map(move |pair| unit(*pair))
}

/// The text without its byte order mark, or the reason why `bytes` is no text.
pub(crate) fn decode(bytes: Vec<u8>) -> Result<(String, Encoding), String> {
    if bytes.len() > super::MAX_INPUT_BYTES {
        return Err("larger than the limit of 256 MiB".into());
    }
    let encoding = Encoding::detect(&bytes);
    let mut text = match encoding.units {
        Units::Utf8 => String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = memchr::memchr_iter(b'\n', valid).count() + 1;
            format!("not UTF-8 or UTF-16 text (line {line}); save it as UTF-8")
        })?,
        Units::Utf16 { big_endian } => {
            let text: Result<String, _> = char::decode_utf16(utf16_units(&bytes, big_endian)).collect();
            text.ok().filter(|_| bytes.len().is_multiple_of(2)).ok_or("broken UTF-16 text; save it as UTF-8")?
        }
    };
    if encoding.byte_order_mark {
        text.drain(..'\u{FEFF}'.len_utf8());
    }
    Ok((text, encoding))
}
