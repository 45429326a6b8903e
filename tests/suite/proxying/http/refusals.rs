//! Servers that need what only mcp-remote does: OAuth, or the legacy HTTP+SSE transport.

use super::mock::{Proxy, SECRET, error, ping};

#[test]
fn the_scope_of_a_challenge_is_kept() {
    let proxy = Proxy::start();
    let quoting = format!(r#"Bearer scope="{SECRET}""#);
    for (challenge, words) in [
        (r#"Bearer error="insufficient_scope", scope="files:read files:write""#, "scope `files:read files:write`"),
        (r#"Bearer error_description="no \", scope=x", Scope = "a,b""#, "scope `a,b`"),
        ("Basic realm=x\r\nWWW-Authenticate: Bearer scope=admin", "scope `admin`"),
        (r#"Bearer old_scope="x", scope="""#, "403 Forbidden; pass credentials"),
        (&quoting, "scope `[redacted]`"),
    ] {
        proxy.post(&ping(1)).reply(&format!("403 Forbidden\r\nWWW-Authenticate: {challenge}"), "");
        proxy.assert_error(1, words);
    }
    proxy.post(&ping(2)).json("403 Forbidden\r\nWWW-Authenticate: Bearer scope=admin", &error(-32603, "No"));
    proxy.assert_error(2, "scope `admin`");
}

#[test]
fn mcp_remote_is_named_for_oauth_and_for_the_legacy_transport() {
    let proxy = Proxy::start();
    proxy.post(&ping(1)).json("401 Unauthorized", &error(-32603, "Sign in"));
    proxy.assert_error(1, "mcp-remote for OAuth");
    for status in ["400 Bad Request", "404 Not Found", "405 Method Not Allowed"] {
        proxy.post(&ping(2)).reply(status, "");
        proxy.assert_error(2, "HTTP+SSE server, chain through mcp-remote");
    }
    let _still_open = proxy.post(&ping(3)).events("event: endpoint\ndata: /messages?session=1\n\n");
    proxy.assert_error(3, "HTTP+SSE server, chain through mcp-remote");
}
