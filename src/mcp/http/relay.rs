//! [`Relay`] passes on another client's requests one by one, so that statuses, headers and streams keep their meaning.

use std::sync::Arc;

use reqwest::header::HeaderMap;
use reqwest::{Method, Response, StatusCode};

use super::body::read_body;
use super::client::Client;
use super::endpoint::{Endpoint, SetupError};
use super::failure::Failure;
use super::sse::{Event, EventReader, is_stream};
use super::unframed::Unframed;
use crate::json::MAX_INPUT_BYTES;
use crate::mcp::protocol::header;

/// Where a server describes how to sign in to it.
pub(crate) const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

/// Clones share their connections.
#[derive(Clone)]
pub(crate) struct Relay(Client);

/// The server's reply.
pub(crate) struct Relayed {
    endpoint: Arc<Endpoint>,
    response: Response,
    events: EventReader,
    unframed: Option<Unframed>,
}

impl Relay {
    pub(in crate::mcp) fn new(endpoint: Arc<Endpoint>) -> Result<Self, SetupError> {
        Client::new(endpoint).map(Self)
    }

    pub async fn send(&self, method: Method, mut headers: HeaderMap, body: Vec<u8>) -> Result<Relayed, Failure> {
        // With a credential of its own, the proxy is the server's client, and a caller's is meant for another.
        for name in header::CREDENTIALS.into_iter().filter(|name| self.0.endpoint.headers.contains_key(*name)) {
            headers.remove(name);
        }
        let is_subscription = headers.get(header::METHOD).is_some_and(|method| method == "subscriptions/listen");
        let response = self.0.forward(method, headers, body).await?;
        if response.status().is_redirection() {
            return Err(Failure::Status { status: response.status(), error: None, scope: None });
        }
        let unframed = Unframed::of(&response).filter(|_| is_subscription);
        Ok(self.relayed(response, unframed))
    }

    /// Gets the server's OAuth metadata for a request to [`METADATA_PATH`] followed by `rest`.
    ///
    /// `None` for a path that names neither our endpoint nor the server's, and where callers do not sign in to the
    /// server because the proxy has a credential of its own.
    pub async fn metadata(&self, rest: &str) -> Option<Result<Relayed, Failure>> {
        let endpoint = &self.0.endpoint;
        let own_path = endpoint.url.path().trim_end_matches('/');
        let rest = match rest.trim_end_matches('/') {
            _ if endpoint.signs_in() => return None,
            "" => "",
            rest if rest == "/mcp" || rest == own_path => own_path,
            _ => return None,
        };
        let response = self.0.get_public(&format!("{METADATA_PATH}{rest}")).await;
        Some(response.map(|response| self.relayed(response, None)))
    }

    /// The failure in words for the operator. They name the server.
    pub fn describe(&self, failure: &Failure) -> String {
        failure.describe(&self.0.endpoint)
    }

    fn relayed(&self, response: Response, unframed: Option<Unframed>) -> Relayed {
        Relayed { endpoint: self.0.endpoint.clone(), response, events: EventReader::new(), unframed }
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

    /// The whole body. That of an error loses any secret of the proxy's that it quotes.
    pub async fn body(self) -> Result<Vec<u8>, Failure> {
        let is_success = self.status().is_success();
        let bytes = read_body(reqwest::Body::from(self.response), MAX_INPUT_BYTES).await?;
        Ok(if is_success {
            self.endpoint.redact_errors(bytes)
        } else {
            self.endpoint.redact(&String::from_utf8_lossy(&bytes)).into_bytes()
        })
    }

    /// The next event of a stream, or `None` at its end.
    pub async fn event(&mut self) -> Result<Option<Event>, Failure> {
        let event = match &mut self.unframed {
            Some(messages) => messages.next(&mut self.response).await?.map(|data| Event::Message { id: None, data }),
            None => self.events.next(&mut self.response).await?,
        };
        Ok(event.map(|event| match event {
            Event::Message { id, data } => Event::Message { id, data: self.endpoint.redact_errors(data) },
            retry => retry,
        }))
    }
}
