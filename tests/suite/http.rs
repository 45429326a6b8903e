//! Streamable HTTP through the binary. Each test plays the client, and the server on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Sandbox, text_result};

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);
const SECRET: &str = "s3cr3t-t0ken";

/// An HTTP request that waits for the test to answer it.
struct Request {
    line: String,
    headers: HashMap<String, String>,
    body: Value,
    socket: TcpStream,
}

impl Request {
    fn read(socket: TcpStream) -> Option<Self> {
        socket.set_read_timeout(Some(PATIENCE)).ok()?;
        let mut reader = BufReader::new(&socket);
        let mut head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let line = head.next()?.replace(" HTTP/1.1", "");
        let header = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
        let headers: HashMap<_, _> = head.filter_map(header).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).ok()?;
        Some(Self { line, headers, body: serde_json::from_slice(&body).unwrap_or_default(), socket })
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// `head` is the status and any headers. The body ends when the returned socket is dropped.
    fn reply(mut self, head: &str, body: &str) -> TcpStream {
        self.socket.write_all(format!("HTTP/1.1 {head}\r\nConnection: close\r\n\r\n{body}").as_bytes()).unwrap();
        self.socket
    }

    fn json(self, status: &str, body: &Value) {
        self.reply(&format!("{status}\r\nContent-Type: application/json"), &body.to_string());
    }

    fn result(self, result: Value) {
        let body = response(self.body["id"].clone(), result);
        self.json("200 OK", &body);
    }

    fn events(self, body: &str) -> TcpStream {
        self.reply("200 OK\r\nContent-Type: text/event-stream", body)
    }
}

fn mock() -> (String, Receiver<Request>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (origin, (sender, requests)) = (format!("http://{}", listener.local_addr().unwrap()), channel());
    thread::spawn(move || {
        listener.incoming().flatten().filter_map(Request::read).try_for_each(|r| sender.send(r).ok())
    });
    (origin, requests)
}

struct Proxy {
    child: Child,
    lines: Receiver<String>,
    requests: Receiver<Request>,
    _sandbox: Sandbox,
}

impl Proxy {
    fn start() -> Self {
        Self::with(|_| {})
    }

    fn with(adjust: impl FnOnce(&mut Command)) -> Self {
        let (sandbox, (origin, requests)) = (Sandbox::new(), mock());
        let mut command = sandbox.command(&format!("proxy --no-result-cap --url {origin}/mcp?key=query-{SECRET}"));
        command.args(["--header", "X-Team: blue", "--header-env", "Authorization=TOKEN"]);
        adjust(command.env("TOKEN", format!("Bearer {SECRET}")));
        let mut child = command.spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, lines, requests, _sandbox: sandbox }
    }

    fn send(&self, message: &Value) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    #[track_caller]
    fn request(&self) -> Request {
        self.requests.recv_timeout(PATIENCE).unwrap()
    }

    #[track_caller]
    fn post(&self, message: &Value) -> Request {
        self.send(message);
        let request = self.request();
        assert_eq!(request.body, *message);
        request
    }

    #[track_caller]
    fn line(&self) -> String {
        self.lines.recv_timeout(PATIENCE).unwrap()
    }

    #[track_caller]
    fn receive(&self) -> Value {
        serde_json::from_str(&self.line()).unwrap()
    }

    #[track_caller]
    fn assert_error(&self, id: u32, words: &str) {
        let reply = self.receive();
        assert_eq!(reply["id"], id, "{reply}");
        assert!(reply["error"]["message"].as_str().unwrap().contains(words), "{reply}");
        assert!(!reply.to_string().contains(SECRET), "{reply}");
    }

    /// Opens the session `one`, and returns the request for the GET stream.
    fn handshake(&self) -> Request {
        self.send(&request(0, "initialize", json!({"protocolVersion": "2025-11-25"})));
        self.send(&notification("notifications/initialized", json!({})));
        self.accept_handshake("one");
        assert_eq!(self.receive()["id"], 0);
        self.request()
    }

    fn accept_handshake(&self, session: &str) {
        let first = self.request();
        assert_eq!((first.body["method"].as_str(), first.header("mcp-session-id")), (Some("initialize"), None));
        let body = response(0, json!({"protocolVersion": "2025-06-18"}));
        first.json(&format!("200 OK\r\nMcp-Session-Id: {session}"), &body);
        let second = self.request();
        assert_eq!(second.body["method"], "notifications/initialized");
        assert_eq!(second.header("mcp-session-id"), Some(session));
        second.reply("202 Accepted", "");
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn request(id: u32, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn ping(id: u32) -> Value {
    request(id, "ping", json!({}))
}

fn stateless(id: u32, method: &str, mut params: Value) -> Value {
    params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28"});
    request(id, method, params)
}

fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

fn response(id: impl Into<Value>, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "result": result})
}

fn error(code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": message}})
}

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
    (1..=70).for_each(|id| proxy.send(&ping(id)));
    let mut held: Vec<Request> = (0..64).map(|_| proxy.request()).collect();
    proxy.post(&response("asked", json!({}))).reply("202 Accepted", "");
    for round in 0..70 {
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
    proxy.post(&ping(3)).json("403 Forbidden", &error(-32000, &format!("bad token {SECRET}")));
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
fn the_proxy_ends_though_a_request_is_never_answered() {
    let mut proxy = Proxy::start();
    let mut stream = proxy.post(&ping(1)).events("");
    assert!(proxy.child.wait().unwrap().success());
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
