//! A client's requests, passed on to a URL one for one. The server keeps its say on statuses and streams.

use std::sync::Arc;
use std::time::Duration;

use axum::http::header::{ACCEPT, ALLOW, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response, sse};
use futures_util::stream;
use parking_lot::Mutex;

use super::caller::Lease;
use super::incoming::Incoming;
use super::reply::{self, HttpError, UNANSWERED};
use crate::json::encoding::lossy_utf8;
use crate::mcp::http::{Event, Failure, Relay, Relayed};
use crate::mcp::message::{Fields, error_response};
use crate::mcp::protocol::code::INTERNAL_ERROR;
use crate::mcp::protocol::header::{self, CREDENTIALS, PROTOCOL_VERSION, SESSION_ID};
use crate::proxy::drive;
use crate::proxy::session::Session;
use crate::proxy::transit::{Delivery, OwnRequest, Step, Transit};

/// The most of a refusal that is no answer, such as a gateway's page, since nothing else bounds it.
const MAX_REFUSAL_BYTES: usize = 16 << 10;

pub(super) struct Url {
    session: Arc<Session>,
    relay: Relay,
    /// The server's own id for the session, which the client never sees.
    session_id: Mutex<Option<HeaderValue>>,
    /// The credential and the version of the last request that the server accepted in the session.
    /// `None` once it has answered one with 401.
    accepted: Mutex<Option<HeaderMap>>,
}

fn picked(headers: &HeaderMap, is_wanted: impl Fn(&HeaderName) -> bool) -> HeaderMap {
    headers.iter().filter(|(name, _)| is_wanted(name)).map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn is_denial(status: StatusCode) -> bool {
    matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
}

fn is_credential(name: &HeaderName) -> bool {
    CREDENTIALS.contains(&name.as_str())
}

impl Url {
    pub fn new(session: Session, relay: Relay) -> Self {
        Self { session: Arc::new(session), relay, session_id: Mutex::default(), accepted: Mutex::default() }
    }

    pub async fn post(
        self: Arc<Self>,
        lease: Lease,
        headers: &HeaderMap,
        mut message: Incoming,
    ) -> Result<Response, HttpError> {
        let (routed, has_list) = self.transit(Transit::from_client(message.take_line(), None), headers).await;
        if has_list {
            // A list is the server's word that it takes these credentials.
            lease.set_accepted(true);
        }
        if let Some(answer) = routed.to_client {
            if !message.is_stateless
                && let Some(refusal) = self.check_credential(headers).await?
            {
                return self.refusal(refusal).await;
            }
            return Ok(reply::json(StatusCode::OK, message.restore(answer)));
        }
        let Some(body) = routed.to_server else { return Ok(StatusCode::ACCEPTED.into_response()) };
        let is_due = message.id.is_some();
        let forwarding = Forwarding {
            url: self,
            lease,
            headers: headers.clone(),
            request: Some(message),
            is_due,
            is_resumable: false,
        };
        forwarding.run(Method::POST, body).await
    }

    /// Takes a line through the session. The flag says whether the server gave its list for that.
    async fn transit(&self, mut transit: Transit, headers: &HeaderMap) -> (Delivery, bool) {
        let step = match transit.advance(&self.session, None) {
            Step::Ask(_) => drive::list(&self.session, &mut transit, |request| self.ask(request, headers)).await,
            step => step,
        };
        let has_list = transit.has_list();
        (drive::finish(&self.session, transit, step).await, has_list)
    }

    /// Asks for a page of tools with the client's credentials. `None` if the server does not give it.
    async fn ask(&self, OwnRequest { id, line }: OwnRequest, headers: &HeaderMap) -> Option<String> {
        let is_of_call = |name: &str| {
            [header::NAME, header::LAST_EVENT_ID].contains(&name) || name.starts_with(header::PARAM_PREFIX)
        };
        let mut headers = as_post(picked(headers, |name| !is_of_call(name.as_str())));
        if let Some(method) = headers.get_mut(header::METHOD) {
            *method = HeaderValue::from_static("tools/list");
        }
        let mut reply =
            self.send(Method::POST, &headers, line).await.ok().filter(|reply| reply.status().is_success())?;
        let answer_in =
            |line: &[u8]| OwnRequest::reply_in(line).filter(|(given, _)| *given == id).map(|(_, text)| text);
        if !reply.is_stream() {
            return answer_in(&reply.body().await.ok()?);
        }
        loop {
            if let Event::Message { data, .. } = reply.event().await.ok()??
                && let answer @ Some(_) = answer_in(&data)
            {
                return answer;
            }
        }
    }

    pub async fn get(self: Arc<Self>, lease: Lease, headers: &HeaderMap) -> Result<Response, HttpError> {
        let forwarding = Forwarding {
            url: self,
            lease,
            headers: headers.clone(),
            request: None,
            is_due: false,
            is_resumable: false,
        };
        forwarding.run(Method::GET, Vec::new()).await
    }

    /// Only a client that the server denies cannot end its session.
    pub async fn delete(&self, lease: &Lease, headers: &HeaderMap) -> Result<Response, HttpError> {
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
            let headers = self.accepted.lock().clone().unwrap_or_default();
            // A courtesy: the server may refuse, and ends idle sessions anyway.
            let _ = self.send(Method::DELETE, &headers, Vec::new()).await;
        }
    }

    /// A session's id alone must not open its references, so the server judges a new credential by a ping.
    /// The answer is its refusal.
    async fn check_credential(&self, headers: &HeaderMap) -> Result<Option<Relayed>, HttpError> {
        if self
            .accepted
            .lock()
            .as_ref()
            .is_some_and(|accepted| picked(accepted, is_credential) == picked(headers, is_credential))
        {
            return Ok(None);
        }
        let headers = as_post(picked(headers, |name| is_credential(name) || name == PROTOCOL_VERSION));
        let ping = br#"{"jsonrpc":"2.0","id":"schemacap","method":"ping"}"#;
        Ok(Some(self.send(Method::POST, &headers, ping.to_vec()).await?).filter(|reply| !reply.status().is_success()))
    }

    async fn send(&self, method: Method, headers: &HeaderMap, body: Vec<u8>) -> Result<Relayed, HttpError> {
        let mut headers = picked(headers, |name| {
            [ACCEPT, CONTENT_TYPE].contains(name)
                || is_credential(name)
                || [header::LAST_EVENT_ID, "traceparent", "tracestate"].contains(&name.as_str())
                || (name.as_str().starts_with("mcp-") && name != SESSION_ID)
        });
        if let Some(id) = self.session_id.lock().clone() {
            headers.insert(SESSION_ID, id);
        }
        let identity = picked(&headers, |name| is_credential(name) || name == PROTOCOL_VERSION);
        let reply = self.relay.send(method, headers, body).await.map_err(|cause| self.failed(&cause))?;
        if reply.status().is_success() {
            *self.accepted.lock() = Some(identity);
        } else if reply.status() == StatusCode::UNAUTHORIZED {
            self.accepted
                .lock()
                .take_if(|accepted| picked(accepted, is_credential) == picked(&identity, is_credential));
        }
        Ok(reply)
    }

    /// The cause names the server, which is no business of the client's.
    fn failed(&self, failure: &Failure) -> HttpError {
        self.session.warn(&self.relay.describe(failure));
        HttpError::new(StatusCode::BAD_GATEWAY, "the request to the server failed")
    }

    async fn refusal(&self, reply: Relayed) -> Result<Response, HttpError> {
        let (status, headers) = (reply.status(), passing_headers(&reply));
        let body = reply.body().await.map_err(|cause| self.failed(&cause))?;
        Ok(unanswered(status, headers, body))
    }
}

fn as_post(mut headers: HeaderMap) -> HeaderMap {
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    headers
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
    (headers, HttpError::new(status, format!("the server answered HTTP {status}")).answer(None)).into_response()
}

/// One request and its reply. Dropping it closes the request to the server, which learns what a direct client would tell it.
struct Forwarding {
    url: Arc<Url>,
    lease: Lease,
    headers: HeaderMap,
    /// `None` for a GET.
    request: Option<Incoming>,
    /// The session waits for an answer.
    is_due: bool,
    /// The client has an event's id, with which it may fetch the answer by a GET.
    is_resumable: bool,
}

impl Forwarding {
    async fn run(mut self, method: Method, body: Vec<u8>) -> Result<Response, HttpError> {
        let reply = self.url.send(method, &self.headers, body).await?;
        self.note_status(&reply);
        if reply.is_stream() {
            let end = self.lease.stream_end(self.request.as_ref());
            let events = stream::unfold(Some((self, reply)), |state| async {
                let (mut forwarding, mut reply) = state?;
                match forwarding.next(&mut reply).await {
                    Some(event) => Some((event, Some((forwarding, reply)))),
                    None => Some((forwarding.last_event()?, None)),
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

    async fn next(&mut self, reply: &mut Relayed) -> Option<sse::Event> {
        Some(match reply.event().await.map_err(|failure| self.url.failed(&failure)).ok()?? {
            Event::Retry(time) => sse::Event::default().retry(Duration::from_millis(time.into())),
            Event::Message { id, data } => {
                self.is_resumable |= id.is_some() && !self.is_stateless();
                reply::event(id.as_deref(), self.pass(data).await)
            }
        })
    }

    /// An error for a client that would otherwise wait for ever.
    fn last_event(&self) -> Option<sse::Event> {
        let request = self.request.as_ref().filter(|_| self.is_due && !self.is_resumable)?;
        let id = request.id.as_ref().filter(|_| !request.is("subscriptions/listen"))?;
        Some(reply::event(None, error_response(id, INTERNAL_ERROR, UNANSWERED).into_bytes()))
    }

    /// Takes a message from the server through the session.
    async fn pass(&mut self, line: Vec<u8>) -> Vec<u8> {
        let line = self.url.transit(Transit::from_server(line), &self.headers).await.0.to_client.unwrap_or_default();
        let Some(request) = &self.request else { return line };
        let is_answer = |message: &Fields<'_>| message.is_response() && message.id("id").is_some();
        self.is_due &= !Fields::of_line(&lossy_utf8(&line)).is_some_and(|(each, _)| each.iter().any(is_answer));
        request.restore(line)
    }
}

impl Drop for Forwarding {
    fn drop(&mut self) {
        // Otherwise the session would go on counting the call as in flight.
        if let Some(id) =
            self.request.as_ref().filter(|_| self.is_due && !self.is_resumable).and_then(Incoming::sent_id)
        {
            self.url.session.from_server(error_response(&id, INTERNAL_ERROR, UNANSWERED).as_bytes());
        }
    }
}
