//! A server on loopback that the test answers for, and a proxy in front of it.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Sandbox;

/// Only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(120);
pub const SECRET: &str = "s3cr3t-t0ken";

/// An HTTP request that waits for the test to answer it.
pub struct Request {
    pub line: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
    pub socket: TcpStream,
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

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// `head` is the status and any headers. The body ends when the returned socket is dropped.
    pub fn reply(mut self, head: &str, body: &str) -> TcpStream {
        self.socket.write_all(format!("HTTP/1.1 {head}\r\nConnection: close\r\n\r\n{body}").as_bytes()).unwrap();
        self.socket
    }

    pub fn json(self, status: &str, body: &Value) {
        self.reply(&format!("{status}\r\nContent-Type: application/json"), &body.to_string());
    }

    pub fn result(self, result: Value) {
        let body = response(self.body["id"].clone(), result);
        self.json("200 OK", &body);
    }

    pub fn events(self, body: &str) -> TcpStream {
        self.reply("200 OK\r\nContent-Type: text/event-stream", body)
    }
}

pub fn mock() -> (String, Receiver<Request>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (origin, (sender, requests)) = (format!("http://{}", listener.local_addr().unwrap()), channel());
    thread::spawn(move || {
        listener.incoming().flatten().filter_map(Request::read).try_for_each(|r| sender.send(r).ok())
    });
    (origin, requests)
}

pub struct Proxy {
    pub child: Child,
    lines: Receiver<String>,
    pub requests: Receiver<Request>,
    _sandbox: Sandbox,
}

impl Proxy {
    pub fn start() -> Self {
        Self::with(|_| {})
    }

    pub fn with(adjust: impl FnOnce(&mut Command)) -> Self {
        Self::capping(|command| adjust(command.arg("--no-result-cap")))
    }

    pub fn capping(adjust: impl FnOnce(&mut Command)) -> Self {
        let (sandbox, (origin, requests)) = (Sandbox::new(), mock());
        let mut command = sandbox.command(&format!("proxy --url {origin}/mcp?key=query-{SECRET}"));
        command.args(["--header", "X-Team: blue", "--header-env", "Authorization=TOKEN"]);
        adjust(command.env("TOKEN", format!("Bearer {SECRET}")));
        let mut child = command.spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, lines, requests, _sandbox: sandbox }
    }

    pub fn send(&self, message: &Value) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    #[track_caller]
    pub fn request(&self) -> Request {
        self.requests.recv_timeout(PATIENCE).unwrap()
    }

    #[track_caller]
    pub fn post(&self, message: &Value) -> Request {
        self.send(message);
        let request = self.request();
        assert_eq!(request.body, *message);
        request
    }

    #[track_caller]
    pub fn line(&self) -> String {
        self.lines.recv_timeout(PATIENCE).unwrap()
    }

    #[track_caller]
    pub fn receive(&self) -> Value {
        serde_json::from_str(&self.line()).unwrap()
    }

    #[track_caller]
    pub fn assert_error(&self, id: u32, words: &str) {
        let reply = self.receive();
        assert_eq!(reply["id"], id, "{reply}");
        assert!(reply["error"]["message"].as_str().unwrap().contains(words), "{reply}");
        assert!(!reply.to_string().contains(SECRET), "{reply}");
    }

    /// Opens the session `one`, and returns the request for the GET stream.
    pub fn handshake(&self) -> Request {
        self.send(&request(0, "initialize", json!({"protocolVersion": "2025-11-25"})));
        self.send(&notification("notifications/initialized", json!({})));
        self.accept_handshake("one");
        assert_eq!(self.receive()["id"], 0);
        self.request()
    }

    pub fn accept_handshake(&self, session: &str) {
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

pub fn request(id: u32, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

pub fn ping(id: u32) -> Value {
    request(id, "ping", json!({}))
}

pub fn stateless(id: u32, method: &str, mut params: Value) -> Value {
    params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28"});
    request(id, method, params)
}

pub fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

pub fn response(id: impl Into<Value>, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "result": result})
}

pub fn error(code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": message}})
}
