//! The little of a client's message that the transport has to know.

use bytes::Bytes;

use crate::json::encoding::lossy_utf8;
use crate::mcp::id::Id;
use crate::mcp::message::Fields;
use crate::mcp::protocol::meta;

/// The id of a request that waits for its response.
#[derive(Clone)]
pub(super) struct OpenId {
    /// As the client wrote it.
    pub spelling: String,
    pub value: Id,
}

impl OpenId {
    pub fn at(fields: &Fields<'_>, key: &str) -> Option<Self> {
        let spelling = fields.raw(key)?.to_owned();
        // An array or an object is no valid id, but the client still waits for the server's word on it.
        let value = if spelling.starts_with(['[', '{']) { Id::String(spelling.clone()) } else { fields.id(key)? };
        Some(Self { spelling, value })
    }
}

/// A message or batch on its way to the server.
#[derive(Default)]
pub(super) struct Outgoing {
    pub body: Bytes,
    /// The requests in it.
    pub ids: Vec<OpenId>,
    pub is_batch: bool,
    pub is_response: bool,
    /// Whether a `tools/list` is among the requests.
    pub lists_tools: bool,
    /// `None` for a batch too.
    pub method: Option<String>,
    /// The protocol version in `_meta`, which marks the generation without sessions.
    pub version: Option<String>,
    /// The request that this cancels.
    pub cancels: Option<Id>,
}

impl Outgoing {
    pub fn new(mut body: Vec<u8>) -> Self {
        body.truncate(body.trim_ascii_end().len());
        let text = lossy_utf8(&body);
        let (each, is_batch) = Fields::of_line(&text).unwrap_or_default();
        let mut message = Self {
            ids: each
                .iter()
                .filter(|one| one.raw("method").is_some())
                .filter_map(|one| OpenId::at(one, "id"))
                .collect(),
            is_batch,
            is_response: each.iter().any(Fields::is_response),
            lists_tools: each.iter().any(|one| one.string("method").as_deref() == Some("tools/list")),
            method: each.first().filter(|_| !is_batch).and_then(|only| only.string("method")),
            ..Self::default()
        };
        if let Some(params) = each.first().and_then(|first| first.fields("params")) {
            message.version = params.fields("_meta").and_then(|meta| meta.string(meta::PROTOCOL_VERSION));
            message.cancels = params.id("requestId").filter(|_| message.is("notifications/cancelled"));
        }
        Self { body: body.into(), ..message }
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    /// A subscription is never answered, so nothing may wait for it.
    pub fn is_subscription(&self) -> bool {
        self.is("subscriptions/listen")
    }

    pub fn is_only(&self, id: &Id) -> bool {
        matches!(&*self.ids, [only] if only.value == *id)
    }

    pub fn params(&self) -> Option<Fields<'_>> {
        Fields::of_object(str::from_utf8(&self.body).ok()?)?.fields("params")
    }
}
