//! Passing on another client's requests one by one, so that statuses, headers and streams keep their meaning.

use std::num::NonZeroUsize;
use std::sync::Arc;

use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, HeaderMap};
use reqwest::{Method, Response, StatusCode};
use sse_core::{SseDecoder, SseEvent};

use super::events::is_stream;
use super::failure::Failure;
use super::unframed::Unframed;
use super::{Client, Endpoint};
use crate::json::MAX_INPUT_BYTES;

/// Clones share their connections. Errors are for the operator, since they name the server.
#[derive(Clone)]
pub(crate) struct Relay(Client);

/// The server's reply.
pub(crate) struct Relayed {
    endpoint: Arc<Endpoint>,
    response: Response,
    unread: Bytes,
    decoder: SseDecoder,
    told_id: String,
    unframed: Option<Unframed>,
}

pub(crate) enum Event {
    /// `id` is given when it has changed. `data` is empty if that is all there is to tell.
    Message {
        id: Option<String>,
        data: Vec<u8>,
    },
    Retry(u32),
}

impl Relay {
    pub(in crate::mcp) fn new(endpoint: Arc<Endpoint>) -> Result<Self, String> {
        Client::new(endpoint).map(Self)
    }

    pub async fn send(&self, method: Method, mut headers: HeaderMap, body: Vec<u8>) -> Result<Relayed, String> {
        let endpoint = self.0.endpoint.clone();
        // With credentials of its own, the proxy is the server's client, and a caller's token is meant for another.
        if endpoint.headers.contains_key(AUTHORIZATION) {
            headers.remove(AUTHORIZATION);
        }
        let is_subscription = headers.get("mcp-method").is_some_and(|method| method == "subscriptions/listen");
        let response = self.0.forward(method, headers, body).await.map_err(|failure| failure.describe(&endpoint))?;
        if response.status().is_redirection() {
            return Err(format!("{} answered HTTP {}, which is not followed", endpoint.name(), response.status()));
        }
        let decoder = SseDecoder::with_limit(NonZeroUsize::MIN.saturating_add(MAX_INPUT_BYTES));
        let unframed = Unframed::of(&response).filter(|_| is_subscription);
        Ok(Relayed { endpoint, response, unread: Bytes::new(), decoder, told_id: String::new(), unframed })
    }
}

impl Relayed {
    pub fn status(&self) -> StatusCode {
        self.response.status()
    }

    pub fn headers(&self) -> &HeaderMap {
        self.response.headers()
    }

    pub fn is_stream(&self) -> bool {
        self.unframed.is_some() || is_stream(&self.response)
    }

    /// The whole body. That of a refusal loses any secret of the proxy's that it quotes.
    pub async fn body(mut self) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            if bytes.len() + chunk.len() > MAX_INPUT_BYTES {
                return Err(Failure::TooLarge.describe(&self.endpoint));
            }
            bytes.extend_from_slice(&chunk);
        }
        if bytes.starts_with("\u{FEFF}".as_bytes()) {
            bytes.drain(..3);
        }
        Ok(match self.status().is_success() {
            true => bytes,
            false => self.endpoint.redact(&String::from_utf8_lossy(&bytes)).into_bytes(),
        })
    }

    /// The next event of a stream, or `None` at its end.
    pub async fn event(&mut self) -> Result<Option<Event>, String> {
        if let Some(messages) = &mut self.unframed {
            let next = messages.next(&mut self.response).await.map_err(|failure| failure.describe(&self.endpoint))?;
            return Ok(next.map(|data| Event::Message { id: None, data }));
        }
        loop {
            let event = self.decoder.next(&mut self.unread).transpose();
            match event.map_err(|_| Failure::TooLarge.describe(&self.endpoint))? {
                Some(SseEvent::Retry(time)) => return Ok(Some(Event::Retry(time))),
                Some(SseEvent::Message(message)) if message.event == "message" => {
                    return Ok(Some(Event::Message { id: self.new_id(), data: message.data.into_bytes() }));
                }
                Some(_) => {}
                None => {
                    if let id @ Some(_) = self.new_id() {
                        return Ok(Some(Event::Message { id, data: Vec::new() }));
                    }
                    let Some(chunk) = self.chunk().await? else { return Ok(None) };
                    self.unread = chunk;
                }
            }
        }
    }

    fn new_id(&mut self) -> Option<String> {
        let id = self.decoder.last_event_id().map(ToString::to_string).unwrap_or_default();
        (id != self.told_id).then(|| {
            self.told_id.clone_from(&id);
            id
        })
    }

    async fn chunk(&mut self) -> Result<Option<Bytes>, String> {
        self.response.chunk().await.map_err(|error| Failure::from(error).describe(&self.endpoint))
    }
}
