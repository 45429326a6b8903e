//! URLs: what may be shown of one, and where a redirect may lead.

use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use ureq::http::{HeaderValue, Uri};

/// An HTTP or HTTPS URL without userinfo.
#[derive(Clone)]
pub(super) struct Address(Uri);

impl Address {
    /// The address, and its userinfo as the value of an `Authorization` header.
    pub fn parse(url: &str) -> Option<(Self, Option<HeaderValue>)> {
        let uri: Uri = url.trim().parse().ok()?;
        let scheme = uri.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"))?;
        let authority = uri.authority()?.as_str();
        let (userinfo, place) = authority.rsplit_once('@').map_or((None, authority), |(a, b)| (Some(a), b));
        let host = uri.host().filter(|host| !host.is_empty())?;
        // `Uri` takes a port that is no number for none at all.
        if place != host && uri.port_u16().is_none() {
            return None;
        }
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        let address = Self(format!("{scheme}://{place}{}{query}", uri.path()).parse().ok()?);
        let credentials = userinfo.and_then(|userinfo| {
            let mut pair: Vec<u8> = percent_decode_str(userinfo).collect();
            pair.extend((!userinfo.contains(':')).then_some(b':'));
            format!("Basic {}", BASE64_STANDARD.encode(pair)).try_into().ok()
        });
        Some((address, credentials))
    }

    pub fn uri(&self) -> &Uri {
        &self.0
    }

    pub fn name(&self) -> String {
        format!("{}{}", self.root(), self.0.path())
    }

    pub fn is_loopback(&self) -> bool {
        let host = self.host();
        match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(ip) => ip.to_canonical().is_loopback() || ip.is_unspecified(),
            Err(_) => host.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        }
    }

    /// Where a `Location` header points, unless that is another origin.
    pub fn follow(&self, location: &str) -> Option<Self> {
        let first_segment = location.split(['/', '?', '#']).next().unwrap_or_default();
        let url = match location.as_bytes() {
            _ if first_segment.contains(':') => location.to_owned(),
            [b'/', b'/', ..] => format!("{}:{location}", self.scheme()),
            [b'/', ..] => self.root() + location,
            [] | [b'?' | b'#', ..] => self.name() + location,
            _ => format!("{}/{location}", self.name().rsplit_once('/')?.0),
        };
        let (next, _) = Self::parse(&url)?;
        (next.origin() == self.origin()).then_some(next)
    }

    fn origin(&self) -> (&str, String, u16) {
        let usual = if self.scheme() == "https" { 443 } else { 80 };
        (self.scheme(), self.host(), self.0.port_u16().unwrap_or(usual))
    }

    fn root(&self) -> String {
        format!("{}://{}", self.scheme(), self.0.authority().map_or("", |authority| authority.as_str()))
    }

    fn scheme(&self) -> &str {
        self.0.scheme_str().unwrap_or_default()
    }

    fn host(&self) -> String {
        self.0.host().unwrap_or_default().to_ascii_lowercase()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(url: &str) -> Address {
        Address::parse(url).unwrap().0
    }

    #[test]
    fn redirects_stay_within_the_origin() {
        let follow = |location| address("https://a.test/v1/mcp?k=1").follow(location).map(|next| next.0.to_string());
        assert_eq!(follow("/mcp/").unwrap(), "https://a.test/mcp/");
        assert_eq!(follow("next?a=b:c").unwrap(), "https://a.test/v1/next?a=b:c");
        assert_eq!(follow("https://a.test:443/x").unwrap(), "https://a.test:443/x");
        for other in ["//b.test/", "http://a.test/", "https://a.test:444/", "https://a.test@b.test/", "file:///x"] {
            assert_eq!(follow(other), None, "{other}");
        }
    }

    #[test]
    fn loopback_is_recognised() {
        for host in ["localhost:1", "app.LOCALHOST", "127.0.0.2", "[::1]:1", "[::ffff:127.0.0.1]"] {
            assert!(address(&format!("http://{host}")).is_loopback(), "{host}");
        }
        assert!(!address("http://localhost.a.test").is_loopback());
    }

    #[test]
    fn malformed_urls_are_refused() {
        for url in ["", "a.test/mcp", "http://", "http://a.test:99999/", "http://me:pass/word@a.test", "ws://a.test"] {
            assert!(Address::parse(url).is_none(), "{url}");
        }
    }
}
