//! A listening proxy, and an HTTP client that shows the test every byte.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::proxying::http::mock::{PATIENCE, request, stateless};
use crate::support::Sandbox;

pub struct Listening {
    pub child: Child,
    address: String,
    pub sandbox: Sandbox,
}

/// A reply that need not have come yet. Dropping it disconnects.
pub struct Reply {
    reader: BufReader<TcpStream>,
    head: Vec<String>,
}

impl Listening {
    pub fn start(flags: &str, adjust: impl FnOnce(&mut Command)) -> Self {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(&format!("proxy --listen 0 --max-result-bytes 2000 {flags}"));
        adjust(&mut command);
        let (mut child, mut said) = (command.spawn().unwrap(), String::new());
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut said).unwrap();
        let address = said.split_once("http://").and_then(|(_, rest)| rest.strip_suffix("/mcp\n")).expect(&said);
        assert!(address.starts_with("127.0.0.1:"), "{said}");
        Self { child, address: address.to_owned(), sandbox }
    }

    /// `headers` are whole lines. HTTP/1.0 keeps a stream free of chunk marks.
    pub fn send(&self, method: &str, headers: &str, body: &str) -> Reply {
        self.send_to("/mcp", method, headers, body)
    }

    pub fn send_to(&self, path: &str, method: &str, headers: &str, body: &str) -> Reply {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        let defaults = [("Host", "localhost"), ("Content-Type", "application/json")];
        let missing = defaults.iter().filter(|(name, _)| !headers.contains(name));
        let defaults: String = missing.map(|(name, value)| format!("{name}: {value}\n")).collect();
        let head = format!("{method} {path} HTTP/1.0\n{headers}{defaults}Content-Length: {}\n\n", body.len());
        socket.write_all((head.replace('\n', "\r\n") + body).as_bytes()).unwrap();
        Reply { reader: BufReader::new(socket), head: Vec::new() }
    }

    pub fn post(&self, headers: &str, message: &Value) -> Reply {
        self.send("POST", headers, &format!("{message:#}"))
    }

    /// A stateless request, with the headers that it needs.
    pub fn ask(&self, headers: &str, message: &Value) -> Reply {
        let name = message["params"]["name"].as_str().map(|name| format!("Mcp-Name: {name}\n")).unwrap_or_default();
        let method = message["method"].as_str().unwrap();
        self.post(&format!("{headers}Mcp-Protocol-Version: 2026-07-28\nMcp-Method: {method}\n{name}"), message)
    }

    #[cfg(unix)]
    pub fn terminate(&self) {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Reply {
    fn head(&mut self) -> &[String] {
        if self.head.is_empty() {
            self.head = (&mut self.reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        }
        &self.head
    }

    pub fn status(&mut self) -> u16 {
        self.head()[0].split(' ').nth(1).unwrap().parse().unwrap()
    }

    pub fn header(&mut self, name: &str) -> Option<String> {
        self.head().iter().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(": ")?.to_owned()))
    }

    /// The header that continues the session which this reply opens.
    pub fn session(&mut self) -> String {
        format!("Mcp-Session-Id: {}\n", self.header("mcp-session-id").unwrap())
    }

    pub fn lines(&mut self) -> impl Iterator<Item = String> {
        self.head();
        (&mut self.reader).lines().map(Result::unwrap)
    }

    /// The next message, of a stream or a whole body. Null at the end.
    pub fn message(&mut self) -> Value {
        self.lines().find_map(|line| serde_json::from_str(line.trim_start_matches("data: ")).ok()).unwrap_or_default()
    }

    /// The status, and the JSON-RPC error's code.
    pub fn refusal(&mut self) -> (u16, i64) {
        (self.status(), self.message()["error"]["code"].as_i64().unwrap())
    }
}

pub fn hello() -> Value {
    let client = json!({"name": "test", "version": "1"});
    request(0, "initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}))
}

pub fn modern(id: u32, method: &str, params: Value) -> Value {
    let mut message = stateless(id, method, params);
    message["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
    message
}

pub fn retrieval(result: &Value) -> Value {
    let text = result.to_string();
    json!({"name": "schemacap_retrieve", "arguments": {"ref": crate::support::reference_in(&text), "grep": "case 900 "}})
}
