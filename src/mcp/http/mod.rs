//! Streamable HTTP, presented as a stdio server so that the rest of the crate knows one transport.

mod address;
mod bridge;
mod events;
mod exchange;
mod failure;
mod flights;
mod link;
mod message;
mod mirror;
mod output;
mod remote;
mod session;

use std::fmt;
use std::io::{PipeReader, PipeWriter};

use ureq::http::header::{AUTHORIZATION, CONTENT_LENGTH, TRANSFER_ENCODING};
use ureq::http::{HeaderMap, HeaderName, HeaderValue};

use crate::sync::lock;
use address::Address;

/// A server's URL, and the headers that every request to it carries.
#[derive(Clone)]
pub(super) struct Endpoint {
    address: Address,
    headers: HeaderMap,
}

impl Endpoint {
    /// Errors never quote what is wrong, since a misplaced colon can put a secret anywhere.
    pub(super) fn new(url: &str, headers: &[(String, String)]) -> Result<Self, String> {
        let (address, credentials) =
            Address::parse(url).ok_or("the URL is not valid: expected one such as https://example.com/mcp")?;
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
        if let Some(credentials) = credentials.filter(|_| !map.contains_key(AUTHORIZATION)) {
            map.try_insert(AUTHORIZATION, credentials).map_err(|_| "too many headers")?;
        }
        map.values_mut().for_each(|value| value.set_sensitive(true));
        Ok(Self { address, headers: map })
    }

    /// The URL without userinfo, query or fragment, for messages.
    pub(super) fn name(&self) -> String {
        self.address.name()
    }

    /// Acts as a stdio server until `input` ends. Then gives requests in flight a few seconds, ends
    /// the session and drops `output`.
    pub(super) fn serve(&self, input: PipeReader, output: PipeWriter) {
        bridge::Bridge::new(self.clone(), output).run(input);
    }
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
}
