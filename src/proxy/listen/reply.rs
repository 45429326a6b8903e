//! The HTTP replies that the listener makes.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderValue, StatusCode};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, stream};
use http_body_util::BodyExt;

use crate::json::encoding::lossy_utf8;
use crate::mcp::message::{error_response, one_line};
use crate::mcp::protocol::code::{INTERNAL_ERROR, INVALID_REQUEST};

/// Keeps gateways from closing a quiet stream, and finds out a client that has vanished.
pub(super) const KEEP_ALIVE: Duration = Duration::from_secs(15);
pub(super) const UNANSWERED: &str = "the server's reply ended with no answer";

/// A request that the listener answers itself, with an error.
pub(super) struct HttpError {
    status: StatusCode,
    code: i64,
    message: String,
}

impl HttpError {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        let code = if status.is_server_error() { INTERNAL_ERROR } else { INVALID_REQUEST };
        Self { status, code, message: message.into() }
    }

    pub fn bad_request(code: i64, message: impl Into<String>) -> Self {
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

pub(super) fn event(id: Option<&str>, message: Vec<u8>) -> Event {
    // axum panics on these in an id.
    let event = id.filter(|id| !id.contains(['\n', '\r', '\0'])).into_iter().fold(Event::default(), Event::id);
    event.event("message").data(lossy_utf8(&one_line(message)))
}

/// A stream of `events`, which `end` may cut short with a last one.
pub(super) fn events(
    events: impl Stream<Item = Event> + Send + 'static,
    end: impl Future<Output = Option<Event>> + Send + 'static,
) -> Response {
    let events = stream::unfold(Some((Box::pin(events), Box::pin(end))), |state| async {
        let (mut events, mut end) = state?;
        let event = tokio::select! {
            biased;
            last = &mut end => return Some((last?, None)),
            next = events.next() => next?,
        };
        Some((event, Some((events, end))))
    });
    let stream = Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::new().interval(KEEP_ALIVE));
    let response = ([("x-accel-buffering", "no")], stream).into_response();
    response.map(|body| Body::new(body.map_frame(|frame| frame.map_data(with_data_field))))
}

/// axum writes no field for empty data, but without one a client does not note the id of the event that opens a stream.
fn with_data_field(event: Bytes) -> Bytes {
    match event.strip_suffix(b"event: message\n\n") {
        Some(start) if start.is_empty() || start.ends_with(b"\n") => {
            [start, b"event: message\ndata: \n\n"].concat().into()
        }
        _ => event,
    }
}
