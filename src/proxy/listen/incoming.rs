//! A client's message: its era, whether it is well formed, and the ids that stand in for its own.

use std::ops::Range;

use axum::http::HeaderMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::reply::{HEADER_MISMATCH, INVALID_PARAMS, INVALID_REQUEST, PARSE_ERROR, Refusal, one_line};
use crate::json::encoding::lossy_utf8;
use crate::json::splice;
use crate::mcp::message::{self, Fields, PROTOCOL_VERSION_KEY};

pub(super) const SESSION_ID: &str = "mcp-session-id";
pub(super) const PROTOCOL_VERSION: &str = "mcp-protocol-version";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";
pub(super) const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";
/// Versions are dates, so they sort as text.
const FIRST_STATELESS: &str = "2026-07-28";
const MAX_ID_BYTES: usize = 1024;

/// Refuses a repeated member, of which the server might read the other one.
#[derive(Deserialize)]
struct Envelope {
    #[serde(rename = "id")]
    _id: Option<IgnoredAny>,
    #[serde(rename = "method")]
    _method: Option<IgnoredAny>,
    #[serde(rename = "params")]
    _params: Option<IgnoredAny>,
}

pub(super) struct Incoming {
    /// On one line.
    pub text: String,
    pub method: Option<String>,
    /// A request's id and progress token, as the client wrote them.
    pub id: Option<String>,
    token: Option<String>,
    /// What the server sees in place of both.
    alias: Option<u64>,
    pub is_stateless: bool,
    pub wants_logs: bool,
    version: Option<String>,
    has_capabilities: bool,
}

pub(super) fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

pub(super) fn names_stateless_version(headers: &HeaderMap) -> bool {
    header(headers, PROTOCOL_VERSION).is_some_and(|version| version >= FIRST_STATELESS)
}

/// An id or token in a form that survives respelling, even from a number to a string.
pub(super) fn key(fields: &Fields<'_>, name: &str) -> Option<String> {
    fields.id_key(name).map(|key| key.strip_prefix('"').unwrap_or(&key).to_owned())
}

pub(super) fn meta<'a>(message: &Fields<'a>) -> Option<Fields<'a>> {
    message.fields("params").or_else(|| message.fields("result"))?.fields("_meta")
}

impl Incoming {
    pub fn parse(body: Vec<u8>, headers: &HeaderMap) -> Result<Self, Refusal> {
        let no_json = || Refusal::bad_request(PARSE_ERROR, "the body is not JSON");
        serde_json::from_slice::<IgnoredAny>(&body).map_err(|_| no_json())?;
        let text = String::from_utf8(one_line(body)).map_err(|_| no_json())?;
        let invalid = || Refusal::bad_request(INVALID_REQUEST, "the body must be one JSON-RPC message");
        serde_json::from_str::<Envelope>(&text).map_err(|_| invalid())?;
        let message = Fields::of_object(&text).ok_or_else(invalid)?;
        let method = message.string("method");
        let id = message.raw("id").filter(|_| method.is_some());
        let has_bad_id = id.is_some_and(|id| id.len() > MAX_ID_BYTES || message.id_key("id").is_none());
        if has_bad_id || (method.is_none() && !message.is_response()) {
            return Err(invalid());
        }
        let meta = meta(&message).filter(|_| method.is_some());
        let in_meta = |name| meta.as_ref().and_then(|meta| meta.raw(name));
        let version = meta.as_ref().and_then(|meta| meta.string(PROTOCOL_VERSION_KEY));
        let is_stateless = match version.as_deref() {
            Some(version) => version >= FIRST_STATELESS || !headers.contains_key(SESSION_ID),
            None => names_stateless_version(headers) && method.as_deref() != Some("initialize"),
        };
        Ok(Self {
            id: id.map(str::to_owned),
            token: in_meta("progressToken").map(str::to_owned),
            alias: None,
            is_stateless,
            wants_logs: in_meta(LOG_LEVEL_KEY).is_some(),
            has_capabilities: in_meta(CAPABILITIES_KEY).is_some(),
            method,
            version,
            text,
        })
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    /// What 2026-07-28 asks of every request, the mirrored headers aside.
    pub fn check_metadata(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let missing = |key| Err(Refusal::bad_request(INVALID_PARAMS, format!("`_meta` lacks `{key}`")));
        let Some(version) = &self.version else { return missing(PROTOCOL_VERSION_KEY) };
        if !headers.get_all(PROTOCOL_VERSION).iter().eq([version]) {
            return Err(mismatch(PROTOCOL_VERSION));
        }
        if self.has_capabilities { Ok(()) } else { missing(CAPABILITIES_KEY) }
    }

    /// Stateless clients that share a credential choose the same ids and tokens, so the server sees `alias`.
    pub fn rename(&mut self, alias: u64) {
        let Some(message) = Fields::of_object(&self.text) else { return };
        let spans = [message.span_of("id"), meta(&message).and_then(|meta| meta.span_of("progressToken"))];
        self.text = edited(&self.text, spans.into_iter().flatten().map(|span| (span, alias.to_string())).collect());
        self.alias = Some(alias);
    }

    /// The id that the server sees.
    pub fn sent_id(&self) -> Option<String> {
        self.alias.map(|alias| alias.to_string()).or_else(|| self.id.clone())
    }

    /// Puts the client's id and token back into a message from the server.
    pub fn restore(&self, line: Vec<u8>) -> Vec<u8> {
        let (Some(alias), Some(id)) = (self.alias.map(|alias| alias.to_string()), &self.id) else { return line };
        let text = lossy_utf8(&line);
        let Some(message) = Fields::of_object(&text) else { return line };
        let params = message.fields("params");
        let places = [
            (Some(message.clone()).filter(Fields::is_response), "id", id),
            (meta(&message), SUBSCRIPTION_KEY, id),
            (params.clone(), "requestId", id),
            (params, "progressToken", self.token.as_ref().unwrap_or(id)),
        ];
        let edits = places.into_iter().filter_map(|(fields, name, own)| {
            Some((fields.filter(|fields| key(fields, name).as_ref() == Some(&alias))?.span_of(name)?, own.clone()))
        });
        edited(&text, edits.collect()).into_bytes()
    }

    /// The result with which a subscription ends in good order.
    pub fn farewell(&self) -> Option<String> {
        let id = self.id.as_ref().filter(|_| self.is("subscriptions/listen"))?;
        Some(message::response(id, &format!(r#"{{"resultType":"complete","_meta":{{"{SUBSCRIPTION_KEY}":{id}}}}}"#)))
    }

    /// The text is needed only until it is sent, and a call may last for hours.
    pub fn take_line(&mut self) -> Vec<u8> {
        (std::mem::take(&mut self.text) + "\n").into_bytes()
    }
}

pub(super) fn mismatch(header: &str) -> Refusal {
    Refusal::bad_request(HEADER_MISMATCH, format!("the header {header} is missing or does not match the body"))
}

fn edited(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(span, _)| span.start);
    splice(text, &edits)
}
