//! One [`Caller`], known by its [`Key`], and the [`Lease`] that each of its open requests holds.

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

use super::incoming::Incoming;
use super::reply::{self, HttpError};
use crate::mcp::http::Validator;
use crate::mcp::protocol::header::CREDENTIALS;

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

pub(super) struct Caller {
    pub key: Key,
    pub validator: Mutex<Validator>,
    last_alias: AtomicU64,
    /// How many requests and streams are open.
    leases: watch::Sender<usize>,
    /// Until the server accepts a request, a caller lasts only as long as its requests, so strangers fill no table.
    is_accepted: AtomicBool,
    has_ended: watch::Sender<bool>,
}

impl Caller {
    pub fn new(key: Key) -> Self {
        let (validator, last_alias, leases, is_accepted, has_ended) = Default::default();
        Self { key, validator, last_alias, leases, is_accepted, has_ended }
    }

    pub fn end(&self) {
        self.has_ended.send_replace(true);
    }

    pub fn has_ended(&self) -> bool {
        *self.has_ended.borrow()
    }

    /// Waits until no request or stream has been open for `time`.
    pub async fn idle_for(&self, time: Duration) {
        let mut leases = self.leases.subscribe();
        while leases.wait_for(|count| *count == 0).await.is_ok() && timeout(time, leases.changed()).await.is_ok() {}
    }

    pub fn next_alias(&self) -> u64 {
        self.last_alias.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub fn set_accepted(&self, is_accepted: bool) {
        self.is_accepted.store(is_accepted, Ordering::Relaxed);
    }

    pub fn ended(&self) -> impl Future<Output = ()> + Send + use<> {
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

/// A caller in use by one request or stream, which keeps it from being idle.
pub(super) struct Lease {
    caller: Arc<Caller>,
    /// Marks a call that the listener finishes before it stops.
    pub call: Option<watch::Receiver<()>>,
}

impl Lease {
    pub fn of(caller: Arc<Caller>) -> Self {
        caller.leases.send_modify(|count| *count += 1);
        Self { caller, call: None }
    }
}

impl Deref for Lease {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.caller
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
