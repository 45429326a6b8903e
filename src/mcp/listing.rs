//! A client that does nothing but list a server's tools.

use std::collections::HashSet;
use std::io::Write;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::framing::{self, Frame};
use super::message::{self, Fields, PROTOCOL_VERSION_KEY};
use super::{Connection, Server, TICK};
use crate::InputError;
use crate::json::MAX_INPUT_BYTES;

const WITH_HANDSHAKE: &str = "2025-11-25";
const WITHOUT_HANDSHAKE: &str = "2026-07-28";
const MOST_PAGES: usize = 100_000;
/// A server that does not end with its input gets this long.
const EXIT_GRACE: Duration = Duration::from_millis(300);

impl Server {
    /// Every tool that the server lists, as it served them, in one `tools/list` result.
    ///
    /// `timeout` is for the whole. While it waits, `progress` is told again and again how many tools there are so far.
    pub fn list_tools(&self, timeout: Duration, mut progress: impl FnMut(usize)) -> Result<String, InputError> {
        let Connection { mut input, mut output, mut process } = self.connect()?;
        // Threads do the reading and writing, so that a server which does neither cannot outlast the timeout.
        let ((lines, incoming), (outgoing, requests)) = (mpsc::sync_channel(1), mpsc::channel::<String>());
        std::thread::spawn(move || {
            let mut line = Vec::new();
            while framing::read(&mut *output, &mut line) == Frame::Line && lines.send(std::mem::take(&mut line)).is_ok()
            {
            }
        });
        std::thread::spawn(move || requests.iter().try_for_each(|line| input.write_all((line + "\n").as_bytes())));

        let mut client = Client {
            server: self,
            incoming,
            outgoing,
            started: Instant::now(),
            timeout,
            last_id: 0,
            tools: Vec::new(),
            progress: &mut progress,
        };
        let listed = client.list().map(|()| format!("{{\"tools\":[\n{}\n]}}\n", client.tools.join(",\n")));
        drop(client);
        let status = process.wait(EXIT_GRACE).filter(|&status| status != 0);
        process.end();
        let status = status.map(|status| format!(" (its exit status was {status})")).unwrap_or_default();
        listed.map_err(|cause| InputError::new(&self.name(), cause + &status))
    }
}

struct Client<'c> {
    server: &'c Server,
    incoming: Receiver<Vec<u8>>,
    outgoing: Sender<String>,
    started: Instant,
    timeout: Duration,
    last_id: usize,
    tools: Vec<String>,
    progress: &'c mut dyn FnMut(usize),
}

impl Client<'_> {
    fn list(&mut self) -> Result<(), String> {
        let mut params = self.greet()?;
        let (mut cursors, mut bytes, mut first_page) = (HashSet::new(), 0, None);
        for _ in 0..MOST_PAGES {
            let page = self
                .request("tools/list", &params)?
                .map_err(|error| format!("the server refused tools/list: {error}"))?;
            let fields = Fields::of_line(&page).and_then(|(mut one, _)| one.pop());
            let (Some(tools), Some(fields)) = (fields.as_ref().and_then(|fields| fields.list("tools")), fields) else {
                return Err("the answer to tools/list has no `tools`".into());
            };
            let tools: Vec<String> = tools.iter().map(|tool| tool.text().to_owned()).collect();
            // An empty cursor is a cursor, but some servers mean "no more" by it and start again.
            if params["cursor"] == "" && first_page.as_ref() == Some(&tools) {
                return Ok(());
            }
            first_page.get_or_insert_with(|| tools.clone());
            self.tools.extend(tools);
            bytes += page.len();
            match fields.string("nextCursor") {
                None => return Ok(()),
                Some(_) if bytes > MAX_INPUT_BYTES => {
                    return Err("its tools are larger than the limit of 256 MiB".into());
                }
                Some(cursor) if cursors.insert(cursor.clone()) => params["cursor"] = cursor.into(),
                Some(_) => return Err("its pages never end: a cursor came a second time, so they loop".into()),
            }
        }
        Err("its pages never end: there were 100,000".into())
    }

    /// The parameters that every request needs.
    ///
    /// `initialize` goes first, since older servers may die of any other opening, and newer ones answer it with an error.
    fn greet(&mut self) -> Result<Value, String> {
        let identity = json!({"name": "schemacap", "version": env!("CARGO_PKG_VERSION")});
        let greeting = json!({"protocolVersion": WITH_HANDSHAKE, "capabilities": {}, "clientInfo": identity});
        let Err(refusal) = self.request("initialize", &greeting)? else {
            self.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string());
            return Ok(json!({}));
        };
        let params = json!({"_meta": {
            PROTOCOL_VERSION_KEY: WITHOUT_HANDSHAKE,
            "io.modelcontextprotocol/clientInfo": identity,
            "io.modelcontextprotocol/clientCapabilities": {},
        }});
        match self.request("server/discover", &params) {
            Ok(Ok(_)) => Ok(params),
            _ => Err(format!("the server refused to begin: {refusal}")),
        }
    }

    fn send(&self, line: String) {
        // If the server is gone, the wait for its answer says so.
        let _ = self.outgoing.send(line);
    }

    /// The result as JSON, or the message of the server's error.
    fn request(&mut self, method: &str, params: &Value) -> Result<Result<String, String>, String> {
        self.last_id += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        loop {
            (self.progress)(self.tools.len());
            if self.server.received_signal().is_some() {
                return Err("interrupted".into());
            }
            if self.started.elapsed() > self.timeout {
                return Err(format!("no answer to {method} within the timeout of {:?}", self.timeout));
            }
            let line = match self.incoming.recv_timeout(TICK) {
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(format!("the server ended before it answered {method}"));
                }
            };
            // Servers print banners among their messages.
            let line = String::from_utf8_lossy(&line);
            for message in Fields::of_line(line.trim_start_matches('\u{FEFF}')).map(|(all, _)| all).unwrap_or_default()
            {
                match (message.string("method"), message.raw("id")) {
                    (Some(method), Some(id)) if method == "ping" => self.send(message::response(id, "{}")),
                    (Some(_), Some(id)) => self.send(message::error_response(id, -32601, "Method not found")),
                    (None, Some(_)) if message.id_key("id") == Some(self.last_id.to_string()) => {
                        let words = || message.fields("error")?.string("message");
                        return Ok(message.raw("result").map(str::to_owned).ok_or_else(|| {
                            self.server.redact(words().unwrap_or_default()).chars().take(500).collect()
                        }));
                    }
                    _ => {}
                }
            }
        }
    }
}
