//! The three requests of Streamable HTTP.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{Method, RequestBuilder, Response, StatusCode};

use super::endpoint::{Endpoint, SetupError};
use super::failure::Failure;
use super::network;
use super::outgoing::Outgoing;

const MAX_REDIRECTS: usize = 5;
const MAX_IDLE_CONNECTIONS: usize = 64;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Everything waits behind a notification, so the server cannot take for ever to accept one.
const ACCEPT_TIMEOUT: Duration = Duration::from_secs(30);
const DELETE_TIMEOUT: Duration = Duration::from_secs(2);

/// Clones share their connections, which belong to one runtime.
#[derive(Clone)]
pub(crate) struct Client {
    http: reqwest::Client,
    pub(super) endpoint: Arc<Endpoint>,
}

impl Client {
    pub fn new(endpoint: Arc<Endpoint>) -> Result<Self, SetupError> {
        let http = network::builder(&endpoint, &|name| std::env::var(name).ok())?
            .user_agent(concat!("schemacap/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_max_idle_per_host(MAX_IDLE_CONNECTIONS)
            .redirect(Policy::custom(redirect))
            // It would repeat the query, which may hold a secret.
            .referer(false)
            .build()
            .map_err(|error| SetupError::Client(error.without_url()))?;
        Ok(Self { http, endpoint })
    }

    /// A tool may run for hours, so a request has no time limit.
    pub(super) async fn post(&self, mut headers: HeaderMap, message: &Outgoing) -> Result<Response, Failure> {
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let request = self.request(Method::POST, headers).body(message.body.clone());
        send(if message.ids.is_empty() { request.timeout(ACCEPT_TIMEOUT) } else { request }).await
    }

    pub(super) async fn get(&self, mut headers: HeaderMap) -> Result<Response, Failure> {
        headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
        send(self.request(Method::GET, headers)).await
    }

    pub(super) async fn delete(&self, headers: HeaderMap) -> Result<Response, Failure> {
        send(self.request(Method::DELETE, headers).timeout(DELETE_TIMEOUT)).await
    }

    /// Gets another path of the same origin, with none of the endpoint's headers or its query.
    pub(super) async fn get_public(&self, path: &str) -> Result<Response, Failure> {
        send(self.http.get(self.endpoint.url.origin().ascii_serialization() + path).timeout(ACCEPT_TIMEOUT)).await
    }

    /// Another client's request, as that client made it.
    pub(super) async fn forward(&self, method: Method, headers: HeaderMap, body: Vec<u8>) -> Result<Response, Failure> {
        let request = self.request(method.clone(), headers);
        send(match method {
            Method::POST => request.body(body),
            Method::DELETE => request.timeout(DELETE_TIMEOUT),
            _ => request,
        })
        .await
    }

    /// `own` headers replace the endpoint's of the same name.
    fn request(&self, method: Method, own: HeaderMap) -> RequestBuilder {
        self.http.request(method, self.endpoint.url.clone()).headers(self.endpoint.headers.clone()).headers(own)
    }
}

async fn send(request: RequestBuilder) -> Result<Response, Failure> {
    let response = request.send().await?;
    if keeps_method(response.status()) { Err(Failure::ForeignRedirect) } else { Ok(response) }
}

/// The other redirects turn a POST into a GET.
fn keeps_method(status: StatusCode) -> bool {
    matches!(status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT)
}

/// Any header may be a credential, so no request leaves its origin.
fn redirect(attempt: Attempt<'_>) -> Action {
    let is_same_origin = attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
    if !keeps_method(attempt.status()) || !is_same_origin {
        attempt.stop()
    } else if attempt.previous().len() > MAX_REDIRECTS {
        attempt.error("too many redirects")
    } else {
        attempt.follow()
    }
}
