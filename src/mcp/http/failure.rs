//! What can go wrong over HTTP, and the JSON-RPC error that says so.

use std::error::Error;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::StatusCode;

use super::Endpoint;
use crate::json::{Json, MAX_INPUT_BYTES, recurse};
use crate::mcp::secrets::Secrets;

const INTERNAL_ERROR: &str = "-32603";
pub(crate) const SIGN_IN: &str =
    "pass credentials with --header or --header-env, or chain through mcp-remote for OAuth";
const LEGACY: &str = "for a legacy HTTP+SSE server, chain through mcp-remote";

pub(super) enum Failure {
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
        // The URL may hold a secret, and only the innermost cause says what happened.
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
        Self::Network(causes.last().map(ToString::to_string).unwrap_or_default())
    }
}

impl Failure {
    /// The code of the server's own error.
    pub fn code(&self) -> Option<i64> {
        let Self::Status { error: Some(error), .. } = self else { return None };
        Some(Json::parse(error).ok()?.get("code")?.as_f64()? as i64)
    }

    /// The `error` member of a response.
    pub fn to_error(&self, endpoint: &Endpoint) -> String {
        if let Self::Status { status, error: Some(error), .. } = self
            && let Ok(mut error) = Json::parse(error)
        {
            if matches!(status.as_u16(), 401 | 403) {
                let message = format!("{} ({})", error.get_str("message").unwrap_or_default(), self.describe(endpoint));
                error = error.with("message", Json::string(&message));
            }
            return redact(&error, &secrets(endpoint)).compact();
        }
        let message = Json::string(&self.describe(endpoint));
        Json::fields([("code", Json::Number(INTERNAL_ERROR.into())), ("message", message)]).compact()
    }

    pub fn describe(&self, endpoint: &Endpoint) -> String {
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
            Self::Network(cause) => format!("the request to {name} failed: {cause}"),
            Self::ForeignRedirect => format!("{name} sent a redirect to another origin, which is not followed"),
            Self::TooLarge => format!("{name} sent a message of more than {} MiB", MAX_INPUT_BYTES >> 20),
            Self::NoResponse => format!("the reply from {name} ended with no JSON-RPC response"),
            Self::Busy => format!("too many requests are waiting for {name}"),
        }
    }
}

impl Endpoint {
    /// For words of the server's that go into a message of ours.
    pub(in crate::mcp) fn redact(&self, words: &str) -> String {
        secrets(self).hide_long(words)
    }
}

/// What a server might quote when it refuses a request.
fn secrets(endpoint: &Endpoint) -> Secrets {
    let headers = || endpoint.headers.values().filter_map(|value| str::from_utf8(value.as_bytes()).ok());
    let pairs = endpoint.url.query().unwrap_or_default().split('&');
    let words = headers().flat_map(|value| value.split([' ', ';'])).chain(pairs);
    let decoded = |value: &str| String::from_utf8(BASE64_STANDARD.decode(value.strip_prefix("Basic ")?).ok()?).ok();
    let mut secrets = Secrets::default();
    secrets.extend(words.flat_map(|word| [word, word.split_once('=').map_or("", |(_, value)| value)]));
    secrets.extend(headers().filter_map(decoded).filter_map(|login| Some(login.split_once(':')?.1.to_owned())));
    secrets
}

fn redact<'a>(value: &Json<'a>, secrets: &Secrets) -> Json<'a> {
    match value.as_str().map(|text| (text, secrets.hide_long(text))) {
        Some((text, hidden)) if hidden != text => Json::string(&hidden),
        _ => recurse(|| value.map_children(|_, child| redact(child, secrets))),
    }
}
