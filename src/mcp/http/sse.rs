//! [`EventReader`] decodes the server-sent events of one reply, or of the replies that continue a stream.

use std::num::NonZeroUsize;

use bytes::Bytes;
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use sse_core::{SseDecoder, SseEvent};

use super::failure::Failure;
use crate::json::MAX_INPUT_BYTES;

pub(super) fn is_stream(response: &Response) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    response.status().is_success() && kind.to_ascii_lowercase().starts_with("text/event-stream")
}

pub(crate) enum Event {
    /// `id` is given when it has changed. `data` is empty if that is all there is to tell.
    Message { id: Option<String>, data: Vec<u8> },
    /// The pause before a new connection, in milliseconds.
    Retry(u32),
}

pub(super) struct EventReader {
    unread: Bytes,
    decoder: SseDecoder,
    /// The id in the last event that gave one.
    reported_id: String,
}

impl EventReader {
    pub fn new() -> Self {
        let decoder = SseDecoder::with_limit(NonZeroUsize::MIN.saturating_add(MAX_INPUT_BYTES));
        Self { unread: Bytes::new(), decoder, reported_id: String::new() }
    }

    /// The next event, or `None` at the end of `response`.
    pub async fn next(&mut self, response: &mut Response) -> Result<Option<Event>, Failure> {
        loop {
            match self.decoder.next(&mut self.unread).transpose().map_err(|_| Failure::TooLarge)? {
                Some(SseEvent::Retry(time)) => return Ok(Some(Event::Retry(time))),
                Some(SseEvent::Message(message)) if message.event == "message" => {
                    return Ok(Some(Event::Message { id: self.new_id(), data: message.data.into_bytes() }));
                }
                Some(SseEvent::Message(message)) if message.event == "endpoint" => {
                    return Err(Failure::LegacyTransport);
                }
                Some(_) => {}
                None => {
                    if let id @ Some(_) = self.new_id() {
                        return Ok(Some(Event::Message { id, data: Vec::new() }));
                    }
                    let Some(chunk) = response.chunk().await? else { return Ok(None) };
                    self.unread = chunk;
                }
            }
        }
    }

    /// The id from which the stream can be resumed; empty if there is none.
    pub fn last_id(&self) -> &str {
        self.decoder.last_event_id().map_or("", |id| id)
    }

    /// Forgets an unfinished event, since a new connection follows.
    pub fn restart(&mut self) {
        self.decoder.reconnect();
        self.unread.clear();
    }

    fn new_id(&mut self) -> Option<String> {
        (self.last_id() != self.reported_id).then(|| {
            self.reported_id = self.last_id().to_owned();
            self.reported_id.clone()
        })
    }
}
