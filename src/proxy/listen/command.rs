//! A client's own process, behind the pump.

use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::mpsc::{Receiver, Sender};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::caller::Lease;
use super::incoming::Incoming;
use super::reply::{self, HttpError, KEEP_ALIVE, UNANSWERED};
use super::routes::{Routes, StreamItem};
use crate::json::encoding::lossy_utf8;
use crate::mcp::connection::{Connection, Frame};
use crate::mcp::id::Id;
use crate::mcp::message::{Fields, error_response};
use crate::mcp::protocol::code::{
    HEADER_MISMATCH, INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, MISSING_CAPABILITY,
    UNSUPPORTED_VERSION,
};
use crate::proxy::pump::pump;
use crate::proxy::session::Session;
use crate::{InputError, Server};

/// How long a server gets to end of itself, once its client has.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Command {
    /// `None` once the client has ended.
    input: watch::Sender<Option<Sender<Frame>>>,
    routes: Mutex<Routes>,
    has_ended: watch::Sender<bool>,
}

impl Command {
    pub fn start(session: Session, server: &Server, is_stateless: bool) -> Result<Arc<Self>, InputError> {
        let (upstream, (Connection { sender, mut receiver }, theirs)) = (server.connect()?, Connection::pair(1));
        let this = Arc::new(Self {
            input: watch::Sender::new(Some(sender)),
            routes: Mutex::new(Routes::new(is_stateless)),
            has_ended: watch::Sender::new(false),
        });
        let (command, mut input) = (this.clone(), this.input.subscribe());
        tokio::spawn(async move {
            let stop = async {
                drop(input.wait_for(Option::is_none).await);
                sleep(EXIT_TIMEOUT).await;
                0
            };
            let route = async {
                // A line too long to hold has no known id. Ending the server is what gets its request an error.
                while let Some(Frame::Message(line)) = receiver.recv().await {
                    command.routes.lock().deliver(&line);
                }
                drop(receiver);
            };
            tokio::join!(pump(session, theirs, upstream, stop), route);
            command.input.send_replace(None);
            *command.routes.lock() = Routes::default();
            command.has_ended.send_replace(true);
        });
        Ok(this)
    }

    pub async fn ended(&self) {
        drop(self.has_ended.subscribe().wait_for(|has_ended| *has_ended).await);
    }

    pub async fn close(&self) {
        self.input.send_replace(None);
        self.ended().await;
    }

    async fn send(&self, line: Vec<u8>) -> Result<(), HttpError> {
        let ended = || HttpError::new(StatusCode::BAD_GATEWAY, "the server has ended");
        let input = self.input.borrow().clone().ok_or_else(ended)?;
        input.send(Frame::Message(line)).await.map_err(|_| ended())
    }

    pub async fn post(self: Arc<Self>, lease: Lease, mut message: Incoming) -> Result<Response, HttpError> {
        if message.id.is_none() {
            if message.is("notifications/cancelled") {
                // No answer will come to end its stream.
                let id = Fields::of_object(&message.text).and_then(|all| all.fields("params")?.id("requestId"));
                id.and_then(|id| self.routes.lock().remove(&id));
            }
            return self.send(message.take_line()).await.map(|()| StatusCode::ACCEPTED.into_response());
        }
        let opened = self.routes.lock().open(&message.text, message.wants_logs);
        let (key, stream) = opened.ok_or_else(|| HttpError::bad_request(INVALID_REQUEST, "this id is in use"))?;
        let (line, end) = (message.take_line(), lease.stream_end(Some(&message)));
        let mut call = OpenRequest { command: self.clone(), lease, request: message, key, stream };
        self.send(line).await?;

        // The status depends on the answer, so the reply waits for the first message, but not for ever.
        let first = match timeout(KEEP_ALIVE, call.next()).await {
            Ok(StreamItem::Answer(line)) => return call.respond(line),
            Ok(StreamItem::Message(line)) => Some(reply::event(None, line)),
            Err(_) => None,
        };
        let rest = stream::unfold(Some(call), |call| async {
            let mut call = call?;
            Some(match call.next().await {
                StreamItem::Message(line) => (reply::event(None, line), Some(call)),
                StreamItem::Answer(line) => (reply::event(None, line), None),
            })
        });
        Ok(reply::events(stream::iter(first).chain(rest), end))
    }

    pub fn get(&self, lease: Lease) -> Response {
        let end = lease.stream_end(None);
        let events = stream::unfold((self.routes.lock().open_standing(), lease), |(mut stream, lease)| async {
            let (StreamItem::Message(line) | StreamItem::Answer(line)) = stream.recv().await?;
            Some((reply::event(None, line), (stream, lease)))
        });
        reply::events(events, end)
    }
}

/// A request in flight. It is dropped when its client disconnects.
struct OpenRequest {
    command: Arc<Command>,
    lease: Lease,
    request: Incoming,
    key: Id,
    stream: Receiver<StreamItem>,
}

impl OpenRequest {
    async fn next(&mut self) -> StreamItem {
        match self.stream.recv().await {
            Some(StreamItem::Message(line)) => StreamItem::Message(self.request.restore(line)),
            Some(StreamItem::Answer(line)) => {
                self.learn(&line);
                StreamItem::Answer(self.request.restore(line))
            }
            None => {
                let error = || error_response(self.request.id.as_deref().unwrap_or("null"), INTERNAL_ERROR, UNANSWERED);
                StreamItem::Answer(self.request.farewell().unwrap_or_else(error).into_bytes())
            }
        }
    }

    fn learn(&self, answer: &[u8]) {
        let text = lossy_utf8(answer);
        let result = Fields::of_object(&text).and_then(|answer| answer.raw("result"));
        // A failed handshake leaves nothing worth a process.
        if result.is_some() || !(self.request.is("initialize") || self.request.is("server/discover")) {
            self.lease.set_accepted(true);
        }
        if let Some(result) = result.filter(|_| self.request.is_stateless && self.request.is("tools/list")) {
            self.lease.validator.lock().learn(result);
        }
    }

    fn respond(&self, answer: Vec<u8>) -> Result<Response, HttpError> {
        let code = || Fields::of_object(&lossy_utf8(&answer))?.fields("error")?.raw("code")?.parse().ok();
        let status = match self.request.is_stateless.then(code).flatten() {
            Some(HEADER_MISMATCH | MISSING_CAPABILITY | UNSUPPORTED_VERSION) => StatusCode::BAD_REQUEST,
            // Every stateless server has this method. A 400 with an older code sends a client to `initialize`.
            Some(code) if self.request.is("server/discover") && code != INVALID_PARAMS => {
                return Err(HttpError::bad_request(
                    INVALID_REQUEST,
                    "the server refused `server/discover`; use `initialize`",
                ));
            }
            Some(METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
            _ => StatusCode::OK,
        };
        Ok(reply::json(status, answer))
    }
}

impl Drop for OpenRequest {
    fn drop(&mut self) {
        self.stream.close();
        let is_unanswered = self.command.routes.lock().abandon(&self.key);
        // Within a session, a lost connection is no cancellation.
        if let Some(id) = self.request.sent_id().filter(|_| is_unanswered && self.request.is_stateless)
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let line =
                format!(r#"{{"jsonrpc":"2.0","method":"notifications/cancelled","params":{{"requestId":{id}}}}}"#);
            let (line, input) = ((line + "\n").into_bytes(), self.command.input.borrow().clone());
            runtime.spawn(async move { input?.send(Frame::Message(line)).await.ok() });
        }
    }
}
