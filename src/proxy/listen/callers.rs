//! [`Callers`], the table of those who are being served, from their first request to their end.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::caller::{Caller, Key, Lease};
use super::command::Command;
use super::options::ListenOptions;
use super::reply::HttpError;
use super::url::Url;
use crate::mcp::http::Relay;
use crate::proxy::access::Access;
use crate::proxy::session::Session;
use crate::{InputError, Server};

/// The server's side of one caller.
#[derive(Clone)]
pub(super) enum Upstream {
    Command(Arc<Command>),
    Url(Arc<Url>),
}

pub(super) struct Callers {
    template: Session,
    server: Server,
    relay: Option<Relay>,
    max_callers: usize,
    idle_timeout: Duration,
    table: Mutex<HashMap<Key, (Arc<Caller>, Upstream)>>,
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

    pub fn find(&self, key: &Key) -> Option<(Lease, Upstream)> {
        self.table.lock().get(key).and_then(lease)
    }

    /// Finds the caller, or adds it.
    pub fn admit(self: &Arc<Self>, key: Key) -> Result<(Lease, Upstream), HttpError> {
        let mut table = self.table.lock();
        if let Some(found) = table.get(&key).and_then(lease) {
            return Ok(found);
        }
        if table.len() >= self.max_callers {
            table.retain(|_, (caller, _)| !caller.has_ended());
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
        let caller = Arc::new(Caller::new(key.clone()));
        table.insert(key, (caller.clone(), upstream.clone()));
        tokio::spawn(self.clone().attend(caller.clone(), upstream.clone(), self.tasks.subscribe()));
        Ok((Lease::of(caller), upstream))
    }

    /// Waits for whatever ends a caller, and then ends its server's side.
    async fn attend(self: Arc<Self>, caller: Arc<Caller>, upstream: Upstream, _task: watch::Receiver<()>) {
        let lost = async {
            match &upstream {
                Upstream::Command(command) => command.ended().await,
                Upstream::Url(_) => std::future::pending().await,
            }
        };
        tokio::select! {
            () = caller.idle_for(self.idle_timeout) => {}
            () = lost => {}
            () = caller.ended() => {}
        }
        caller.end();
        self.remove(&caller);
        match &upstream {
            Upstream::Command(command) => command.close().await,
            Upstream::Url(url) => url.close().await,
        }
    }

    fn remove(&self, caller: &Arc<Caller>) {
        let mut table = self.table.lock();
        // A credential may have come back as a new caller.
        if table.get(&caller.key).is_some_and(|(known, _)| Arc::ptr_eq(known, caller)) {
            table.remove(&caller.key);
        }
    }

    /// Ends every caller, and waits for their servers.
    pub async fn close(&self) {
        self.table.lock().drain().for_each(|(_, (caller, _))| caller.end());
        self.tasks.closed().await;
    }
}

/// `None` for a caller who has ended, and is about to leave the table.
fn lease((caller, upstream): &(Arc<Caller>, Upstream)) -> Option<(Lease, Upstream)> {
    (!caller.has_ended()).then(|| (Lease::of(caller.clone()), upstream.clone()))
}
