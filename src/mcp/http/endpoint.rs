//! A server's URL and headers, and what may be shown of them.

use std::fmt;
use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, HeaderMap, HeaderName, HeaderValue, TRANSFER_ENCODING};

pub(crate) struct Endpoint {
    /// Without userinfo, which is among the headers.
    pub(super) url: Url,
    /// Every request carries these.
    pub(super) headers: HeaderMap,
}

impl Endpoint {
    /// Errors never quote what is wrong, since a misplaced colon can put a secret anywhere.
    pub fn new(url: &str, headers: &[(String, String)]) -> Result<Self, String> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or("the URL is not valid: expected one such as https://example.com/mcp")?;
        let mut map = HeaderMap::new();
        for (index, (name, value)) in headers.iter().enumerate() {
            let name = HeaderName::try_from(name.trim())
                .map_err(|_| format!("the name of header {} is not a valid HTTP header name", index + 1))?;
            if name == CONTENT_LENGTH || name == TRANSFER_ENCODING {
                return Err(format!("the header {name} cannot be set"));
            }
            let value = HeaderValue::try_from(value.trim())
                .map_err(|_| format!("the value of the header {name} has a line break or control character"))?;
            map.try_append(name, value).map_err(|_| "too many headers")?;
        }
        if let Some(credentials) = take_credentials(&mut url).filter(|_| !map.contains_key(AUTHORIZATION)) {
            map.try_insert(AUTHORIZATION, credentials).map_err(|_| "too many headers")?;
        }
        map.values_mut().for_each(|value| value.set_sensitive(true));
        Ok(Self { url, headers: map })
    }

    /// The URL without userinfo, query or fragment, for messages.
    pub fn name(&self) -> String {
        self.url.origin().ascii_serialization() + self.url.path()
    }

    pub(super) fn is_loopback(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default();
        match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(ip) => ip.to_canonical().is_loopback() || ip.is_unspecified(),
            Err(_) => host.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        }
    }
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
            Endpoint::new("ftp://a.test/?k=SECRET", &[]).unwrap_err(),
            Endpoint::new("https://a.test", &header("Bearer SECRET", "x")).unwrap_err(),
            Endpoint::new("https://a.test", &header("K", "SECRET\r\nX: y")).unwrap_err(),
        ];
        assert!(!shown.concat().contains("SECRET"), "{shown:?}");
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
