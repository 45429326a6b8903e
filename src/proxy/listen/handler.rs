//! What a request must be to reach a server, and whose it is.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{ALLOW, AUTHORIZATION, CONNECTION, CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use tokio::sync::watch;
use tokio::time::timeout;

use super::caller::{Key, Lease};
use super::callers::{Callers, Upstream};
use super::hosts;
use super::incoming::{Incoming, header, mismatch, names_stateless_version};
use super::options::ListenOptions;
use super::reply::HttpError;
use crate::mcp::http::{BodyError, METADATA_PATH, read_body};
use crate::mcp::protocol::SESSION_VERSIONS;
use crate::mcp::protocol::code::INVALID_REQUEST;
use crate::mcp::protocol::header::{PROTOCOL_VERSION, SESSION_ID};

const BODY_TIMEOUT: Duration = Duration::from_secs(60);

/// What every request sees.
pub(super) struct Listener {
    pub options: ListenOptions,
    pub callers: Arc<Callers>,
    /// Each call in flight holds a receiver.
    pub calls: watch::Sender<()>,
    pub is_draining: AtomicBool,
}

pub(super) fn router(listener: Arc<Listener>) -> Router {
    let metadata_routes = [METADATA_PATH.to_owned(), format!("{METADATA_PATH}/{{*rest}}")];
    let router = metadata_routes.iter().fold(Router::new(), |router, path| router.route(path, get(metadata)));
    router.route("/mcp", any(handle)).with_state(listener)
}

fn check_host(listener: &Listener, headers: &HeaderMap) -> Result<(), HttpError> {
    let Some(name) = hosts::foreign_header(headers, &listener.options.allowed_hosts) else { return Ok(()) };
    Err(HttpError::new(
        StatusCode::FORBIDDEN,
        format!("this {name} is not allowed; the proxy's --allow-host admits a name"),
    ))
}

/// Passes on the server's OAuth metadata, which tells a client where to sign in.
async fn metadata(State(listener): State<Arc<Listener>>, request: Request) -> Response {
    let (head, _) = request.into_parts();
    if let Err(error) = check_host(&listener, &head.headers) {
        return error.answer(None);
    }
    let relay = listener.callers.relay().filter(|_| listener.options.token.is_none());
    let Some((relay, rest)) = relay.zip(head.uri.path().strip_prefix(METADATA_PATH)) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    match relay.metadata(rest).await {
        Some(Ok(reply)) if reply.status().is_success() => match reply.body().await {
            Ok(body) => ([(CONTENT_TYPE, "application/json")], body).into_response(),
            Err(_) => StatusCode::BAD_GATEWAY.into_response(),
        },
        Some(Ok(_)) | None => StatusCode::NOT_FOUND.into_response(),
        Some(Err(_)) => StatusCode::BAD_GATEWAY.into_response(),
    }
}

async fn handle(State(listener): State<Arc<Listener>>, request: Request) -> Response {
    let (mut head, body) = request.into_parts();
    if let Err(error) = check_host(&listener, &head.headers) {
        return error.answer(None);
    }
    if !listener.options.admits(&head.headers) {
        let error =
            HttpError::new(StatusCode::UNAUTHORIZED, "this proxy needs its token, as `Authorization: Bearer TOKEN`");
        return ([(WWW_AUTHENTICATE, "Bearer")], error.answer(None)).into_response();
    }
    if listener.options.token.is_some() {
        // The token is meant for the proxy, and tells no caller from another.
        head.headers.remove(AUTHORIZATION);
    }
    let headers = &head.headers;
    let mut response = match head.method {
        Method::POST => match read(&listener, headers, body).await {
            Ok(message) => {
                let id = message.id.clone();
                post(&listener, headers, message).await.unwrap_or_else(|error| error.answer(id.as_deref()))
            }
            Err(error) => error.answer(None),
        },
        Method::GET | Method::DELETE if headers.contains_key(SESSION_ID) && !names_stateless_version(headers) => {
            get_or_delete(&listener, head.method, headers).await.unwrap_or_else(|error| error.answer(None))
        }
        _ => {
            let error = HttpError::new(StatusCode::METHOD_NOT_ALLOWED, "use POST, or GET or DELETE within a session");
            ([(ALLOW, "POST")], error.answer(None)).into_response()
        }
    };
    if listener.is_draining.load(Ordering::Relaxed) {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

async fn read(listener: &Listener, headers: &HeaderMap, body: Body) -> Result<Incoming, HttpError> {
    let kind = header(headers, CONTENT_TYPE.as_str()).and_then(|kind| kind.split(';').next());
    if !kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case("application/json")) {
        return Err(HttpError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "the body must be application/json"));
    }
    let max_bytes = listener.options.max_body_bytes;
    match timeout(BODY_TIMEOUT, read_body(body, max_bytes)).await {
        Ok(Ok(bytes)) => Incoming::parse(bytes, headers),
        Ok(Err(BodyError::TooLarge)) => {
            Err(HttpError::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the body has more than {max_bytes} bytes")))
        }
        Ok(Err(BodyError::Broken(_))) => Err(HttpError::new(StatusCode::BAD_REQUEST, "the body broke off")),
        Err(_) => Err(HttpError::new(StatusCode::REQUEST_TIMEOUT, "the body took too long")),
    }
}

async fn post(listener: &Listener, headers: &HeaderMap, mut message: Incoming) -> Result<Response, HttpError> {
    let is_request = message.id.is_some();
    if is_request && listener.is_draining.load(Ordering::Relaxed) {
        return Err(HttpError::new(StatusCode::SERVICE_UNAVAILABLE, "the proxy is shutting down"));
    }
    let opens_session = is_request && !message.is_stateless && message.is("initialize");
    let (mut lease, upstream) = if opens_session {
        listener.callers.admit(Key::new_session()?)?
    } else if !message.is_stateless {
        session(listener, headers)?
    } else if message.method.is_none() {
        return Err(HttpError::bad_request(INVALID_REQUEST, "without a session, a client sends no responses"));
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
    let mut response = match upstream {
        Upstream::Command(command) => command.post(lease, message).await,
        Upstream::Url(url) => url.post(lease, headers, message).await,
    }?;
    if let Some(id) = session_id.filter(|_| response.status().is_success()) {
        response.headers_mut().insert(SESSION_ID, id);
    }
    Ok(response)
}

fn stateless(listener: &Listener, headers: &HeaderMap, message: &mut Incoming) -> Result<(Lease, Upstream), HttpError> {
    if message.id.is_none() {
        return listener.callers.admit(Key::credential(headers));
    }
    message.check_metadata(headers)?;
    let (lease, upstream) = listener.callers.admit(Key::credential(headers))?;
    if let Some(name) = lease.validator.lock().mismatch(headers, &message.text) {
        return Err(mismatch(&name));
    }
    message.rename(lease.next_alias());
    Ok((lease, upstream))
}

fn session(listener: &Listener, headers: &HeaderMap) -> Result<(Lease, Upstream), HttpError> {
    let bad = |message| HttpError::new(StatusCode::BAD_REQUEST, message);
    let id = header(headers, SESSION_ID).ok_or_else(|| bad("Mcp-Session-Id is missing; `initialize` gives one"))?;
    if headers.get(PROTOCOL_VERSION).is_some_and(|given| SESSION_VERSIONS.iter().all(|version| given != version)) {
        return Err(bad("MCP-Protocol-Version names no version that has sessions"));
    }
    listener.callers.find(&Key::Session(id.to_owned())).ok_or_else(HttpError::unknown_session)
}

async fn get_or_delete(listener: &Listener, method: Method, headers: &HeaderMap) -> Result<Response, HttpError> {
    let (lease, upstream) = session(listener, headers)?;
    match (upstream, method) {
        (Upstream::Command(command), Method::GET) => Ok(command.get(lease)),
        (Upstream::Url(url), Method::GET) => url.get(lease, headers).await,
        (Upstream::Command(_), _) => {
            lease.end();
            Ok(StatusCode::OK.into_response())
        }
        (Upstream::Url(url), _) => url.delete(&lease, headers).await,
    }
}
