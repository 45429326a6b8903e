//! An event stream, across the connections that carry it.

use std::time::{Duration, Instant};

use reqwest::Response;
use reqwest::header::{HeaderMap, HeaderValue, RETRY_AFTER};

use super::client::Client;
use super::failure::Failure;
use super::sse::{Event, EventReader, is_stream};
use crate::mcp::protocol::header;

const DEFAULT_RETRY: Duration = Duration::from_secs(1);
const MIN_RETRY: Duration = Duration::from_millis(10);
const MAX_BACKOFF: Duration = Duration::from_secs(30);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(300);
/// A quiet connection that lasts this long has not failed: gateways close idle ones.
const HEALTHY: Duration = Duration::from_secs(5);

pub(super) struct Events {
    /// `None` between connections.
    response: Option<Response>,
    reader: EventReader,
    /// The pause that the server asked for. With one, closing a quiet stream is polling and no failure.
    retry: Option<Duration>,
    retry_after: Duration,
    opened: Instant,
    /// The id that this connection was resumed from.
    resumed: Option<HeaderValue>,
    /// Connections in a row that failed, or ended early with nothing new.
    failures: u32,
}

impl Events {
    pub fn new(response: Option<Response>) -> Self {
        Self {
            response,
            reader: EventReader::new(),
            retry: None,
            retry_after: Duration::ZERO,
            opened: Instant::now(),
            resumed: None,
            failures: 0,
        }
    }

    /// The next message, or `None` when this connection ends.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        let Some(response) = &mut self.response else { return Ok(None) };
        while let Some(event) = self.reader.next(response).await? {
            match event {
                Event::Retry(time) => self.retry = Some(Duration::from_millis(time.into()).max(MIN_RETRY)),
                Event::Message { data, .. } if data.is_empty() => {}
                Event::Message { data, .. } => {
                    self.failures = 0;
                    return Ok(Some(data));
                }
            }
        }
        Ok(None)
    }

    pub fn last_id(&self) -> Option<HeaderValue> {
        HeaderValue::from_str(self.reader.last_id()).ok().filter(|id| !id.is_empty())
    }

    /// Continues on a new connection, unless the server refuses for good or `max_failures` come in a row.
    pub async fn reconnect(&mut self, client: &Client, headers: &HeaderMap, max_failures: u32) -> bool {
        if self.response.take().is_some()
            && (self.retry.is_some() || self.last_id() != self.resumed || self.opened.elapsed() >= HEALTHY)
        {
            self.failures = 0;
        }
        while self.failures < max_failures {
            let pause = backoff(self.retry.unwrap_or(DEFAULT_RETRY), self.failures);
            tokio::time::sleep(pause.max(std::mem::take(&mut self.retry_after))).await;
            self.failures += 1;
            if !self.connect(client, headers).await {
                return false;
            }
            if self.response.is_some() {
                return true;
            }
        }
        false
    }

    /// Tries once, and says whether that worked or a later try might.
    pub async fn connect(&mut self, client: &Client, headers: &HeaderMap) -> bool {
        let (mut headers, id) = (headers.clone(), self.last_id());
        if let Some(id) = &id {
            headers.insert(header::LAST_EVENT_ID, id.clone());
        }
        match client.get(headers).await {
            Ok(response) if is_stream(&response) => {
                self.reader.restart();
                self.response = Some(response);
                (self.opened, self.resumed) = (Instant::now(), id);
                true
            }
            Ok(response) => {
                let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
                self.retry_after = Duration::from_secs(seconds.unwrap_or(0)).min(MAX_RETRY_AFTER);
                // 409 means that the server has yet to notice the old connection's end.
                matches!(response.status().as_u16(), 408 | 409 | 429 | 500 | 502..=599)
            }
            Err(failure) => matches!(failure, Failure::Network(_)),
        }
    }
}

fn backoff(retry: Duration, failures: u32) -> Duration {
    retry.saturating_mul(2_u32.saturating_pow(failures)).min(MAX_BACKOFF.max(retry))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pause_doubles_up_to_a_limit_that_the_server_may_raise() {
        let seconds = |retry, failures| backoff(Duration::from_secs(retry), failures).as_secs();
        assert_eq!([0, 1, 2, 5, u32::MAX].map(|failures| seconds(1, failures)), [1, 2, 4, 30, 30]);
        assert_eq!(seconds(90, 3), 90);
    }
}
