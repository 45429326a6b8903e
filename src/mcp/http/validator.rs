//! The server's side of the headers of 2026-07-28: they must say what the body says.

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{HeaderMap, HeaderValue};

use super::mirror::Mirror;
use super::outgoing::Outgoing;
use crate::mcp::protocol::header;

/// Expects of a request the headers that our own client would send with it.
#[derive(Default)]
pub(crate) struct Validator(Mirror);

impl Validator {
    /// Reads the result of a `tools/list`, for the arguments that have headers.
    pub fn learn(&mut self, result: &str) {
        self.0.learn(result);
    }

    /// The name of a header that is missing, repeated or different from `body`.
    pub fn mismatch(&self, headers: &HeaderMap, body: &str) -> Option<String> {
        let expected = self.0.headers(&Outgoing::new(body.into()));
        let differs = expected.iter().find(|&(name, expected)| {
            let mut values = headers.get_all(name).iter();
            let (Some(given), None) = (values.next(), values.next()) else { return true };
            if name == header::METHOD {
                return given != expected;
            }
            let Some((given, expected)) = decode(given).zip(decode(expected)) else { return true };
            given != expected && !(name != header::NAME && is_same_integer(&given, &expected))
        });
        differs.map(|(name, _)| name.to_string())
    }
}

fn decode(value: &HeaderValue) -> Option<String> {
    let text = value.to_str().ok()?;
    match text.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(text.to_owned()),
    }
}

/// `42.0` stands for 42.
fn is_same_integer(given: &str, expected: &str) -> bool {
    let Some((whole, fraction)) = given.split_once('.') else { return false };
    whole == expected && whole.parse::<i64>().is_ok() && fraction.bytes().all(|digit| digit == b'0')
}
