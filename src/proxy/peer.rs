//! [`Peer`]: what a client says of itself, in `initialize` or in the `_meta` of each request.

use crate::client::Client;
use crate::json::Json;
use crate::mcp::message::Fields;
use crate::mcp::protocol::{self, APPS_EXTENSION, meta};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Peer {
    /// `None` unless it is one of `schemas/clients`.
    pub client: Option<&'static Client>,
    /// It shows MCP Apps.
    pub shows_apps: bool,
    /// It names its protocol version in each request, and so expects a `resultType`.
    pub names_version: bool,
    /// Its version has no sessions, and allows an output schema that is no object.
    pub is_stateless: bool,
}

impl Peer {
    /// The client that sent these parameters of `initialize`.
    pub fn of_greeting(params: &Fields<'_>) -> Self {
        Self::default().told(params.json("clientInfo").as_ref(), params.json("capabilities").as_ref())
    }

    /// This client, with whatever the `_meta` of a request adds.
    pub fn in_request(self, meta: Option<&Json<'_>>) -> Self {
        let Some(meta) = meta else { return self };
        let version = meta.get_str(meta::PROTOCOL_VERSION);
        Self {
            names_version: version.is_some(),
            is_stateless: version.is_some_and(protocol::is_stateless),
            ..self.told(meta.get(meta::CLIENT_INFO), meta.get(meta::CLIENT_CAPABILITIES))
        }
    }

    fn told(self, info: Option<&Json<'_>>, capabilities: Option<&Json<'_>>) -> Self {
        let shows_apps =
            |all: &Json<'_>| all.get("extensions").is_some_and(|extensions| extensions.has(APPS_EXTENSION));
        Self {
            client: info.and_then(|info| info.get_str("name")).map_or(self.client, Client::named),
            shows_apps: capabilities.map_or(self.shows_apps, shows_apps),
            ..self
        }
    }
}
