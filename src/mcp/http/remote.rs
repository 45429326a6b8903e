//! The server as the client should see it: one whose session never expires.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::header::HeaderMap;
use reqwest::{Response, StatusCode};
use tokio::sync::mpsc::Sender;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use super::client::Client;
use super::events::Events;
use super::failure::Failure;
use super::mirror::Mirror;
use super::outgoing::{OpenId, Outgoing};
use super::reply::{ReplyReader, deliver, post, result_of};
use super::screen::Screen;
use super::session::{RemoteSession, set_version};
use super::unframed::Unframed;
use crate::mcp::connection::Frame;
use crate::mcp::message::{self, Fields};
use crate::mcp::pager::Pager;
use crate::mcp::protocol::code::{HEADER_MISMATCH, METHOD_NOT_FOUND};
use crate::mcp::protocol::header::SESSION_ID;

const LISTEN_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct Remote {
    client: Client,
    pub session: Mutex<RemoteSession>,
    pub screen: Arc<Screen>,
    output: Sender<Frame>,
    mirror: Mutex<Mirror>,
    /// Held while a session is replaced, so that many requests that find it expired open only one.
    renewing: tokio::sync::Mutex<()>,
    /// The task of the GET stream, which ends when the set is dropped.
    listener: Mutex<JoinSet<()>>,
}

impl Remote {
    pub fn new(client: Client, output: Sender<Frame>) -> Self {
        let (session, screen, mirror, renewing, listener) = Default::default();
        Self { client, session, screen, output, mirror, renewing, listener }
    }

    /// Sends a message and passes on the reply, or an error for each request that is left without one.
    pub async fn send(&self, message: &Arc<Outgoing>) -> Option<Events> {
        let mut on_result = |result: &str| {
            if message.is("initialize") {
                let mut session = self.session.lock();
                (session.version, session.initialize) = (version_in(result), Some(message.clone()));
            } else if message.lists_tools && message.version.is_some() {
                self.mirror.lock().learn(result);
                return self.screen.apply(result);
            }
            None
        };
        let mut reader = ReplyReader::new(&message.ids, Some(&self.output), &mut on_result);
        let outcome = async {
            let (response, resume) = self.open(message).await?;
            if message.is("notifications/initialized") && resume.is_some() {
                self.session.lock().initialized = Some(message.clone());
                self.listen().await;
            }
            match Unframed::of(&response).filter(|_| message.is_subscription()) {
                Some(messages) => reader.read_unframed(messages, response).await.map(|()| None),
                None => reader.read(&self.client, response, resume.as_ref()).await,
            }
        }
        .await;
        if let Err(failure) = &outcome {
            self.refuse(message, &reader.open, failure).await;
        }
        outcome.ok().flatten()
    }

    pub async fn refuse(&self, message: &Outgoing, ids: &[OpenId], failure: &Failure) {
        let error = failure.to_error(&self.client.endpoint);
        let response = |id: &str| format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#);
        if !ids.is_empty() {
            let all = ids.iter().map(|id| response(&id.spelling)).collect::<Vec<_>>().join(",");
            deliver(&self.output, if message.is_batch { format!("[{all}]") } else { all }.into_bytes()).await;
        } else if message.method.is_none() && !message.is_response && !message.is_batch {
            // The line was no message at all, which a stdio server would say too.
            deliver(&self.output, response("null").into_bytes()).await;
        }
    }

    /// The successful reply to `message`, and the headers that resume it if it can be resumed.
    async fn open(&self, message: &Outgoing) -> Result<(Response, Option<HeaderMap>), Failure> {
        if message.is("initialize") {
            // With a version in `_meta`, a server without sessions wants its headers even to refuse the method.
            let headers = message.version.as_deref().map(|version| self.stateless_headers(message, version));
            let response = post(&self.client, headers.unwrap_or_default(), message).await?;
            let mut session = self.session.lock();
            let id = response.headers().get(SESSION_ID).cloned();
            *session = RemoteSession { id, epoch: session.epoch + 1, ..RemoteSession::default() };
            return Ok((response, Some(session.headers())));
        }
        let session = self.session.lock().clone();
        if let Some(version) = session.stateless(message) {
            return Ok((self.post_stateless(message, version).await?, None));
        }
        match post(&self.client, session.headers(), message).await {
            // A response answers a request of the old session, and means nothing in a new one.
            Err(failure @ Failure::Status { status: StatusCode::NOT_FOUND, .. })
                if session.id.is_some() && !message.is_response && failure.code() != Some(METHOD_NOT_FOUND) =>
            {
                let headers = self.renew(session.epoch).await?;
                Ok((post(&self.client, headers.clone(), message).await?, Some(headers)))
            }
            reply => Ok((reply?, Some(session.headers()))),
        }
    }

    /// Replays the handshake, unless another request has since `epoch`. Returns the new session's headers.
    async fn renew(&self, epoch: u64) -> Result<HeaderMap, Failure> {
        let _guard = self.renewing.lock().await;
        let mut session = self.session.lock().clone();
        if let Some(initialize) = session.initialize.clone().filter(|_| session.epoch == epoch) {
            let response = post(&self.client, HeaderMap::new(), &initialize).await?;
            (session.id, session.epoch) = (response.headers().get(SESSION_ID).cloned(), epoch + 1);
            let result = result_of(&self.client, &initialize, response, Some(&session.headers())).await?;
            session.version = version_in(&result);
            if let Some(initialized) = &session.initialized {
                post(&self.client, session.headers(), initialized).await?;
            }
            *self.session.lock() = session.clone();
            self.listen().await;
        }
        Ok(session.headers())
    }

    async fn post_stateless(&self, message: &Outgoing, version: &str) -> Result<Response, Failure> {
        let sent = self.stateless_headers(message, version);
        let reply = post(&self.client, sent.clone(), message).await;
        // The client may have the tool from its cache, so that we never saw the schema.
        if message.is("tools/call") && reply.as_ref().is_err_and(|failure| failure.code() == Some(HEADER_MISMATCH)) {
            self.relist(message, version).await;
            let headers = self.stateless_headers(message, version);
            if headers != sent {
                return post(&self.client, headers, message).await;
            }
        }
        reply
    }

    fn stateless_headers(&self, message: &Outgoing, version: &str) -> HeaderMap {
        let mut headers = self.mirror.lock().headers(message);
        set_version(&mut headers, version);
        headers
    }

    /// Lists the tools in the name of the client that made `call`, as far as that succeeds.
    async fn relist(&self, call: &Outgoing, version: &str) -> Option<()> {
        let mut pager = Pager::with_meta(call.params()?.json("_meta").as_ref());
        while let Some(params) = pager.next_params() {
            let list = Outgoing::new(message::request(r#""schemacap""#, "tools/list", &params).into_bytes());
            let response = post(&self.client, self.stateless_headers(&list, version), &list).await.ok()?;
            let result = result_of(&self.client, &list, response, None).await.ok()?;
            self.mirror.lock().learn(&result);
            pager.take(&result).ok()?;
        }
        Some(())
    }

    /// Opens the GET stream in place of any earlier one. A server need not offer it.
    async fn listen(&self) {
        let (client, output, headers) = (self.client.clone(), self.output.clone(), self.session.lock().headers());
        let (tried, has_tried) = oneshot::channel::<()>();
        let mut listener = JoinSet::new();
        listener.spawn(async move {
            let (mut events, mut ignore) = (Events::new(None), |_: &str| None);
            let mut is_offered = events.connect(&client, &headers).await;
            drop(tried);
            let mut reader = ReplyReader::new(&[], Some(&output), &mut ignore);
            while is_offered {
                match events.next().await {
                    Ok(Some(message)) => drop(reader.pass(message).await),
                    // Only that event is lost, and the stream goes on.
                    Err(Failure::TooLarge | Failure::LegacyTransport) => {}
                    _ => is_offered = events.reconnect(&client, &headers, u32::MAX).await,
                }
            }
        });
        *self.listener.lock() = listener;
        // The next call may make the server ask something, which it drops if no stream is open yet.
        let _ = tokio::time::timeout(LISTEN_TIMEOUT, has_tried).await;
    }

    pub async fn close(&self) {
        self.listener.lock().abort_all();
        let session = self.session.lock().clone();
        if session.id.is_some() {
            // A courtesy: the server may refuse, and ends idle sessions anyway.
            let _ = self.client.delete(session.headers()).await;
        }
    }
}

fn version_in(result: &str) -> Option<String> {
    Fields::of_object(result)?.string("protocolVersion")
}
