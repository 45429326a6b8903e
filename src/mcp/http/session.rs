//! What the client and the server have agreed on, as headers.

use std::sync::Arc;

use reqwest::header::{HeaderMap, HeaderValue};

use super::outgoing::Outgoing;
use crate::mcp::protocol::header::{PROTOCOL_VERSION, SESSION_ID};
use crate::mcp::protocol::is_stateless;

#[derive(Clone, Default)]
pub(super) struct RemoteSession {
    pub id: Option<HeaderValue>,
    /// Negotiated by `initialize`, or else the one that the latest request named.
    pub version: Option<String>,
    /// The client's handshake, kept to open another session when this one expires.
    pub initialize: Option<Arc<Outgoing>>,
    pub initialized: Option<Arc<Outgoing>>,
    /// Counts renewals, since a server may hand out the same id again.
    pub epoch: u64,
}

impl RemoteSession {
    /// The version that `message` is sent under, if it is one without sessions.
    pub fn stateless<'a>(&'a self, message: &'a Outgoing) -> Option<&'a str> {
        match self.initialize {
            Some(_) => message.version.as_deref().filter(|version| is_stateless(version)),
            None => message.version.as_deref().or(self.version.as_deref()),
        }
    }

    /// Notifications do not name their version, so that of the latest request is kept for them.
    pub fn note_version(&mut self, request: &Outgoing) {
        if self.initialize.is_none() && request.version.is_some() {
            self.version.clone_from(&request.version);
        }
    }

    pub fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        if let Some(id) = &self.id {
            headers.insert(SESSION_ID, id.clone());
        }
        if let Some(version) = &self.version {
            set_version(&mut headers, version);
        }
        headers
    }
}

pub(super) fn set_version(headers: &mut HeaderMap, version: &str) {
    if let Ok(version) = HeaderValue::from_str(version) {
        headers.insert(PROTOCOL_VERSION, version);
    }
}
