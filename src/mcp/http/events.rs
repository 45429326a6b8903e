//! An event stream, across the connections that carry it.

use std::io::{BufRead, BufReader};
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use sse_core::{SseDecoder, SseEvent};
use ureq::http::header::CONTENT_TYPE;
use ureq::http::{HeaderMap, HeaderValue, Response, StatusCode};
use ureq::{Body, BodyReader};

use super::failure::Failure;
use super::link::Link;
use crate::json::MAX_INPUT_BYTES;

const DEFAULT_RETRY: Duration = Duration::from_secs(1);
const MIN_RETRY: Duration = Duration::from_millis(10);
/// Connections in a row that may fail, or end early with nothing new.
const MAX_FRUITLESS: u32 = 5;
/// A quiet connection that lasts this long has not failed: gateways close idle ones.
const HEALTHY: Duration = Duration::from_secs(5);

pub(super) fn is_stream(response: &Response<Body>) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    response.status().is_success() && kind.to_ascii_lowercase().starts_with("text/event-stream")
}

pub(super) struct Events {
    body: BufReader<BodyReader<'static>>,
    decoder: SseDecoder,
    retry: Duration,
    opened: Instant,
    /// The id that this connection was resumed from.
    resumed: Option<HeaderValue>,
    fruitless: u32,
}

impl Events {
    pub fn new(response: Response<Body>) -> Self {
        Self {
            body: buffered(response),
            decoder: SseDecoder::with_limit(NonZeroUsize::MIN.saturating_add(MAX_INPUT_BYTES)),
            retry: DEFAULT_RETRY,
            opened: Instant::now(),
            resumed: None,
            fruitless: 0,
        }
    }

    /// The next message, or `None` when this connection ends.
    pub fn next(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        loop {
            let mut rest = self.body.fill_buf()?;
            let length = rest.len();
            if length == 0 {
                return Ok(None);
            }
            let event = self.decoder.next(&mut rest);
            let used = length - rest.len();
            self.body.consume(used);
            match event.transpose().map_err(|_| Failure::TooLarge)? {
                Some(SseEvent::Retry(time)) => self.retry = Duration::from_millis(time.into()).max(MIN_RETRY),
                Some(SseEvent::Message(message)) if message.event == "message" && !message.data.is_empty() => {
                    self.fruitless = 0;
                    return Ok(Some(message.data.into_bytes()));
                }
                _ => {}
            }
        }
    }

    pub fn last_id(&self) -> Option<HeaderValue> {
        self.decoder.last_event_id().filter(|id| !id.is_empty()).and_then(|id| HeaderValue::from_str(id).ok())
    }

    /// Continues on a new connection, and says whether that worked.
    pub fn reconnect(&mut self, link: &Link, mut headers: HeaderMap) -> bool {
        let id = self.last_id();
        if id != self.resumed || self.opened.elapsed() >= HEALTHY {
            self.fruitless = 0;
        }
        if let Some(id) = &id {
            headers.insert("last-event-id", id.clone());
        }
        while self.fruitless < MAX_FRUITLESS && link.pause(self.retry * (1 << self.fruitless)) {
            self.fruitless += 1;
            match link.get(headers.clone()) {
                Ok(response) if is_stream(&response) => {
                    self.decoder.reconnect();
                    (self.body, self.opened, self.resumed) = (buffered(response), Instant::now(), id);
                    return true;
                }
                // A conflict means that the server has yet to notice the old connection's end.
                Ok(response) if response.status().is_server_error() || response.status() == StatusCode::CONFLICT => {}
                Err(Failure::Network(_)) => {}
                _ => break,
            }
        }
        false
    }
}

fn buffered(response: Response<Body>) -> BufReader<BodyReader<'static>> {
    BufReader::with_capacity(64 << 10, response.into_body().into_reader())
}
