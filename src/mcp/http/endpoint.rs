//! A server's URL and headers, and what may be shown of them.

use std::fmt;
use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, HeaderMap, HeaderName, HeaderValue, TRANSFER_ENCODING};

use crate::mcp::secrets::{MASK, Secrets};

/// The words of a path that are shown. Any other may be a key, as many hosted servers put one there.
const PLAIN_SEGMENTS: [&str; 10] = ["", "api", "http", "mcp", "message", "messages", "rpc", "s", "sse", "stream"];
/// A segment of a path with a digit and at least this many characters is taken for a credential.
const KEY_CHARS: usize = 16;

/// Why no request can be made. No message quotes a value, since a misplaced colon can put a secret anywhere.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SetupError {
    #[error("the URL is not valid: expected one such as https://example.com/mcp")]
    Url,
    #[error("the name of header {0} is not a valid HTTP header name")]
    HeaderName(usize),
    #[error("the header {0} cannot be set")]
    ReservedHeader(HeaderName),
    #[error("the value of the header {0} has a line break or control character")]
    HeaderValue(HeaderName),
    #[error("too many headers")]
    TooManyHeaders,
    #[error("{0} is not the URL of an HTTP or SOCKS proxy")]
    Proxy(&'static str),
    #[error("{0} names no certificate that can be read")]
    Certificates(&'static str),
    #[error(transparent)]
    Tls(#[from] rustls::Error),
    #[error(transparent)]
    Client(reqwest::Error),
}

pub(crate) struct Endpoint {
    /// Without userinfo, which is among the headers.
    pub(super) url: Url,
    /// Every request carries these.
    pub(super) headers: HeaderMap,
}

impl Endpoint {
    pub fn new(url: &str, headers: &[(String, String)]) -> Result<Self, SetupError> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or(SetupError::Url)?;
        let mut map = HeaderMap::new();
        for (index, (name, value)) in headers.iter().enumerate() {
            let name = HeaderName::try_from(name.trim()).map_err(|_| SetupError::HeaderName(index + 1))?;
            if name == CONTENT_LENGTH || name == TRANSFER_ENCODING {
                return Err(SetupError::ReservedHeader(name));
            }
            let value = HeaderValue::try_from(value.trim()).map_err(|_| SetupError::HeaderValue(name.clone()))?;
            map.try_append(name, value).map_err(|_| SetupError::TooManyHeaders)?;
        }
        if let Some(credentials) = take_credentials(&mut url).filter(|_| !map.contains_key(AUTHORIZATION)) {
            map.try_insert(AUTHORIZATION, credentials).map_err(|_| SetupError::TooManyHeaders)?;
        }
        map.values_mut().for_each(|value| value.set_sensitive(true));
        Ok(Self { url, headers: map })
    }

    /// The URL for messages: without userinfo, query or fragment, and with only the plain words of its path.
    pub fn name(&self) -> String {
        let shown = self.url.path().split('/').map(|segment| if is_plain(segment) { segment } else { MASK });
        self.url.origin().ascii_serialization() + &shown.collect::<Vec<_>>().join("/")
    }

    /// Whether the URL or a header gives access to whoever can make the proxy send a request.
    pub fn has_credential(&self) -> bool {
        !self.headers.is_empty() || self.url.query().is_some_and(|query| !query.is_empty()) || self.has_key_in_path()
    }

    /// Whether the proxy signs in to the server, so that its callers do not.
    pub(super) fn signs_in(&self) -> bool {
        self.headers.contains_key(AUTHORIZATION) || self.has_key_in_path()
    }

    fn has_key_in_path(&self) -> bool {
        let is_key = |segment: &str| segment.len() >= KEY_CHARS && segment.contains(|c: char| c.is_ascii_digit());
        self.url.path().split('/').any(is_key)
    }

    /// For words of the server's that go into a message of ours.
    pub fn redact(&self, words: &str) -> String {
        self.secrets().hide_long(words)
    }

    /// What a server might quote when it refuses a request.
    pub(super) fn secrets(&self) -> Secrets {
        let headers = || self.headers.values().filter_map(|value| str::from_utf8(value.as_bytes()).ok());
        let pairs = self.url.query().unwrap_or_default().split('&');
        let words = headers().flat_map(|value| value.split([' ', ';'])).chain(pairs);
        let decoded = |value: &str| String::from_utf8(BASE64_STANDARD.decode(value.strip_prefix("Basic ")?).ok()?).ok();
        let mut secrets = Secrets::default();
        secrets.extend(words.flat_map(|word| [word, word.split_once('=').map_or("", |(_, value)| value)]));
        secrets.extend(headers().filter_map(decoded).filter_map(|login| Some(login.split_once(':')?.1.to_owned())));
        // A word in lower case is more often the server's name, which messages and reports should keep.
        let is_word = |segment: &&str| segment.len() < KEY_CHARS && segment.bytes().all(|c| c.is_ascii_lowercase());
        secrets.extend(self.url.path().split('/').filter(|segment| !is_word(segment)));
        secrets
    }

    pub(super) fn is_loopback(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default();
        match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(ip) => ip.to_canonical().is_loopback() || ip.is_unspecified(),
            Err(_) => host.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        }
    }
}

/// Whether a segment of a path is a well-known word or a version such as `v1`.
fn is_plain(segment: &str) -> bool {
    PLAIN_SEGMENTS.contains(&segment) || segment.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok())
}

/// Removes the userinfo, and gives it as the value of an `Authorization` header.
fn take_credentials(url: &mut Url) -> Option<HeaderValue> {
    let login =
        Some(format!("{}:{}", url.username(), url.password().unwrap_or_default())).filter(|login| login != ":")?;
    url.set_username("").and(url.set_password(None)).ok()?;
    format!("Basic {}", BASE64_STANDARD.encode(percent_decode_str(&login).collect::<Vec<u8>>())).try_into().ok()
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.headers.keys().collect();
        formatter.debug_struct("Endpoint").field("url", &self.name()).field("headers", &names).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_that_the_server_quotes_is_redacted() {
        let endpoint = Endpoint::new("https://me:open%20sesame@a.test/mcp", &[]).unwrap();
        assert_eq!(endpoint.redact("bad login me:open sesame"), "bad login me:[redacted]");
    }

    #[test]
    fn a_secret_that_starts_with_another_is_redacted_whole() {
        let headers = [("X-Team".into(), "acme-corp".into()), ("X-Key".into(), "acme-corp-4711".into())];
        let endpoint = Endpoint::new("https://a.test/mcp", &headers).unwrap();
        assert_eq!(endpoint.redact("bad key acme-corp-4711"), "bad key [redacted]");
    }

    #[test]
    fn nothing_shown_holds_a_secret() {
        let header = |name: &str, value: &str| [(name.to_owned(), value.to_owned())];
        let endpoint = Endpoint::new("https://me:SECRET@a.test/mcp?k=SECRET#SECRET", &header("K", "SECRET")).unwrap();
        assert_eq!(endpoint.name(), "https://a.test/mcp");
        let shown = [
            format!("{endpoint:?}"),
            Endpoint::new("ftp://a.test/?k=SECRET", &[]).unwrap_err().to_string(),
            Endpoint::new("https://a.test", &header("Bearer SECRET", "x")).unwrap_err().to_string(),
            Endpoint::new("https://a.test", &header("K", "SECRET\r\nX: y")).unwrap_err().to_string(),
        ];
        assert!(!shown.concat().contains("SECRET"), "{shown:?}");
    }

    #[test]
    fn a_key_in_the_path_is_hidden_and_counts_as_a_credential() {
        let endpoint = Endpoint::new("https://a.test/v1/s/Zm9vYmFy4711c2VjcmV0/mcp", &[]).unwrap();
        assert_eq!(endpoint.name(), "https://a.test/v1/s/[redacted]/mcp");
        assert_eq!(endpoint.redact("no route /s/Zm9vYmFy4711c2VjcmV0"), "no route /s/[redacted]");
        assert!(endpoint.has_credential() && !Endpoint::new("https://a.test/shop/mcp", &[]).unwrap().has_credential());
    }

    #[test]
    fn loopback_is_recognised() {
        let is_loopback = |host| Endpoint::new(&format!("http://{host}"), &[]).unwrap().is_loopback();
        for host in ["localhost:1", "app.LOCALHOST", "127.0.0.2", "[::1]:1", "[::ffff:127.0.0.1]"] {
            assert!(is_loopback(host), "{host}");
        }
        assert!(!is_loopback("localhost.a.test"));
    }

    #[test]
    fn malformed_urls_are_refused() {
        for url in ["", "a.test/mcp", "http://", "http://a.test:99999/", "http://me:pass/word@a.test", "ws://a.test"] {
            assert!(Endpoint::new(url, &[]).is_err(), "{url}");
        }
    }
}
