//! A client's requests, passed on to a URL one for one. The server keeps its say on statuses and streams.

use std::borrow::Cow;
use std::sync::Arc;

use axum::http::header::{ACCEPT, ALLOW, AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use parking_lot::Mutex;

use super::clients::Lease;
use super::incoming::{Incoming, PROTOCOL_VERSION, SESSION_ID};
use super::reply::{self, INTERNAL_ERROR, Refusal, UNANSWERED};
use crate::json::encoding::lossy_utf8;
use crate::mcp::http::{Event, Relay, Relayed};
use crate::mcp::message::{Fields, error_response};
use crate::proxy::survey::{self, Survey};
use crate::proxy::{Session, filtering};

/// A larger message is capped off the runtime's thread, so that it holds up no other client.
const INLINE_BYTES: usize = 64 << 10;
/// The most of a refusal that is no answer, such as a gateway's page, since nothing else bounds it.
const MAX_REFUSAL_BYTES: usize = 16 << 10;

pub(super) struct Url {
    session: Session,
    relay: Relay,
    /// The server's own id for the session, which the client never sees.
    session_id: Mutex<Option<HeaderValue>>,
    /// The credential and the version of the last request that the server accepted in the session.
    accepted: Mutex<HeaderMap>,
}

fn picked(headers: &HeaderMap, is_wanted: impl Fn(&HeaderName) -> bool) -> HeaderMap {
    headers.iter().filter(|(name, _)| is_wanted(name)).map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn is_denial(status: StatusCode) -> bool {
    matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
}

impl AsRef<Session> for Url {
    fn as_ref(&self) -> &Session {
        &self.session
    }
}

impl Url {
    pub fn new(session: Session, relay: Relay) -> Self {
        Self { session, relay, session_id: Mutex::default(), accepted: Mutex::default() }
    }

    pub async fn post(
        self: Arc<Self>,
        lease: Lease,
        headers: &HeaderMap,
        mut message: Incoming,
    ) -> Result<Response, Refusal> {
        let line = message.take_line();
        let survey = match self.session.survey_for(&line) {
            Some(survey) => {
                let survey = tokio::time::timeout(survey::TIMEOUT, self.survey(survey, headers)).await.ok().flatten();
                // A list is the server's word that it takes this credential.
                survey.iter().for_each(|_| lease.set_accepted(true));
                Some(survey)
            }
            None => None,
        };
        let routed = match survey {
            survey if self.session.runs_filter(&line) => filtering::route(self.clone(), line, survey).await,
            Some(survey) => self.session.after_survey(&line, survey),
            None => self.session.from_client(&line),
        };
        if let Some(answer) = routed.to_client {
            if !message.is_stateless
                && let Some(refusal) = self.check_credential(headers).await?
            {
                return self.refusal(refusal).await;
            }
            return Ok(reply::json(StatusCode::OK, message.restore(answer)));
        }
        let Some(body) = routed.to_server.map(Cow::into_owned) else { return Ok(StatusCode::ACCEPTED.into_response()) };
        let is_due = message.id.is_some();
        let exchange = Exchange { url: self, lease, request: Some(message), is_due, is_resumable: false };
        exchange.run(Method::POST, headers, body).await
    }

    /// Reads every page with the client's credential. `None` if the server does not give them.
    async fn survey(&self, mut survey: Survey, headers: &HeaderMap) -> Option<Survey> {
        let mut headers = picked(headers, |name| name != "mcp-name" && !name.as_str().starts_with("mcp-param-"));
        if let Some(method) = headers.get_mut("mcp-method") {
            *method = HeaderValue::from_static("tools/list");
        }
        while let Some((_, request)) = survey.request() {
            let mut reply =
                self.send(Method::POST, &headers, request).await.ok().filter(|reply| reply.status().is_success())?;
            let (_, answer) = match reply.is_stream() {
                false => survey::own_reply(&reply.body().await.ok()?)?,
                true => loop {
                    if let Event::Message { data, .. } = reply.event().await.ok()??
                        && let Some(answer) = survey::own_reply(&data)
                    {
                        break answer;
                    }
                },
            };
            survey.take(&answer)?;
        }
        Some(survey)
    }

    pub async fn get(self: Arc<Self>, lease: Lease, headers: &HeaderMap) -> Result<Response, Refusal> {
        let exchange = Exchange { url: self, lease, request: None, is_due: false, is_resumable: false };
        exchange.run(Method::GET, headers, Vec::new()).await
    }

    /// Only a client that the server denies cannot end its session.
    pub async fn delete(&self, lease: &Lease, headers: &HeaderMap) -> Result<Response, Refusal> {
        let has_session = self.session_id.lock().is_some();
        let reply = match has_session {
            true => self.send(Method::DELETE, headers, Vec::new()).await.ok(),
            false => self.check_credential(headers).await?,
        };
        if let Some(denial) = reply.filter(|reply| is_denial(reply.status())) {
            return self.refusal(denial).await;
        }
        self.session_id.lock().take();
        lease.end();
        Ok(StatusCode::OK.into_response())
    }

    pub async fn close(&self) {
        if self.session_id.lock().is_some() {
            let headers = self.accepted.lock().clone();
            // A courtesy: the server may refuse, and ends idle sessions anyway.
            let _ = self.send(Method::DELETE, &headers, Vec::new()).await;
        }
    }

    /// A session's id alone must not open its references, so the server judges a new credential by a ping.
    /// The answer is its refusal.
    async fn check_credential(&self, headers: &HeaderMap) -> Result<Option<Relayed>, Refusal> {
        if self.accepted.lock().get_all(AUTHORIZATION) == headers.get_all(AUTHORIZATION) {
            return Ok(None);
        }
        let mut headers = picked(headers, |name| name == AUTHORIZATION || name == PROTOCOL_VERSION);
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        let ping = br#"{"jsonrpc":"2.0","id":"schemacap","method":"ping"}"#;
        Ok(Some(self.send(Method::POST, &headers, ping.to_vec()).await?).filter(|reply| !reply.status().is_success()))
    }

    async fn send(&self, method: Method, headers: &HeaderMap, body: Vec<u8>) -> Result<Relayed, Refusal> {
        let mut headers = picked(headers, |name| {
            [ACCEPT, AUTHORIZATION, CONTENT_TYPE].contains(name)
                || ["last-event-id", "traceparent", "tracestate"].contains(&name.as_str())
                || (name.as_str().starts_with("mcp-") && name != SESSION_ID)
        });
        if let Some(id) = self.session_id.lock().clone() {
            headers.insert(SESSION_ID, id);
        }
        let identity = picked(&headers, |name| name == AUTHORIZATION || name == PROTOCOL_VERSION);
        let reply = self.relay.send(method, headers, body).await.map_err(|cause| self.failed(&cause))?;
        if reply.status().is_success() {
            *self.accepted.lock() = identity;
        }
        Ok(reply)
    }

    /// The cause names the server, which is no business of the client's.
    fn failed(&self, cause: &str) -> Refusal {
        self.session.warn(cause);
        Refusal::new(StatusCode::BAD_GATEWAY, "the request to the server failed")
    }

    async fn refusal(&self, reply: Relayed) -> Result<Response, Refusal> {
        let (status, headers) = (reply.status(), passing_headers(&reply));
        let body = reply.body().await.map_err(|cause| self.failed(&cause))?;
        Ok(unanswered(status, headers, body))
    }
}

fn passing_headers(reply: &Relayed) -> HeaderMap {
    picked(reply.headers(), |name| [ALLOW, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE].contains(name))
}

fn whole(status: StatusCode, headers: HeaderMap, body: Vec<u8>) -> Response {
    (status, headers, axum::body::Body::from(body)).into_response()
}

fn unanswered(status: StatusCode, mut headers: HeaderMap, body: Vec<u8>) -> Response {
    if body.len() <= MAX_REFUSAL_BYTES {
        return whole(status, headers, body);
    }
    headers.remove(CONTENT_TYPE);
    (headers, Refusal::new(status, format!("the server answered HTTP {status}")).answer(None)).into_response()
}

/// One request and its reply. Dropping it closes the request to the server, which learns what a direct client would tell it.
struct Exchange {
    url: Arc<Url>,
    lease: Lease,
    /// `None` for a GET.
    request: Option<Incoming>,
    /// The session waits for an answer.
    is_due: bool,
    /// The client has an event's id, with which it may fetch the answer by a GET.
    is_resumable: bool,
}

impl Exchange {
    async fn run(mut self, method: Method, headers: &HeaderMap, body: Vec<u8>) -> Result<Response, Refusal> {
        let reply = self.url.send(method, headers, body).await?;
        self.note_status(&reply);
        if reply.is_stream() {
            let end = self.lease.stream_end(self.request.as_ref());
            let events = stream::unfold(Some((self, reply)), |state| async {
                let (mut exchange, mut reply) = state?;
                match exchange.next(&mut reply).await {
                    Some(event) => Some((event, Some((exchange, reply)))),
                    None => Some((exchange.last_event()?, None)),
                }
            });
            return Ok(reply::events(events, end));
        }
        let (status, headers, was_due) = (reply.status(), passing_headers(&reply), self.is_due);
        let body = reply.body().await.map_err(|cause| self.url.failed(&cause))?;
        let body = self.pass(body).await;
        Ok(if was_due && !self.is_due { whole(status, headers, body) } else { unanswered(status, headers, body) })
    }

    fn is_stateless(&self) -> bool {
        self.request.as_ref().is_some_and(|request| request.is_stateless)
    }

    fn note_status(&self, reply: &Relayed) {
        let (status, is_stateless) = (reply.status(), self.is_stateless());
        if status.is_success() {
            self.lease.set_accepted(true);
            if !is_stateless && self.request.as_ref().is_some_and(|request| request.is("initialize") && self.is_due) {
                *self.url.session_id.lock() = reply.headers().get(SESSION_ID).cloned();
            }
        } else if status == StatusCode::UNAUTHORIZED && is_stateless {
            // The credential has expired, and its references go with it.
            self.lease.set_accepted(false);
        } else if status == StatusCode::NOT_FOUND
            // Some servers answer a GET that they do not offer with 404 too.
            && self.request.is_some()
            && self.url.session_id.lock().take().is_some()
        {
            self.lease.end();
        }
    }

    async fn next(&mut self, reply: &mut Relayed) -> Option<Vec<u8>> {
        Some(match reply.event().await.inspect_err(|cause| self.url.session.warn(cause)).ok()?? {
            Event::Retry(time) => format!("retry: {time}\n\n").into_bytes(),
            Event::Message { id, data } => {
                self.is_resumable |= id.is_some() && !self.is_stateless();
                reply::event(id.as_deref(), self.pass(data).await)
            }
        })
    }

    /// An error for a client that would otherwise wait for ever.
    fn last_event(&self) -> Option<Vec<u8>> {
        let request = self.request.as_ref().filter(|_| self.is_due && !self.is_resumable)?;
        let id = request.id.as_ref().filter(|_| !request.is("subscriptions/listen"))?;
        Some(reply::event(None, error_response(id, INTERNAL_ERROR, UNANSWERED).into_bytes()))
    }

    /// Takes a message from the server through the session.
    async fn pass(&mut self, line: Vec<u8>) -> Vec<u8> {
        let (url, is_small) = (self.url.clone(), line.len() <= INLINE_BYTES);
        let edit = move || match url.session.from_server(&line) {
            Cow::Owned(edited) => edited,
            Cow::Borrowed(_) => line,
        };
        let line = if is_small { edit() } else { tokio::task::spawn_blocking(edit).await.unwrap_or_default() };
        let Some(request) = &self.request else { return line };
        let is_answer = |message: &Fields<'_>| message.is_response() && message.id_key("id").is_some();
        self.is_due &= !Fields::of_line(&lossy_utf8(&line)).is_some_and(|(each, _)| each.iter().any(is_answer));
        request.restore(line)
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        // Otherwise the session would go on counting the call as in flight.
        if let Some(id) =
            self.request.as_ref().filter(|_| self.is_due && !self.is_resumable).and_then(Incoming::sent_id)
        {
            self.url.session.from_server(error_response(&id, INTERNAL_ERROR, UNANSWERED).as_bytes());
        }
    }
}
