//! What a request must be to reach a server, and whose it is.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{ALLOW, CONNECTION, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use futures_util::StreamExt;
use tokio::time::timeout;

use super::clients::{Key, Lease, Upstream};
use super::incoming::{Incoming, PROTOCOL_VERSION, SESSION_ID, header, mismatch, names_stateless_version};
use super::reply::{INVALID_REQUEST, Refusal};
use super::{Listener, hosts};

const BODY_TIMEOUT: Duration = Duration::from_secs(60);
const SESSION_VERSIONS: [&str; 5] = ["2024-10-07", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];

pub(super) fn router(listener: Arc<Listener>) -> Router {
    Router::new().route("/mcp", any(handle)).with_state(listener)
}

async fn handle(State(listener): State<Arc<Listener>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let headers = &head.headers;
    if let Some(name) = hosts::foreign_header(headers, &listener.options.allowed_hosts) {
        let message = format!("this {name} is not allowed; the proxy's --allow-host admits a name");
        return Refusal::new(StatusCode::FORBIDDEN, message).answer(None);
    }
    let mut response = match head.method {
        Method::POST => match read(&listener, headers, body).await {
            Ok(message) => {
                let id = message.id.clone();
                post(&listener, headers, message).await.unwrap_or_else(|refusal| refusal.answer(id.as_deref()))
            }
            Err(refusal) => refusal.answer(None),
        },
        Method::GET | Method::DELETE if headers.contains_key(SESSION_ID) && !names_stateless_version(headers) => {
            get_or_delete(&listener, head.method, headers).await.unwrap_or_else(|refusal| refusal.answer(None))
        }
        _ => {
            let refusal = Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "use POST, or GET or DELETE within a session");
            ([(ALLOW, "POST")], refusal.answer(None)).into_response()
        }
    };
    if listener.is_draining.load(Ordering::Relaxed) {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

async fn read(listener: &Listener, headers: &HeaderMap, body: Body) -> Result<Incoming, Refusal> {
    let kind = header(headers, CONTENT_TYPE.as_str()).and_then(|kind| kind.split(';').next());
    if !kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case("application/json")) {
        return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "the body must be application/json"));
    }
    let most = listener.options.max_body_bytes;
    let collect = async {
        let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, "the body broke off"))?;
            if bytes.len() + chunk.len() > most {
                return Err(Refusal::new(
                    StatusCode::PAYLOAD_TOO_LARGE,
                    format!("the body has more than {most} bytes"),
                ));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    };
    let late = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body took too long");
    Incoming::parse(timeout(BODY_TIMEOUT, collect).await.map_err(late)??, headers)
}

async fn post(listener: &Listener, headers: &HeaderMap, mut message: Incoming) -> Result<Response, Refusal> {
    let is_request = message.id.is_some();
    if is_request && listener.is_draining.load(Ordering::Relaxed) {
        return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the proxy is shutting down"));
    }
    let opens_session = is_request && !message.is_stateless && message.is("initialize");
    let mut lease = if opens_session {
        listener.clients.admit(Key::new_session()?)?
    } else if !message.is_stateless {
        session(listener, headers)?
    } else if message.method.is_none() {
        return Err(Refusal::bad_request(INVALID_REQUEST, "without a session, a client sends no responses"));
    } else if message.is("notifications/cancelled") && !is_request {
        // Its id could be another client's. Closing the stream is what cancels.
        return Ok(StatusCode::ACCEPTED.into_response());
    } else {
        stateless(listener, headers, &mut message)?
    };
    lease.call = (is_request && !message.is("subscriptions/listen")).then(|| listener.calls.subscribe());
    let session_id = match &lease.key {
        Key::Session(id) if opens_session => HeaderValue::from_str(id).ok(),
        _ => None,
    };
    let mut response = match &lease.upstream {
        Upstream::Command(command) => command.clone().post(lease, message).await,
        Upstream::Url(url) => url.clone().post(lease, headers, message).await,
    }?;
    if let Some(id) = session_id.filter(|_| response.status().is_success()) {
        response.headers_mut().insert(SESSION_ID, id);
    }
    Ok(response)
}

fn stateless(listener: &Listener, headers: &HeaderMap, message: &mut Incoming) -> Result<Lease, Refusal> {
    if message.id.is_none() {
        return listener.clients.admit(Key::credential(headers));
    }
    message.check_metadata(headers)?;
    let lease = listener.clients.admit(Key::credential(headers))?;
    if let Some(name) = lease.validator.lock().mismatch(headers, &message.text) {
        return Err(mismatch(&name));
    }
    message.rename(lease.next_alias());
    Ok(lease)
}

fn session(listener: &Listener, headers: &HeaderMap) -> Result<Lease, Refusal> {
    let bad = |message| Refusal::new(StatusCode::BAD_REQUEST, message);
    let id = header(headers, SESSION_ID).ok_or_else(|| bad("Mcp-Session-Id is missing; `initialize` gives one"))?;
    if headers.get(PROTOCOL_VERSION).is_some_and(|given| SESSION_VERSIONS.iter().all(|version| given != version)) {
        return Err(bad("MCP-Protocol-Version names no version that has sessions"));
    }
    listener.clients.find(&Key::Session(id.to_owned())).ok_or_else(Refusal::unknown_session)
}

async fn get_or_delete(listener: &Listener, method: Method, headers: &HeaderMap) -> Result<Response, Refusal> {
    let lease = session(listener, headers)?;
    match (&lease.upstream, method) {
        (Upstream::Command(command), Method::GET) => Ok(command.clone().get(lease)),
        (Upstream::Url(url), Method::GET) => url.clone().get(lease, headers).await,
        (Upstream::Command(_), _) => {
            lease.end();
            Ok(StatusCode::OK.into_response())
        }
        (Upstream::Url(url), _) => url.delete(&lease, headers).await,
    }
}
