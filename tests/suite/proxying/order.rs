//! What waits for a list of the proxy's own: its order, and a list that changes. The test plays a server at a URL.

use serde_json::{Value, json};

use super::http::mock::{Proxy, SECRET, notification, ping, request, response};

fn choice(value: &str) -> Value {
    json!({"tools": [{"name": "choose", "inputSchema": {"type": "object", "properties": {"pick": {"const": value}}}}]})
}

fn call(id: u32, pick: &str) -> Value {
    request(id, "tools/call", json!({"name": "choose", "arguments": {"pick": pick}}))
}

fn checking() -> Proxy {
    Proxy::with(|command| _ = command.args(["--calls", "check"]))
}

#[test]
fn an_id_that_comes_back_as_a_string_is_one_reply() {
    let proxy = Proxy::start();
    proxy.post(&ping(1)).json("200 OK", &response("1", json!({})));
    assert_eq!(proxy.receive(), response("1", json!({})));
    proxy.post(&ping(2)).result(json!({}));
    assert_eq!(proxy.receive(), response(2, json!({})));
}

#[test]
fn an_error_that_quotes_a_secret_loses_it_whatever_its_status() {
    let proxy = Proxy::start();
    proxy
        .post(&ping(1))
        .json("200 OK", &json!({"id": 1, "error": {"code": 1, "message": format!("bad key {SECRET}")}}));
    assert_eq!(proxy.receive()["error"]["message"], "bad key [redacted]");
}

#[test]
fn calls_are_judged_by_the_new_list_once_it_has_changed() {
    let proxy = checking();
    proxy.send(&call(1, "old"));
    proxy.request().result(choice("old"));
    let changed = notification("notifications/tools/list_changed", json!({}));
    proxy.request().events(&format!("data: {changed}\n\ndata: {}\n\n", response(1, json!({}))));
    assert_eq!([proxy.receive(), proxy.receive()], [changed, response(1, json!({}))]);

    proxy.send(&call(2, "old"));
    proxy.request().result(choice("new"));
    assert_eq!(proxy.receive()["result"]["isError"], true);
    assert_eq!(proxy.post(&call(3, "new")).body["id"], 3);
}

#[test]
fn a_result_of_a_tool_that_was_never_listed_keeps_to_its_output_schema() {
    let proxy = Proxy::capping(|_| {});
    let counts: serde_json::Map<_, _> = (0..9000).map(|n| (format!("shelf {n}"), json!(n))).collect();
    proxy
        .post(&request(1, "tools/call", json!({"name": "count"})))
        .result(json!({"content": [], "structuredContent": counts}));
    let schema = json!({"type": "object", "additionalProperties": {"type": "integer"}});
    proxy
        .request()
        .result(json!({"tools": [{"name": "count", "inputSchema": {"type": "object"}, "outputSchema": schema}]}));
    let data = proxy.receive()["result"]["structuredContent"].take();
    assert!(crate::support::accepts(&schema, &data) && (100..9000).contains(&data.as_object().unwrap().len()));
}

#[cfg(unix)]
#[test]
fn a_burst_of_calls_keeps_its_order_behind_the_list() {
    let sandbox = crate::support::Sandbox::new();
    // The server answers the list late, and then echoes the calls.
    let id = r#"$(echo "$line" | sed 's/.*"id":\("[^"]*"\).*/\1/')"#;
    sandbox.write("list", choice("a").to_string());
    sandbox.write(
        "server.sh",
        format!("read -r line; sleep 0.3; echo \"{{\\\"id\\\":{id},\\\"result\\\":$(cat list)}}\"; cat"),
    );
    let calls: String = (0..1500).map(|id| format!("{}\n", call(id, "a"))).collect();
    assert!(sandbox.pipe("proxy --calls check -- sh server.sh", &calls).stdout.starts_with(&calls));
}
