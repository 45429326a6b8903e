//! Tools whose `x-mcp-header` annotations are not valid.

use std::thread;

use serde_json::{Value, json};

use super::mock::{Proxy, mock, request, response, stateless};
use crate::support::Sandbox;

fn tool(name: &str, properties: Value) -> Value {
    json!({"name": name, "inputSchema": {"type": "object", "properties": properties}})
}

fn marked(kind: &str, header: &str) -> Value {
    json!({"type": kind, "x-mcp-header": header})
}

fn valid() -> [Value; 2] {
    let nested = json!({"type": "object", "properties": {"b": marked("integer", "B")}});
    [
        tool("marked", json!({"a": marked("string", "A"), "nested": nested})),
        tool("lookalike", json!({"x-mcp-header": {"type": "object", "default": {"x-mcp-header": ""}}})),
    ]
}

fn page() -> Value {
    let [first, second] = valid();
    let tools = [
        tool("empty", json!({"a": marked("string", "")})),
        first,
        tool("spaced", json!({"a": marked("string", "A B")})),
        tool("number", json!({"a": marked("number", "A")})),
        tool("twice", json!({"a": marked("string", "A"), "b": marked("string", "a")})),
        second,
        tool("unreachable", json!({"a": {"type": "array", "items": marked("string", "A")}})),
    ];
    json!({"tools": tools, "ttlMs": 5})
}

#[test]
fn they_are_dropped_in_every_form_of_reply() {
    let (proxy, kept) = (Proxy::start(), json!({"tools": valid(), "ttlMs": 5}));
    let list = |id| stateless(id, "tools/list", json!({}));
    proxy.post(&list(1)).result(page());
    assert_eq!(proxy.receive(), response(1, kept.clone()));
    proxy.post(&list(2)).events(&format!("data: {}\n\n", response(2, page())));
    assert_eq!(proxy.receive(), response(2, kept.clone()));
    proxy.post(&json!([list(3), list(4)])).json("200 OK", &json!([response(4, page()), response(3, page())]));
    assert_eq!(proxy.receive(), json!([response(4, kept.clone()), response(3, kept)]));
}

#[test]
fn they_stay_in_a_session_which_has_no_such_headers() {
    let proxy = Proxy::start();
    proxy.handshake().reply("405 Method Not Allowed", "");
    proxy.post(&request(1, "tools/list", json!({}))).result(page());
    assert_eq!(proxy.receive()["result"]["tools"].as_array().unwrap().len(), 7);
}

#[test]
fn fetch_keeps_them_so_that_they_can_be_checked() {
    let (origin, requests) = mock();
    thread::spawn(move || {
        for request in requests {
            match request.body["method"].as_str() {
                Some("server/discover") => request.result(json!({"capabilities": {"tools": {}}})),
                Some("tools/list") => request.result(page()),
                _ => drop(request.reply("400 Bad Request", "")),
            }
        }
    });
    assert_eq!(Sandbox::new().run(&format!("fetch --url {origin}/mcp")).json()["tools"], page()["tools"]);
}
