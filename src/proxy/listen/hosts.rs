//! The defence against web pages that reach for this server, directly or by DNS rebinding.

use std::net::IpAddr;

use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue};

/// The name of the header for which a request is refused.
pub(super) fn foreign_header(headers: &HeaderMap, allowed: &[String]) -> Option<&'static str> {
    let is_ours = |host: &str| {
        host == "localhost"
            || host.parse::<IpAddr>().is_ok_and(|ip| ip.to_canonical().is_loopback())
            || allowed.iter().any(|name| name.trim_end_matches('.').eq_ignore_ascii_case(host))
    };
    // Rebinding needs a name, so any address may stand in `Host`.
    let is_our_host = |value: &HeaderValue| {
        value.to_str().ok().and_then(host_in).is_some_and(|host| is_ours(&host) || host.parse::<IpAddr>().is_ok())
    };
    let is_our_origin = |value: &HeaderValue| {
        value.to_str().ok().and_then(|origin| host_in(origin.split_once("://")?.1)).is_some_and(|host| is_ours(&host))
    };
    if !headers.contains_key(HOST) || !headers.get_all(HOST).iter().all(is_our_host) {
        return Some("Host");
    }
    (!headers.get_all(ORIGIN).iter().all(is_our_origin)).then_some("Origin")
}

fn host_in(authority: &str) -> Option<String> {
    let parsed = authority.parse::<Authority>().ok().filter(|_| !authority.contains('@'))?;
    Some(parsed.host().trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_names_pass() {
        let check = |host: &str, origin: Option<&str>| {
            let given = [(HOST, host)].into_iter().chain(origin.map(|origin| (ORIGIN, origin)));
            foreign_header(&given.map(|(name, value)| (name, value.parse().unwrap())).collect(), &["Mcp.test".into()])
        };
        for host in ["localhost:1", "[::1]:1", "192.0.2.1", "MCP.test.:443"] {
            assert_eq!(check(host, None), None, "{host}");
        }
        for host in ["", "a.test", "localhost.a.test", "a.test@localhost", "a.mcp.test"] {
            assert_eq!(check(host, None), Some("Host"), "{host}");
        }
        for origin in ["http://localhost:6274", "http://[::1]", "https://mcp.test"] {
            assert_eq!(check("localhost", Some(origin)), None, "{origin}");
        }
        for origin in ["null", "", "http://192.0.2.1", "https://a.test", "https://a.test/://localhost"] {
            assert_eq!(check("localhost", Some(origin)), Some("Origin"), "{origin}");
        }
    }
}
