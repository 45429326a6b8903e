//! Streamable HTTP through the binary. Each test plays the client, and the server on loopback.

mod invalid_tools;
pub mod mock;
mod network;
mod refusals;
mod streams;
mod unframed;

use std::io::Read;
use std::thread;

use serde_json::json;

use crate::support::{Sandbox, text_result};
use mock::{Proxy, Request, SECRET, error, mock, notification, ping, response, stateless};

#[test]
fn a_session_is_named_in_every_request_and_deleted_at_the_end() {
    let mut proxy = Proxy::start();
    proxy.handshake().reply("405 Method Not Allowed", "");
    let call = proxy.post(&ping(1));
    assert_eq!(call.header("mcp-session-id"), Some("one"));
    assert_eq!(call.header("mcp-protocol-version"), Some("2025-06-18"));
    assert_eq!(call.header("x-team"), Some("blue"));
    assert_eq!(call.headers["authorization"], format!("Bearer {SECRET}"));
    drop(proxy.child.stdin.take());
    call.result(json!({}));
    assert_eq!(proxy.receive(), response(1, json!({})));
    let delete = proxy.request();
    assert!(delete.line.starts_with("DELETE /mcp") && delete.header("mcp-session-id") == Some("one"));
    delete.reply("200 OK", "");
    assert!(proxy.child.wait().unwrap().success());
}

#[test]
fn replies_keep_their_bytes_but_for_line_breaks() {
    let proxy = Proxy::start();
    proxy.post(&ping(1)).reply("200 OK", "{\"id\": 1.0,\n\"result\":{\"n\":1e999,\"s\":\"\\ud800\"}}\n");
    assert_eq!(proxy.line(), r#"{"id": 1.0, "result":{"n":1e999,"s":"\ud800"}}"#);
    let events =
        ": hello\r\n\r\ndata: junk\n\ndata: {\"method\":\"x\"}\r\rdata:{\"id\":2,\r\ndata: \"result\":null}\n\n";
    let _still_open = proxy.post(&ping(2)).events(events);
    assert_eq!([proxy.line(), proxy.line()], [r#"{"method":"x"}"#, r#"{"id":2, "result":null}"#]);
}

#[test]
fn large_messages_pass_in_both_forms() {
    let proxy = Proxy::start();
    let large = |id| response(id, text_result(&"x".repeat(11 << 20))).to_string();
    proxy.post(&ping(1)).reply("200 OK", &large(1));
    assert!(proxy.line() == large(1));
    proxy.post(&ping(2)).events(&format!("data: {}\n\n", large(2)));
    assert!(proxy.line() == large(2));
}

#[test]
fn requests_finish_out_of_order_and_a_response_passes_those_that_wait() {
    let proxy = Proxy::start();
    let mut held: Vec<Request> = (1..=256).map(|id| proxy.post(&ping(id))).collect();
    (257..=262).for_each(|id| proxy.send(&ping(id)));
    proxy.post(&response("asked", json!({}))).reply("202 Accepted", "");
    for round in 0..262 {
        let last = held.pop().unwrap();
        let id = last.body["id"].clone();
        last.result(json!({}));
        assert_eq!(proxy.receive(), response(id, json!({})));
        held.extend((round < 6).then(|| proxy.request()));
    }
}

#[test]
fn streams_are_resumed_from_the_last_event() {
    let proxy = Proxy::start();
    let note = notification("notifications/tools/list_changed", json!({}));
    proxy.handshake().events(&format!("retry: 1\nid: g1\ndata: {note}\n\n"));
    assert_eq!(proxy.receive(), note);
    let listening = proxy.request();
    assert_eq!(listening.header("last-event-id"), Some("g1"));

    proxy.post(&ping(1)).events("retry: 1\nid: p1\ndata:\n\nid: p2\ndata: {\"cut");
    let resumed = proxy.request();
    assert!(resumed.line.starts_with("GET") && resumed.header("last-event-id") == Some("p1"));
    resumed.events(&format!("data: {}\n\n", response(1, json!({}))));
    assert_eq!(proxy.receive(), response(1, json!({})));
}

#[test]
fn an_expired_session_is_renewed_once_and_silently() {
    let proxy = Proxy::start();
    proxy.handshake().reply("405 Method Not Allowed", "");
    for expired in [proxy.post(&ping(1)), proxy.post(&ping(2))] {
        expired.json("404 Not Found", &error(-32001, "Session not found"));
    }
    proxy.accept_handshake("two");
    let mut retried: Vec<Request> = (0..3).map(|_| proxy.request()).collect();
    assert!(retried.iter().all(|request| request.header("mcp-session-id") == Some("two")));
    retried.sort_by_key(|request| request.body["id"].as_u64());
    retried.remove(1).result(json!({}));
    assert_eq!(proxy.receive(), response(1, json!({})));
    retried.remove(1).reply("404 Not Found", "");
    proxy.assert_error(2, "404");
}

#[test]
fn stateless_requests_are_mirrored_in_headers() {
    let proxy = Proxy::start();
    let marked = |name: &str| json!({"x-mcp-header": name});
    let properties = json!({"a": marked("A"), "b": {"properties": {"c": marked("C")}}, "d": marked("D")});
    let tools = json!({"tools": [{"name": "é", "inputSchema": {"type": "object", "properties": properties}}]});
    let call =
        |id| stateless(id, "tools/call", json!({"name": "é", "arguments": {"a": " x", "b": {"c": 7}, "d": null}}));

    // The schema is unknown, so the proxy lists the tools itself.
    proxy.post(&call(1)).json("400 Bad Request", &error(-32020, "Header mismatch"));
    let list = proxy.request();
    assert_eq!(list.header("mcp-method"), Some("tools/list"));
    list.result(tools);
    let retried = proxy.request();
    let names = ["protocol-version", "method", "name", "param-a", "param-c", "param-d"];
    assert_eq!(
        names.map(|name| retried.header(&format!("mcp-{name}")).unwrap_or("absent")),
        ["2026-07-28", "tools/call", "=?base64?w6k=?=", "=?base64?IHg=?=", "7", "absent"]
    );
    retried.result(text_result("done"));
    assert_eq!(proxy.receive(), response(1, text_result("done")));

    let schema = json!({"type": "object", "properties": {"a": marked("New")}});
    proxy.post(&stateless(2, "tools/list", json!({}))).result(json!({"tools": [{"name": "é", "inputSchema": schema}]}));
    assert_eq!(proxy.receive()["id"], 2);
    let later = proxy.post(&call(3));
    assert!(later.header("mcp-param-new").is_some() && later.header("mcp-param-a").is_none());
    assert_eq!(proxy.post(&stateless(4, "tasks/get", json!({"taskId": "t1"}))).header("mcp-name"), Some("t1"));
}

#[test]
fn a_stateless_initialize_has_its_headers() {
    let proxy = Proxy::start();
    let request = proxy.post(&stateless(1, "initialize", json!({})));
    let headers = ["mcp-protocol-version", "mcp-method"].map(|name| request.header(name));
    assert_eq!(headers, [Some("2026-07-28"), Some("initialize")]);
}

#[test]
fn cancelling_closes_the_stream_and_only_a_session_is_told() {
    let cancel = notification("notifications/cancelled", json!({"requestId": 1}));
    let proxy = Proxy::start();
    let mut silent = proxy.post(&stateless(1, "tools/call", json!({"name": "slow"})));
    proxy.send(&cancel);
    assert_eq!(silent.socket.read(&mut [0]).unwrap(), 0);
    proxy.post(&stateless(2, "server/discover", json!({}))).result(json!({}));
    assert_eq!(proxy.receive()["id"], 2);

    let proxy = Proxy::start();
    proxy.handshake().reply("405 Method Not Allowed", "");
    let _slow = proxy.post(&ping(1));
    assert_eq!(proxy.post(&cancel).header("mcp-session-id"), Some("one"));
}

#[test]
fn failures_become_errors_for_their_request() {
    let proxy = Proxy::start();
    proxy.post(&ping(1)).reply("502 Bad Gateway", SECRET);
    proxy.assert_error(1, "502");
    proxy.post(&ping(2)).json("401 Unauthorized", &json!({"error": "invalid_token"}));
    proxy.assert_error(2, "mcp-remote");
    proxy.post(&ping(3)).json("403 Forbidden", &error(-32603, &format!("bad token {SECRET}")));
    proxy.assert_error(3, "--header");
    proxy.post(&ping(4)).events(": nothing\n\n");
    proxy.assert_error(4, "no JSON-RPC response");
    proxy.post(&ping(5)).reply("200 OK", "<html>");
    proxy.assert_error(5, "no JSON-RPC response");
    drop(proxy.post(&ping(6)));
    proxy.assert_error(6, "failed");
    proxy.post(&ping(7)).json("400 Bad Request", &error(-32022, "Unsupported"));
    assert_eq!(
        proxy.receive(),
        json!({"jsonrpc": "2.0", "id": 7, "error": {"code": -32022, "message": "Unsupported"}})
    );
}

#[test]
fn every_request_of_a_batch_is_answered() {
    let proxy = Proxy::start();
    let both = json!([response(2, json!({})), response(1, json!({}))]);
    proxy.post(&json!([ping(1), ping(2)])).json("200 OK", &both);
    assert_eq!(proxy.receive(), both);
    proxy.post(&json!([ping(3), ping(4)])).events(&format!("data: {}\n\n", response(4, json!({}))));
    assert_eq!(proxy.receive()["id"], 4);
    let rest = proxy.receive();
    assert!(rest[0]["id"] == 3 && rest[0]["error"].is_object() && rest[1].is_null(), "{rest}");
}

#[test]
fn nothing_goes_to_another_origin_or_through_a_proxy() {
    let (other, strays) = mock();
    let proxy = Proxy::with(|command| {
        command.env("ALL_PROXY", &other).env("HTTP_PROXY", &other).env_remove("NO_PROXY").env_remove("no_proxy");
    });
    proxy.post(&ping(1)).reply("307 Temporary Redirect\r\nLocation: /mcp/", "");
    let moved = proxy.request();
    assert!(moved.line == "POST /mcp/" && moved.body == ping(1) && moved.header("authorization").is_some());
    moved.reply(&format!("308 Permanent Redirect\r\nLocation: {other}/?{SECRET}"), "");
    proxy.assert_error(1, "another origin");
    proxy.post(&ping(2)).reply(&format!("302 Found\r\nLocation: {other}/"), "");
    proxy.assert_error(2, "302");
    assert!(strays.try_recv().is_err());
}

#[test]
fn relative_redirects_are_followed_five_times() {
    let proxy = Proxy::start();
    let mut request = proxy.post(&ping(1));
    let steps = [("v1/old/mcp", "/v1/old/mcp"), ("../new/mcp", "/v1/new/mcp"), ("?a=b", "/v1/new/mcp?a=b")];
    for (location, path) in steps.into_iter().chain([("./", "/v1/new/"), ("../../../x", "/x")]) {
        request.reply(&format!("307 Temporary Redirect\r\nLocation: {location}"), "");
        request = proxy.request();
        assert_eq!(
            (&request.line, &request.body, request.header("referer")),
            (&format!("POST {path}"), &ping(1), None)
        );
    }
    request.reply("308 Permanent Redirect\r\nLocation: /", "");
    proxy.assert_error(1, "too many redirects");
}

#[test]
fn a_reply_of_any_depth_answers_its_request() {
    let proxy = Proxy::start();
    let deep = format!(r#"{{"result":{{"a":{}{}}},"id":1}}"#, "[".repeat(5000), "]".repeat(5000));
    proxy.post(&ping(1)).reply("200 OK", &deep);
    assert!(proxy.line() == deep);
}

#[test]
fn the_proxy_ends_though_a_request_is_never_answered() {
    let mut proxy = Proxy::start();
    let mut stream = proxy.post(&ping(1)).events("");
    assert!(proxy.child.wait().unwrap().success());
    proxy.assert_error(1, "closed before it answered");
    assert_eq!(stream.read(&mut [0]).unwrap_or(0), 0);
}

#[test]
fn fetch_reports_a_refusal_without_the_secrets() {
    let (origin, requests) = mock();
    thread::spawn(move || {
        for request in requests {
            // `me:s3cr3t-t0ken`
            let known = request.header("authorization") == Some("Basic bWU6czNjcjN0LXQwa2Vu");
            request.reply(if known { "403 Forbidden" } else { "401 Unauthorized" }, "");
        }
    });
    let url = origin.replace("//", &format!("//me:{SECRET}@"));
    let run = Sandbox::new().run(&format!("fetch --url {url}/mcp?key={SECRET}"));
    run.assert_refused(&["HTTP 403", &format!("{origin}/mcp")]);
    assert!(!run.stderr.contains(SECRET), "{}", run.stderr);
}
