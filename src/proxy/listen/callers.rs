//! Who is being served: sessions and stateless credentials, from their first request to their end.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::Event;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::sync::watch;
use tokio::time::timeout;

use super::command::Command;
use super::incoming::Incoming;
use super::options::ListenOptions;
use super::reply::{self, HttpError};
use super::url::Url;
use crate::mcp::http::{Relay, Validator};
use crate::mcp::protocol::header::CREDENTIALS;
use crate::proxy::access::Access;
use crate::proxy::session::Session;
use crate::{InputError, Server};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Session(String),
    /// The digest of all credentials. Callers that send none cannot be told apart, and count as one.
    Credential(Option<[u8; 32]>),
}

impl Key {
    pub fn credential(headers: &HeaderMap) -> Self {
        let values =
            CREDENTIALS.map(|name| headers.get_all(name).iter().map(|value| value.as_bytes()).collect::<Vec<_>>());
        // No header's value holds a line break.
        let digest = || Sha256::digest(values.each_ref().map(|values| values.join(&b'\r')).join(&b'\n')).into();
        Self::Credential(values.iter().any(|values| !values.is_empty()).then(digest))
    }

    pub fn new_session() -> Result<Self, HttpError> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)
            .map_err(|_| HttpError::new(StatusCode::INTERNAL_SERVER_ERROR, "there is no source of random numbers"))?;
        Ok(Self::Session(format!("{:032x}", u128::from_ne_bytes(bytes))))
    }
}

pub(super) enum Upstream {
    Command(Arc<Command>),
    Url(Arc<Url>),
}

pub(super) struct Caller {
    pub key: Key,
    pub upstream: Upstream,
    pub validator: Mutex<Validator>,
    last_alias: AtomicU64,
    /// How many requests and streams are open.
    leases: watch::Sender<usize>,
    /// Until the server accepts a request, a client lasts only as long as its requests, so strangers fill no table.
    is_accepted: AtomicBool,
    has_ended: watch::Sender<bool>,
}

pub(super) struct Callers {
    template: Session,
    server: Server,
    relay: Option<Relay>,
    max_callers: usize,
    idle_timeout: Duration,
    table: Mutex<HashMap<Key, Arc<Caller>>>,
    /// Each client's task holds a receiver until its server has ended.
    tasks: watch::Sender<()>,
}

impl Callers {
    pub fn new(template: Session, server: &Server, options: &ListenOptions) -> Result<Self, InputError> {
        Ok(Self {
            template,
            server: server.clone(),
            relay: server.relay()?,
            max_callers: options.max_sessions,
            idle_timeout: options.idle_timeout,
            table: Mutex::default(),
            tasks: watch::Sender::default(),
        })
    }

    /// The way to a server at a URL.
    pub fn relay(&self) -> Option<&Relay> {
        self.relay.as_ref()
    }

    pub fn find(self: &Arc<Self>, key: &Key) -> Option<Lease> {
        let client = self.table.lock().get(key).cloned()?;
        Some(self.lease(client))
    }

    /// Finds the client, or adds it.
    pub fn admit(self: &Arc<Self>, key: Key) -> Result<Lease, HttpError> {
        let mut table = self.table.lock();
        if let Some(client) = table.get(&key) {
            return Ok(self.lease(client.clone()));
        }
        if table.len() >= self.max_callers {
            let message = format!("the proxy is at its limit of {} sessions", self.max_callers);
            return Err(HttpError::new(StatusCode::SERVICE_UNAVAILABLE, message));
        }
        let session = self.template.for_caller(Access::of_session(), matches!(key, Key::Credential(None)));
        let is_stateless = matches!(key, Key::Credential(_));
        // A stateless server tells of a new list only on a subscription, which the client may not open.
        let session = if is_stateless { session.without_notifications() } else { session };
        let upstream = match &self.relay {
            Some(relay) => Upstream::Url(Arc::new(Url::new(session, relay.clone()))),
            None => Upstream::Command(Command::start(session, &self.server, is_stateless).map_err(|error| {
                self.template.warn(&error.to_string());
                HttpError::new(StatusCode::BAD_GATEWAY, "the server cannot be started")
            })?),
        };
        let (validator, last_alias, leases, is_accepted, has_ended) = Default::default();
        let client =
            Arc::new(Caller { key: key.clone(), upstream, validator, last_alias, leases, is_accepted, has_ended });
        table.insert(key, client.clone());
        tokio::spawn(self.clone().attend(client.clone(), self.tasks.subscribe()));
        Ok(self.lease(client))
    }

    fn lease(self: &Arc<Self>, client: Arc<Caller>) -> Lease {
        client.leases.send_modify(|count| *count += 1);
        Lease { callers: self.clone(), client, call: None }
    }

    /// Waits for whatever ends a client, and then ends its server's side.
    async fn attend(self: Arc<Self>, client: Arc<Caller>, _task: watch::Receiver<()>) {
        let idle = async {
            let mut leases = client.leases.subscribe();
            while leases.wait_for(|count| *count == 0).await.is_ok()
                && timeout(self.idle_timeout, leases.changed()).await.is_ok()
            {}
        };
        let lost = async {
            match &client.upstream {
                Upstream::Command(command) => command.ended().await,
                Upstream::Url(_) => std::future::pending().await,
            }
        };
        tokio::select! {
            () = idle => {}
            () = lost => {}
            () = client.ended() => {}
        }
        self.remove(&client);
        match &client.upstream {
            Upstream::Command(command) => command.close().await,
            Upstream::Url(url) => url.close().await,
        }
    }

    fn remove(&self, client: &Arc<Caller>) {
        let mut table = self.table.lock();
        // A credential may have come back as a new client.
        if table.get(&client.key).is_some_and(|known| Arc::ptr_eq(known, client)) {
            table.remove(&client.key);
        }
        client.has_ended.send_replace(true);
    }

    /// Ends every client, and waits for their servers.
    pub async fn close(&self) {
        for (_, client) in self.table.lock().drain() {
            client.has_ended.send_replace(true);
        }
        self.tasks.closed().await;
    }
}

impl Caller {
    pub fn next_alias(&self) -> u64 {
        self.last_alias.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub fn set_accepted(&self, is_accepted: bool) {
        self.is_accepted.store(is_accepted, Ordering::Relaxed);
    }

    fn ended(&self) -> impl Future<Output = ()> + Send + use<> {
        let mut has_ended = self.has_ended.subscribe();
        async move { drop(has_ended.wait_for(|has_ended| *has_ended).await) }
    }

    /// What cuts short the stream that answers `request`, or a GET. Only a stream that no answer ends needs it.
    pub fn stream_end(&self, request: Option<&Incoming>) -> impl Future<Output = Option<Event>> + Send + use<> {
        let (ended, farewell) = (self.ended(), request.and_then(Incoming::farewell));
        let is_call = request.is_some() && farewell.is_none();
        async move {
            if is_call {
                std::future::pending().await
            } else {
                ended.await
            }
            farewell.map(|result| reply::event(None, result.into_bytes()))
        }
    }
}

/// A client in use by one request or stream, which keeps it from being idle.
pub(super) struct Lease {
    callers: Arc<Callers>,
    client: Arc<Caller>,
    /// Marks a call that the listener finishes before it stops.
    pub call: Option<watch::Receiver<()>>,
}

impl Lease {
    pub fn end(&self) {
        self.callers.remove(&self.client);
    }
}

impl Deref for Lease {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.client
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.leases.send_modify(|count| *count -= 1);
        if *self.leases.borrow() == 0 && !self.is_accepted.load(Ordering::Relaxed) {
            self.end();
        }
    }
}
