//! A client's message: its era, whether it is well formed, and the ids that stand in for its own.

use std::ops::Range;

use axum::http::HeaderMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::reply::HttpError;
use crate::json::encoding::lossy_utf8;
use crate::json::splice;
use crate::mcp::id::Id;
use crate::mcp::message::{self, Fields, one_line};
use crate::mcp::protocol::code::{HEADER_MISMATCH, INVALID_PARAMS, INVALID_REQUEST, PARSE_ERROR};
use crate::mcp::protocol::header::{PROTOCOL_VERSION, SESSION_ID};
use crate::mcp::protocol::{self, meta::SUBSCRIPTION_ID};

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
    header(headers, PROTOCOL_VERSION).is_some_and(protocol::is_stateless)
}

pub(super) fn meta<'a>(message: &Fields<'a>) -> Option<Fields<'a>> {
    message.fields("params").or_else(|| message.fields("result"))?.fields("_meta")
}

impl Incoming {
    pub fn parse(body: Vec<u8>, headers: &HeaderMap) -> Result<Self, HttpError> {
        let no_json = || HttpError::bad_request(PARSE_ERROR, "the body is not JSON");
        serde_json::from_slice::<IgnoredAny>(&body).map_err(|_| no_json())?;
        let text = String::from_utf8(one_line(body)).map_err(|_| no_json())?;
        let invalid = || HttpError::bad_request(INVALID_REQUEST, "the body must be one JSON-RPC message");
        serde_json::from_str::<Envelope>(&text).map_err(|_| invalid())?;
        let message = Fields::of_object(&text).ok_or_else(invalid)?;
        let method = message.string("method");
        let id = message.raw("id").filter(|_| method.is_some());
        let has_bad_id = id.is_some_and(|id| id.len() > MAX_ID_BYTES || message.id("id").is_none());
        if has_bad_id || (method.is_none() && !message.is_response()) {
            return Err(invalid());
        }
        let meta = meta(&message).filter(|_| method.is_some());
        let in_meta = |name| meta.as_ref().and_then(|meta| meta.raw(name));
        let version = meta.as_ref().and_then(|meta| meta.string(protocol::meta::PROTOCOL_VERSION));
        let is_stateless = match version.as_deref() {
            Some(version) => protocol::is_stateless(version) || !headers.contains_key(SESSION_ID),
            None => names_stateless_version(headers) && method.as_deref() != Some("initialize"),
        };
        Ok(Self {
            id: id.map(str::to_owned),
            token: in_meta("progressToken").map(str::to_owned),
            alias: None,
            is_stateless,
            wants_logs: in_meta(protocol::meta::LOG_LEVEL).is_some(),
            has_capabilities: in_meta(protocol::meta::CLIENT_CAPABILITIES).is_some(),
            method,
            version,
            text,
        })
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    /// What 2026-07-28 asks of every request, the mirrored headers aside.
    pub fn check_metadata(&self, headers: &HeaderMap) -> Result<(), HttpError> {
        let missing = |key| Err(HttpError::bad_request(INVALID_PARAMS, format!("`_meta` lacks `{key}`")));
        let Some(version) = &self.version else { return missing(protocol::meta::PROTOCOL_VERSION) };
        if !headers.get_all(PROTOCOL_VERSION).iter().eq([version]) {
            return Err(mismatch(PROTOCOL_VERSION));
        }
        if self.has_capabilities { Ok(()) } else { missing(protocol::meta::CLIENT_CAPABILITIES) }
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
        let (Some(alias), Some(id)) = (self.alias.map(Id::from), &self.id) else { return line };
        let text = lossy_utf8(&line);
        let Some(message) = Fields::of_object(&text) else { return line };
        let params = message.fields("params");
        let places = [
            (Some(message.clone()).filter(Fields::is_response), "id", id),
            (meta(&message), SUBSCRIPTION_ID, id),
            (params.clone(), "requestId", id),
            (params, "progressToken", self.token.as_ref().unwrap_or(id)),
        ];
        let edits = places.into_iter().filter_map(|(fields, name, own)| {
            Some((
                fields.filter(|fields| fields.id(name).is_some_and(|id| id.answers(&alias)))?.span_of(name)?,
                own.clone(),
            ))
        });
        edited(&text, edits.collect()).into_bytes()
    }

    /// The result with which a subscription ends in good order.
    pub fn farewell(&self) -> Option<String> {
        let id = self.id.as_ref().filter(|_| self.is("subscriptions/listen"))?;
        Some(message::response(id, &format!(r#"{{"resultType":"complete","_meta":{{"{SUBSCRIPTION_ID}":{id}}}}}"#)))
    }

    /// The text is needed only until it is sent, and a call may last for hours.
    pub fn take_line(&mut self) -> Vec<u8> {
        (std::mem::take(&mut self.text) + "\n").into_bytes()
    }
}

pub(super) fn mismatch(header: &str) -> HttpError {
    HttpError::bad_request(HEADER_MISMATCH, format!("the header {header} is missing or does not match the body"))
}

fn edited(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(span, _)| span.start);
    splice(text, &edits)
}
