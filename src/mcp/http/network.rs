//! What the environment decides: the proxy to go through, and the certificates to trust.

use std::sync::Arc;

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::{ClientBuilder, Proxy, Url};
use rustls::{ClientConfig, RootCertStore};

use super::endpoint::{Endpoint, SetupError};

const SOCKS_PORT: u16 = 1080;

/// Reads a variable.
type Environment<'e> = &'e dyn Fn(&str) -> Option<String>;

/// Redirects stay within the origin, so one choice of proxy holds for every request.
pub(super) fn builder(endpoint: &Endpoint, environment: Environment<'_>) -> Result<ClientBuilder, SetupError> {
    let proxy = proxy_for(endpoint, environment)?;
    // Reading the roots takes longer than a plain request.
    let uses_tls = proxy.iter().chain([&endpoint.url]).any(|url| url.scheme() == "https");
    let roots = if uses_tls { roots(environment)? } else { RootCertStore::empty() };
    // The provider is named here, since a library must not install one for the whole process.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds much faster than aws-lc")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    let builder = reqwest::Client::builder().tls_backend_preconfigured(tls).no_proxy();
    match proxy {
        Some(proxy) => Ok(builder.proxy(Proxy::all(proxy).map_err(|error| SetupError::Client(error.without_url()))?)),
        None => Ok(builder),
    }
}

/// reqwest's own reading differs from curl's: it prefers upper case, and ignores a proxy that it cannot use.
fn proxy_for(endpoint: &Endpoint, environment: Environment<'_>) -> Result<Option<Url>, SetupError> {
    let first = |names: &[&'static str]| {
        names.iter().find_map(|&name| Some((name, environment(name).filter(|value| !value.trim().is_empty())?)))
    };
    let own: &[&str] = match endpoint.url.scheme() {
        "https" => &["https_proxy", "HTTPS_PROXY"],
        // Under CGI, a request's `Proxy` header arrives as HTTP_PROXY.
        _ if environment("REQUEST_METHOD").is_some() => &["http_proxy"],
        _ => &["http_proxy", "HTTP_PROXY"],
    };
    let Some((name, value)) = first(own).or_else(|| first(&["all_proxy", "ALL_PROXY"])) else { return Ok(None) };
    if endpoint.is_loopback() || first(&["no_proxy", "NO_PROXY"]).is_some_and(|(_, list)| is_exempt(endpoint, &list)) {
        return Ok(None);
    }
    // The value is not quoted, since it may hold a password.
    parse_proxy(value.trim()).map(Some).ok_or(SetupError::Proxy(name))
}

fn is_exempt(endpoint: &Endpoint, list: &str) -> bool {
    let entries: Vec<&str> = list.split([',', ' ', '\t']).map(|entry| entry.trim_end_matches('.')).collect();
    // The matcher only tells whether it would use a proxy, so it is given one. It applies `*` to names alone.
    let matcher = Matcher::builder().all("proxy.invalid").no(entries.join(",")).build();
    let host = endpoint.url.host_str().unwrap_or_default().trim_end_matches('.');
    entries.contains(&"*") || format!("http://{host}").parse().is_ok_and(|uri| matcher.intercept(&uri).is_none())
}

fn parse_proxy(value: &str) -> Option<Url> {
    let (scheme, rest) = value.split_once("://").unwrap_or(("http", value));
    let scheme = if scheme.eq_ignore_ascii_case("socks") { "socks4" } else { scheme };
    let mut url = Url::parse(&format!("{scheme}://{rest}")).ok().filter(Url::has_host)?;
    match url.scheme() {
        "http" | "https" => {}
        "socks4" | "socks4a" | "socks5" | "socks5h" => url.set_port(url.port().or(Some(SOCKS_PORT))).ok()?,
        _ => return None,
    }
    Some(url)
}

/// The system's roots, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name in their place.
fn roots(environment: Environment<'_>) -> Result<RootCertStore, SetupError> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    if roots.is_empty() {
        let is_set = |name: &&str| environment(name).is_some_and(|value| !value.is_empty());
        if let Some(name) = ["SSL_CERT_FILE", "SSL_CERT_DIR"].into_iter().find(is_set) {
            return Err(SetupError::Certificates(name));
        }
        // Small container images come without any.
        roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    }
    Ok(roots)
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncReadExt;
    use tokio::net::TcpListener;

    use super::*;

    /// Who is reached for a URL at `api.mcp.test`, and with which first bytes. `@` in `variables` is the proxy.
    async fn route(scheme: &str, variables: &str) -> (&'static str, [u8; 3]) {
        let bind = async || TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (server, proxy) = (bind().await, bind().await);
        let (address, variables) =
            (server.local_addr().unwrap(), variables.replace('@', &proxy.local_addr().unwrap().to_string()));
        let environment =
            |name: &str| variables.split(';').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.into()));
        let endpoint = Endpoint::new(&format!("{scheme}://api.mcp.test:{}/", address.port()), &[]).unwrap();
        let client = builder(&endpoint, &environment).unwrap().resolve("api.mcp.test", address).build().unwrap();
        let mut request = tokio::spawn(client.get(endpoint.url).send());
        let (reached, accepted) = tokio::select! {
            accepted = server.accept() => ("server", accepted),
            accepted = proxy.accept() => ("proxy", accepted),
            outcome = &mut request => panic!("{variables}: {outcome:?}"),
        };
        let mut start = [0; 3];
        accepted.unwrap().0.read_exact(&mut start).await.unwrap();
        (reached, start)
    }

    #[tokio::test]
    async fn proxy_variables_are_read_as_curl_reads_them() {
        let (direct, forwarded) = (("server", *b"GET"), ("proxy", *b"GET"));
        let (tunnelled, socks) = (("proxy", *b"CON"), ("proxy", [5, 1, 0]));
        for (scheme, variables, expected) in [
            ("http", "HTTP_PROXY=http://@", forwarded),
            ("http", "http_proxy=@;HTTP_PROXY=socks5://@;ALL_PROXY=socks5://@", forwarded),
            ("http", "HTTPS_PROXY=@", direct),
            ("http", "HTTP_PROXY=@;REQUEST_METHOD=GET", direct),
            ("https", "HTTPS_PROXY=@", tunnelled),
            ("https", "HTTP_PROXY=@;ALL_PROXY=socks5h://@", socks),
            ("http", "http_proxy=;ALL_PROXY=socks5://@", socks),
            ("http", "ALL_PROXY=@;NO_PROXY=other.test, .MCP.test", direct),
            ("http", "ALL_PROXY=@;no_proxy=mcp.test.;NO_PROXY=other.test", direct),
            ("http", "ALL_PROXY=ftp://@;NO_PROXY=*", direct),
            ("http", "ALL_PROXY=@;NO_PROXY=cp.test", forwarded),
        ] {
            assert_eq!(route(scheme, variables).await, expected, "{scheme} with {variables}");
        }
    }

    #[test]
    fn addresses_are_exempted_by_range() {
        let endpoint = Endpoint::new("http://192.0.2.7/", &[]).unwrap();
        let lists = ["192.0.2.0/24", "192.0.2.7", "*", "192.0.2.8", "2.7"];
        assert_eq!(lists.map(|list| is_exempt(&endpoint, list)), [true, true, true, false, false]);
    }

    #[test]
    fn an_unusable_proxy_is_refused_and_not_quoted() {
        let endpoint = Endpoint::new("http://mcp.test/", &[]).unwrap();
        let refusal = proxy_for(&endpoint, &|name| (name == "ALL_PROXY").then(|| "ftp://me:SECRET@localhost".into()));
        assert_eq!(refusal.unwrap_err().to_string(), "ALL_PROXY is not the URL of an HTTP or SOCKS proxy");
    }
}
