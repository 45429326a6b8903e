//! The little of a JSON-RPC message that a transport has to know.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use crate::json::Json;
use crate::mcp::message::{PROTOCOL_VERSION_KEY, comparable_id};

/// The members of an object, unread. Unlike a tree, this has no limit on depth.
#[derive(Default)]
pub(super) struct Fields<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Fields<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok().map(Self)
    }

    /// The message, or each message of a batch. Empty for any other text.
    pub fn each(text: &'a str) -> Vec<Self> {
        match serde_json::from_str::<Vec<&RawValue>>(text) {
            Ok(batch) => batch.into_iter().filter_map(|item| Self::parse(item.get())).collect(),
            Err(_) => Self::parse(text).into_iter().collect(),
        }
    }

    pub fn raw(&self, key: &str) -> Option<&'a str> {
        self.0.get(key).map(|value| value.get())
    }

    /// Empty unless the member is an object.
    pub fn object(&self, key: &str) -> Self {
        self.raw(key).and_then(Self::parse).unwrap_or_default()
    }

    pub fn string(&self, key: &str) -> Option<String> {
        Json::parse(self.raw(key)?).ok()?.as_str().map(str::to_owned)
    }

    pub fn id(&self, key: &str) -> Option<Id> {
        let spelling = self.raw(key)?;
        let id = Json::parse(spelling).ok()?;
        let value = if id.levels() > 0 { spelling.to_owned() } else { comparable_id(&id)? };
        Some(Id { spelling: spelling.to_owned(), value })
    }

    pub fn is_response(&self) -> bool {
        self.raw("method").is_none() && (self.raw("result").is_some() || self.raw("error").is_some())
    }

    /// The `error` member, if it is shaped as JSON-RPC's. OAuth and many gateways use the name too.
    pub fn error(&self) -> Option<&'a str> {
        let error = self.object("error");
        error.raw("code")?.parse::<i64>().ok().and(error.string("message")).and(self.raw("error"))
    }
}

/// A request's id. Servers respell ids, so only the value is compared.
#[derive(Clone)]
pub(super) struct Id {
    pub spelling: String,
    value: String,
}

impl PartialEq for Id {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

/// A line from the client.
#[derive(Clone, Default)]
pub(super) struct Message {
    pub body: Vec<u8>,
    /// The requests in it.
    pub ids: Vec<Id>,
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

impl Message {
    pub fn new(body: Vec<u8>) -> Self {
        let text = String::from_utf8_lossy(&body);
        let each = Fields::each(&text);
        let mut message = Self {
            ids: each.iter().filter(|one| one.raw("method").is_some()).filter_map(|one| one.id("id")).collect(),
            is_batch: text.trim_start().starts_with('['),
            is_response: each.iter().any(Fields::is_response),
            lists_tools: each.iter().any(|one| one.string("method").as_deref() == Some("tools/list")),
            ..Self::default()
        };
        if let Some(first) = each.first() {
            let params = first.object("params");
            message.version = params.object("_meta").string(PROTOCOL_VERSION_KEY);
            message.method = first.string("method").filter(|_| !message.is_batch);
            message.cancels = params.id("requestId").filter(|_| message.is("notifications/cancelled"));
        }
        Self { body, ..message }
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    pub fn is_only(&self, id: &Id) -> bool {
        self.ids == std::slice::from_ref(id)
    }

    pub fn params(&self) -> Fields<'_> {
        str::from_utf8(&self.body).ok().and_then(Fields::parse).unwrap_or_default().object("params")
    }
}
