//! What can go wrong over HTTP, and the JSON-RPC error that says so.

use std::error::Error;

use reqwest::StatusCode;

use super::body::BodyError;
use super::endpoint::Endpoint;
use crate::json::encoding::lossy_utf8;
use crate::json::{Json, MAX_INPUT_BYTES, recurse, splice};
use crate::mcp::message::Fields;
use crate::mcp::protocol::code::INTERNAL_ERROR;
use crate::mcp::secrets::Secrets;

pub(crate) const SIGN_IN: &str =
    "pass credentials with --header or --header-env, or chain through mcp-remote for OAuth";
const LEGACY: &str = "for a legacy HTTP+SSE server, chain through mcp-remote";

pub(crate) enum Failure {
    Status {
        status: StatusCode,
        /// The JSON-RPC error object in the body.
        error: Option<String>,
        /// The OAuth scope that the server asks for.
        scope: Option<String>,
    },
    /// The stream opened as one of HTTP+SSE does, so no response will come on it.
    LegacyTransport,
    Network(String),
    ForeignRedirect,
    TooLarge,
    NoResponse,
    Busy,
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        // The URL may hold a secret.
        Self::network(&error.without_url())
    }
}

impl From<BodyError> for Failure {
    fn from(error: BodyError) -> Self {
        match error {
            BodyError::TooLarge => Self::TooLarge,
            BodyError::Broken(cause) => Self::network(&*cause),
        }
    }
}

impl Failure {
    /// Only the innermost cause says what happened.
    fn network(error: &(dyn Error + 'static)) -> Self {
        let causes = std::iter::successors(Some(error), |&error| error.source());
        Self::Network(causes.last().map(ToString::to_string).unwrap_or_default())
    }

    /// The code of the server's own error.
    pub fn code(&self) -> Option<i64> {
        let Self::Status { error: Some(error), .. } = self else { return None };
        Some(Json::parse(error).ok()?.get("code")?.as_f64()? as i64)
    }

    /// The `error` member of a response.
    pub(super) fn to_error(&self, endpoint: &Endpoint) -> String {
        if let Self::Status { status, error: Some(error), .. } = self
            && let Ok(mut error) = Json::parse(error)
        {
            if matches!(status.as_u16(), 401 | 403) {
                let message = format!("{} ({})", error.get_str("message").unwrap_or_default(), self.describe(endpoint));
                error = error.with("message", Json::string(&message));
            }
            return redact(&error, &endpoint.secrets()).compact();
        }
        let message = Json::string(&self.describe(endpoint));
        format!(r#"{{"code":{INTERNAL_ERROR},"message":{}}}"#, message.compact())
    }

    pub(super) fn describe(&self, endpoint: &Endpoint) -> String {
        let name = endpoint.name();
        match self {
            Self::Status { status, scope, .. } => match status.as_u16() {
                401 | 403 => {
                    let scope =
                        scope.as_ref().map(|scope| format!(" and asks for the scope `{}`", endpoint.redact(scope)));
                    format!("{name} answered HTTP {status}{}; {SIGN_IN}", scope.unwrap_or_default())
                }
                400 | 404 | 405 => {
                    format!("{name} answered HTTP {status} and may be no Streamable HTTP endpoint; {LEGACY}")
                }
                300..=399 => format!("{name} answered HTTP {status}; only 307 and 308 redirects are followed"),
                _ => format!("{name} answered HTTP {status}"),
            },
            Self::LegacyTransport => format!("{name} does not speak Streamable HTTP; {LEGACY}"),
            Self::Network(cause) => format!("the request to {name} failed: {}", endpoint.redact(cause)),
            Self::ForeignRedirect => format!("{name} sent a redirect to another origin, which is not followed"),
            Self::TooLarge => format!("{name} sent a message of more than {} MiB", MAX_INPUT_BYTES >> 20),
            Self::NoResponse => format!("the reply from {name} ended with no JSON-RPC response"),
            Self::Busy => format!("too many requests are waiting for {name}"),
        }
    }
}

impl Endpoint {
    /// `message` without any secret of ours that a JSON-RPC error in it quotes. Most keep their bytes.
    pub(super) fn redact_errors(&self, message: Vec<u8>) -> Vec<u8> {
        if memchr::memmem::find(&message, b"\"error\"").is_none() {
            return message;
        }
        let (text, secrets) = (lossy_utf8(&message), self.secrets());
        let edit = |reply: &Fields<'_>| {
            let error = reply.json("error")?;
            Some(redact(&error, &secrets))
                .filter(|hidden| *hidden != error)
                .map(|hidden| hidden.compact())
                .zip(reply.span_of("error"))
        };
        let replies = Fields::of_line(&text).unwrap_or_default().0;
        let edits: Vec<_> = replies.iter().filter_map(edit).map(|(hidden, span)| (span, hidden)).collect();
        if edits.is_empty() { message } else { splice(&text, &edits).into_bytes() }
    }
}

fn redact<'a>(value: &Json<'a>, secrets: &Secrets) -> Json<'a> {
    match value.as_str().map(|text| (text, secrets.hide_long(text))) {
        Some((text, hidden)) if hidden != text => Json::string(&hidden),
        _ => recurse(|| value.map_children(|_, child| redact(child, secrets))),
    }
}
