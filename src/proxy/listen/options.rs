//! [`ListenOptions`]: whom a listener serves, and how much.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use sha2::{Digest, Sha256};

use crate::{InputError, Server};

/// Whom [`Session::listen`](crate::proxy::Session::listen) serves, and how much.
#[derive(Clone)]
#[non_exhaustive]
pub struct ListenOptions {
    /// Names, without a port, that `Host` and `Origin` may have besides `localhost`.
    pub allowed_hosts: Vec<String>,
    /// A bearer token that every request must carry. It is not passed on to the server.
    pub token: Option<String>,
    /// Serve anybody who reaches the address, even outside loopback.
    pub no_auth: bool,
    /// The most bytes in a request's body. By default 4 MiB.
    pub max_body_bytes: usize,
    /// The most sessions and stateless credentials at once. By default 256.
    pub max_sessions: usize,
    /// A session with no request or stream open for this long is ended. By default 30 minutes.
    pub idle_timeout: Duration,
    /// How long calls in flight get to finish after an interruption. By default 20 seconds.
    pub drain_timeout: Duration,
}

impl Default for ListenOptions {
    fn default() -> Self {
        Self {
            allowed_hosts: Vec::new(),
            token: None,
            no_auth: false,
            max_body_bytes: 4 << 20,
            max_sessions: 256,
            idle_timeout: Duration::from_secs(30 * 60),
            drain_timeout: Duration::from_secs(20),
        }
    }
}

/// The token is left out.
impl fmt::Debug for ListenOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("ListenOptions"))
            .field("allowed_hosts", &self.allowed_hosts)
            .field("no_auth", &self.no_auth)
            .field("max_body_bytes", &self.max_body_bytes)
            .field("max_sessions", &self.max_sessions)
            .field("idle_timeout", &self.idle_timeout)
            .field("drain_timeout", &self.drain_timeout)
            .finish_non_exhaustive()
    }
}

impl ListenOptions {
    /// Sets [`token`](Self::token).
    #[must_use]
    pub fn with_token(self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    /// Adds to [`allowed_hosts`](Self::allowed_hosts).
    #[must_use]
    pub fn with_allowed_host(mut self, name: impl Into<String>) -> Self {
        self.allowed_hosts.push(name.into());
        self
    }

    /// Refuses to lend a command or a credential to whoever can reach `address`, unless the operator has said so.
    pub(crate) fn check(&self, server: &Server, address: SocketAddr) -> Result<(), InputError> {
        if address.ip().to_canonical().is_loopback() || self.token.is_some() || self.no_auth || !server.lends_access() {
            return Ok(());
        }
        let cause = "anybody who reaches this address could use the server with your command or your credential; \
                     add --require-token-env VARIABLE, or --no-auth if something else guards the address";
        Err(InputError::new(&address.to_string(), cause))
    }

    /// Whether a request carries the token, if one is required.
    pub(super) fn admits(&self, headers: &HeaderMap) -> bool {
        let given = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        // Digests are compared, so the time that it takes tells nothing of the token.
        self.token
            .as_ref()
            .is_none_or(|token| given.is_some_and(|given| Sha256::digest(given) == Sha256::digest(token)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outside_loopback_nothing_of_the_operators_is_lent_unasked() {
        let url = |url: &str, headers: &[(String, String)]| Server::url(url, headers).unwrap();
        let is_allowed =
            |options: &ListenOptions, server: &Server, ip: [u8; 4]| options.check(server, (ip, 80).into()).is_ok();
        let (plain, guarded) = (ListenOptions::default(), ListenOptions::default().with_token("SECRET"));
        let lending = [
            Server::command("serve", ["x"]),
            url("http://a.test/mcp", &[("X-Key".into(), "k".into())]),
            url("http://me:pw@a.test/mcp", &[]),
            url("http://a.test/mcp?key=k", &[]),
        ];
        for server in &lending {
            assert!(!is_allowed(&plain, server, [0; 4]) && is_allowed(&plain, server, [127, 0, 0, 1]));
            assert!(is_allowed(&guarded, server, [0; 4]));
        }
        assert!(
            is_allowed(&plain, &url("http://a.test/mcp", &[]), [0; 4]) && !format!("{guarded:?}").contains("SECRET")
        );
    }
}
