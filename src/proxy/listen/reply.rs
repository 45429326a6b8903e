//! The HTTP replies that the listener makes.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, stream};
use tokio::time::timeout;

use crate::mcp::message::error_response;

pub(super) const PARSE_ERROR: i32 = -32700;
pub(super) const INVALID_REQUEST: i32 = -32600;
pub(super) const METHOD_NOT_FOUND: i32 = -32601;
pub(super) const INVALID_PARAMS: i32 = -32602;
pub(super) const INTERNAL_ERROR: i32 = -32603;
pub(super) const HEADER_MISMATCH: i32 = -32020;
pub(super) const MISSING_CAPABILITY: i32 = -32021;
pub(super) const UNSUPPORTED_VERSION: i32 = -32022;

/// Keeps gateways from closing a quiet stream, and finds out a client that has vanished.
pub(super) const KEEP_ALIVE: Duration = Duration::from_secs(15);
pub(super) const UNANSWERED: &str = "the server's reply ended with no answer";

/// A request that the listener answers itself, with an error.
pub(super) struct Refusal {
    status: StatusCode,
    code: i32,
    message: String,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        let code = if status.is_server_error() { INTERNAL_ERROR } else { INVALID_REQUEST };
        Self { status, code, message: message.into() }
    }

    pub fn bad_request(code: i32, message: impl Into<String>) -> Self {
        Self { status: StatusCode::BAD_REQUEST, code, message: message.into() }
    }

    pub fn unknown_session() -> Self {
        Self::new(StatusCode::NOT_FOUND, "the session is unknown or has ended")
    }

    pub fn answer(self, id: Option<&str>) -> Response {
        json(self.status, error_response(id.unwrap_or("null"), self.code, &self.message).into_bytes())
    }
}

pub(super) fn json(status: StatusCode, body: Vec<u8>) -> Response {
    (status, [(CONTENT_TYPE, HeaderValue::from_static("application/json"))], body).into_response()
}

/// In valid JSON a line break can only stand between tokens, where a space means the same.
pub(super) fn one_line(mut json: Vec<u8>) -> Vec<u8> {
    json.truncate(json.trim_ascii_end().len());
    if memchr::memchr2(b'\n', b'\r', &json).is_some() {
        json.iter_mut().filter(|byte| matches!(byte, b'\n' | b'\r')).for_each(|byte| *byte = b' ');
    }
    json
}

pub(super) fn event(id: Option<&str>, message: Vec<u8>) -> Vec<u8> {
    let id = id.map(|id| format!("id: {id}\n")).unwrap_or_default();
    [id.as_bytes(), b"event: message\ndata: ", &one_line(message), b"\n\n"].concat()
}

/// A stream of `events`, which `end` may cut short with a last one.
pub(super) fn events(
    events: impl Stream<Item = Vec<u8>> + Send + 'static,
    end: impl Future<Output = Option<Vec<u8>>> + Send + 'static,
) -> Response {
    let chunks = stream::unfold(Some((Box::pin(events), Box::pin(end))), |state| async {
        let (mut events, mut end) = state?;
        let chunk = tokio::select! {
            biased;
            last = &mut end => return Some((last?, None)),
            next = timeout(KEEP_ALIVE, events.next()) => next.unwrap_or_else(|_| Some(b":\n\n".to_vec()))?,
        };
        Some((chunk, Some((events, end))))
    });
    let headers = [(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-cache")];
    (headers, [("x-accel-buffering", "no")], Body::from_stream(chunks.map(Ok::<_, Infallible>))).into_response()
}
