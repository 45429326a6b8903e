//! The server as the client should see it: one whose session never expires.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use ureq::Body;
use ureq::http::{HeaderMap, Response, StatusCode};

use super::events::{Events, is_stream};
use super::exchange::{Exchange, post, result_of};
use super::failure::Failure;
use super::link::Link;
use super::message::{Fields, Id, Message};
use super::mirror::Mirror;
use super::output::Output;
use super::session::{SESSION_ID, Session, set_version};
use super::{Endpoint, lock};
use crate::json::Json;

const METHOD_NOT_FOUND: i64 = -32601;
const HEADER_MISMATCH: i64 = -32020;
const MAX_PAGES: usize = 100;
const LISTEN_TIMEOUT: Duration = Duration::from_secs(1);
const DELETE_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Remote {
    pub endpoint: Endpoint,
    pub session: Mutex<Session>,
    output: Output,
    mirror: Mutex<Mirror>,
    /// Held while a session is replaced, so that many requests that find it expired open only one.
    renewing: Mutex<()>,
    /// The link of the GET stream; `None` once we have closed.
    listener: Mutex<Option<Arc<Link>>>,
}

impl Remote {
    pub fn new(endpoint: Endpoint, output: Output) -> Arc<Self> {
        let listener = Mutex::new(Some(Arc::new(Link::new(&endpoint, None))));
        let (session, mirror, renewing) = Default::default();
        Arc::new(Self { endpoint, session, output, mirror, renewing, listener })
    }

    /// Sends a message and passes on the reply, or an error for each request that is left without one.
    pub fn send(self: &Arc<Self>, link: &Link, message: &Arc<Message>) -> Option<Events> {
        let mut on_result = |result: &str| {
            if message.is("initialize") {
                let mut session = lock(&self.session);
                (session.version, session.initialize) = (version_in(result), Some(message.clone()));
            } else if message.lists_tools && message.version.is_some() {
                lock(&self.mirror).learn(result);
            }
        };
        let mut exchange = Exchange::new(message, Some(&self.output), &mut on_result);
        let outcome = self.open(link, message).and_then(|(response, resume)| {
            if message.is("notifications/initialized") && resume.is_some() {
                lock(&self.session).initialized = Some(message.clone());
                self.listen();
            }
            exchange.read(link, response, resume.as_ref())
        });
        // A cancelled request gets no response.
        if let Some(failure) = outcome.as_ref().err().filter(|_| !link.is_cut()) {
            self.refuse(message, &exchange.open, failure);
        }
        outcome.ok().flatten()
    }

    pub fn refuse(&self, message: &Message, ids: &[Id], failure: &Failure) {
        let error = failure.to_error(&self.endpoint);
        let response = |id: &str| format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#);
        if !ids.is_empty() {
            let all = ids.iter().map(|id| response(&id.spelling)).collect::<Vec<_>>().join(",");
            self.output.write(if message.is_batch { format!("[{all}]") } else { all }.into_bytes());
        } else if message.method.is_none() && !message.is_response && !message.is_batch {
            // The line was no message at all, which a stdio server would say too.
            self.output.write(response("null").into_bytes());
        }
    }

    /// The successful reply to `message`, and the headers that resume it if it can be resumed.
    fn open(self: &Arc<Self>, link: &Link, message: &Message) -> Result<(Response<Body>, Option<HeaderMap>), Failure> {
        if message.is("initialize") {
            let response = post(link, HeaderMap::new(), message)?;
            let mut session = lock(&self.session);
            let id = response.headers().get(SESSION_ID).cloned();
            *session = Session { id, epoch: session.epoch + 1, ..Session::default() };
            return Ok((response, Some(session.headers())));
        }
        let session = lock(&self.session).clone();
        if let Some(version) = session.stateless(message) {
            return Ok((self.post_stateless(link, message, version)?, None));
        }
        match post(link, session.headers(), message) {
            // A response answers a request of the old session, and means nothing in a new one.
            Err(failure @ Failure::Status(StatusCode::NOT_FOUND, _))
                if session.id.is_some() && !message.is_response && failure.code() != Some(METHOD_NOT_FOUND) =>
            {
                let headers = self.renew(link, session.epoch)?;
                Ok((post(link, headers.clone(), message)?, Some(headers)))
            }
            reply => Ok((reply?, Some(session.headers()))),
        }
    }

    /// Replays the handshake, unless another thread has since `epoch`. Returns the new session's headers.
    fn renew(self: &Arc<Self>, link: &Link, epoch: u64) -> Result<HeaderMap, Failure> {
        let _alone = lock(&self.renewing);
        let mut session = lock(&self.session).clone();
        if let Some(initialize) = session.initialize.clone().filter(|_| session.epoch == epoch) {
            let response = post(link, HeaderMap::new(), &initialize)?;
            (session.id, session.epoch) = (response.headers().get(SESSION_ID).cloned(), epoch + 1);
            session.version = version_in(&result_of(link, &initialize, response, Some(&session.headers()))?);
            if let Some(initialized) = &session.initialized {
                post(link, session.headers(), initialized)?;
            }
            *lock(&self.session) = session.clone();
            self.listen();
        }
        Ok(session.headers())
    }

    fn post_stateless(&self, link: &Link, message: &Message, version: &str) -> Result<Response<Body>, Failure> {
        let sent = self.stateless_headers(message, version);
        let reply = post(link, sent.clone(), message);
        // The client may have the tool from its cache, so that we never saw the schema.
        if message.is("tools/call") && reply.as_ref().is_err_and(|failure| failure.code() == Some(HEADER_MISMATCH)) {
            self.relist(link, message, version);
            let headers = self.stateless_headers(message, version);
            if headers != sent {
                return post(link, headers, message);
            }
        }
        reply
    }

    fn stateless_headers(&self, message: &Message, version: &str) -> HeaderMap {
        let mut headers = lock(&self.mirror).headers(message);
        set_version(&mut headers, version);
        headers
    }

    /// Lists the tools in the name of the client that made `call`, as far as that succeeds.
    fn relist(&self, link: &Link, call: &Message, version: &str) -> Option<()> {
        let meta = Json::parse(call.params().raw("_meta")?).ok()?;
        let meta = meta.retain(|key, _| key.starts_with("io.modelcontextprotocol/")).compact();
        let mut cursor = String::new();
        for _ in 0..MAX_PAGES {
            let params = format!(r#"{{{cursor}"_meta":{meta}}}"#);
            let list = format!(r#"{{"jsonrpc":"2.0","id":"schemacap","method":"tools/list","params":{params}}}"#);
            let list = Message::new(list.into_bytes());
            let response = post(link, self.stateless_headers(&list, version), &list).ok()?;
            let result = result_of(link, &list, response, None).ok()?;
            lock(&self.mirror).learn(&result);
            let next = Fields::each(&result).first()?.raw("nextCursor").filter(|next| *next != "null")?;
            cursor = format!(r#""cursor":{next},"#);
        }
        Some(())
    }

    /// Opens the GET stream in place of any earlier one. A server need not offer it.
    fn listen(self: &Arc<Self>) {
        let link = Arc::new(Link::new(&self.endpoint, None));
        match lock(&self.listener).as_mut() {
            Some(listener) => std::mem::replace(listener, link.clone()).cut(),
            None => return,
        }
        let (remote, headers) = (self.clone(), lock(&self.session).headers());
        let (opened, has_opened) = std::sync::mpsc::channel::<()>();
        let _ = thread::Builder::new().spawn(move || {
            let response = link.get(headers.clone());
            drop(opened);
            let Some(mut events) = response.ok().filter(is_stream).map(Events::new) else { return };
            let mut ignore = |_: &str| {};
            let mut exchange = Exchange::new(&Message::default(), Some(&remote.output), &mut ignore);
            loop {
                match events.next() {
                    Ok(Some(message)) => drop(exchange.pass(message)),
                    // The decoder skips the rest of that event.
                    Err(Failure::TooLarge) => {}
                    _ if events.reconnect(&link, headers.clone()) => {}
                    _ => return,
                }
            }
        });
        // The next call may make the server ask something, which it drops if no stream is open yet.
        let _ = has_opened.recv_timeout(LISTEN_TIMEOUT);
    }

    pub fn close(&self) {
        if let Some(listener) = lock(&self.listener).take() {
            listener.cut();
        }
        let session = lock(&self.session).clone();
        if session.id.is_some() {
            // A courtesy: the server may refuse, and ends idle sessions anyway.
            let _ = Link::new(&self.endpoint, Some(DELETE_TIMEOUT)).delete(&session.headers());
        }
        self.output.close();
    }
}

fn version_in(result: &str) -> Option<String> {
    Fields::each(result).first()?.string("protocolVersion")
}
