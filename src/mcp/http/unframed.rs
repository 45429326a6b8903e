//! A subscription whose messages follow one another as bare JSON, with no events around them.
//!
//! The protocol asks for an event stream, but the conformance suite's own server answers in this way.

use reqwest::Response;
use serde::de::IgnoredAny;

use super::failure::Failure;
use super::sse::is_stream;

/// An unfinished message is read again with each chunk, and a subscription's messages are small.
const MAX_MESSAGE_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Unframed {
    unread: Vec<u8>,
}

impl Unframed {
    /// For the reply to a subscription. `None` if it is an event stream, or a body with a known end.
    pub fn of(response: &Response) -> Option<Self> {
        let is_open_ended = response.status().is_success() && response.content_length().is_none();
        (is_open_ended && !is_stream(response)).then(Self::default)
    }

    /// The next message, or `None` at the end of `response`.
    pub async fn next(&mut self, response: &mut Response) -> Result<Option<Vec<u8>>, Failure> {
        loop {
            let mut values = serde_json::Deserializer::from_slice(&self.unread).into_iter::<IgnoredAny>();
            match values.next() {
                Some(Ok(_)) => {
                    let end = values.byte_offset();
                    return Ok(Some(self.unread.drain(..end).skip_while(u8::is_ascii_whitespace).collect()));
                }
                Some(Err(error)) if error.is_eof() && self.unread.len() <= MAX_MESSAGE_BYTES => {}
                Some(Err(_)) => return Err(Failure::NoResponse),
                None => self.unread.clear(),
            }
            let Some(chunk) = response.chunk().await? else { return Ok(None) };
            self.unread.extend_from_slice(&chunk);
        }
    }
}
