//! Streams that stay open, or that have to be opened again.

use serde_json::json;

use super::mock::{Proxy, notification, ping, response, stateless};

#[test]
fn open_subscriptions_block_neither_a_call_nor_the_end() {
    let mut proxy = Proxy::start();
    let _open: Vec<_> =
        (1..=270).map(|id| proxy.post(&stateless(id, "subscriptions/listen", json!({}))).events("")).collect();
    proxy.post(&stateless(0, "tools/call", json!({"name": "t"}))).result(json!({}));
    assert_eq!(proxy.receive(), response(0, json!({})));
    assert!(proxy.child.wait().unwrap().success());
}

#[test]
fn the_get_stream_is_retried_while_the_server_is_unavailable() {
    let proxy = Proxy::start();
    proxy.handshake().reply("503 Service Unavailable", "");
    proxy.request().events("retry: 1\n\n");
    for _ in 0..6 {
        proxy.request().reply("503 Service Unavailable", "");
    }
    let (last, note) = (proxy.request(), notification("notifications/tools/list_changed", json!({})));
    assert!(last.line.starts_with("GET") && last.header("mcp-session-id") == Some("one"));
    let _open = last.events(&format!("data: {note}\n\n"));
    assert_eq!(proxy.receive(), note);
}

#[test]
fn a_call_is_polled_while_the_server_asks_but_not_while_it_fails() {
    let proxy = Proxy::start();
    proxy.handshake().reply("405 Method Not Allowed", "");
    proxy.post(&ping(1)).events("retry: 1\nid: p1\ndata:\n\n");
    for round in 0..30 {
        let poll = proxy.request();
        assert_eq!(poll.header("last-event-id"), Some("p1"));
        poll.events(if round < 15 { "retry: 1\n\n" } else { "" });
    }
    proxy.request().events(&format!("data: {}\n\n", response(1, json!({}))));
    assert_eq!(proxy.receive(), response(1, json!({})));

    proxy.post(&ping(2)).events("retry: 1\nid: p2\ndata:\n\n");
    for _ in 0..5 {
        proxy.request().reply("503 Service Unavailable", "");
    }
    proxy.assert_error(2, "no JSON-RPC response");
}
