//! A client that does nothing but list a server's tools.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::connection::{Connection, Frame};
use super::message::{self, Fields, PROTOCOL_VERSION_KEY};
use super::runtime;
use crate::json::encoding::lossy_utf8;
use crate::json::{Json, MAX_INPUT_BYTES};
use crate::{Catalog, InputError, Server};

const WITH_HANDSHAKE: [&str; 5] = ["2024-10-07", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
const WITHOUT_HANDSHAKE: &str = "2026-07-28";
const MOST_PAGES: usize = 100_000;
/// A server that does not end with its input gets this long.
const EXIT_GRACE: Duration = Duration::from_millis(300);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(25);

impl Server {
    /// Every tool that the server lists, as it served them, in one `tools/list` result.
    ///
    /// `timeout` is for the whole. While it waits, `progress` is told again and again how many tools there are so far.
    pub fn list_tools(&self, timeout: Duration, progress: impl FnMut(usize)) -> Result<String, InputError> {
        self.listing(timeout, progress).map(|listing| listing.tools)
    }

    /// The same tools as a catalog, whose name is the one that the server gives itself, as in `<server weather>`.
    pub fn catalog(&self, timeout: Duration, progress: impl FnMut(usize)) -> Result<Catalog, InputError> {
        let Listing { tools, server_name } = self.listing(timeout, progress)?;
        Catalog::parse(&format!("<server {}>", server_name.unwrap_or_else(|| self.name())), tools)
    }

    fn listing(&self, timeout: Duration, mut progress: impl FnMut(usize)) -> Result<Listing, InputError> {
        let (count, (running, ended)) = (AtomicUsize::new(0), mpsc::channel::<()>());
        let work = async {
            let _running = running;
            self.list(timeout, &count).await
        };
        // `progress` need not be `Send`, so it stays on this thread.
        let report = || {
            progress(0);
            while ended.recv_timeout(PROGRESS_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                progress(count.load(Ordering::Relaxed));
            }
        };
        runtime::block_on(work, report).map_err(|error| self.cannot_start(&error))?
    }

    async fn list(&self, timeout: Duration, count: &AtomicUsize) -> Result<Listing, InputError> {
        let (connection, mut running) = self.connect()?;
        #[cfg(feature = "http")]
        if let super::server::Running::Remote(task) = &running {
            task.keep_invalid_tools();
        }
        let started = Instant::now();
        let mut client = Client {
            server: self,
            connection,
            started,
            timeout,
            last_id: 0,
            tools: Vec::new(),
            count,
            server_name: None,
        };
        let listed = tokio::select! {
            biased;
            _ = self.interrupted() => Err("interrupted".to_owned()),
            listed = client.list() => listed,
        };
        let listed = listed.map(|()| Listing {
            tools: format!("{{\"tools\":[\n{}\n]}}\n", client.tools.join(",\n")),
            server_name: client.server_name.take(),
        });
        drop(client);
        let status = tokio::time::timeout(EXIT_GRACE, running.wait()).await.ok().filter(|&status| status != 0);
        running.shut_down().await;
        // A signal that came while the server ended must not be lost.
        let listed = tokio::select! {
            biased;
            _ = self.interrupted() => Err("interrupted".to_owned()),
            () = async {} => listed,
        };
        let status = status.map(|status| format!(" (its exit status was {status})")).unwrap_or_default();
        listed.map_err(|cause| InputError::new(&self.name(), cause + &status))
    }
}

struct Listing {
    tools: String,
    server_name: Option<String>,
}

/// A server's JSON-RPC error.
struct Refusal {
    message: String,
    /// The protocol versions that it offers instead.
    supported: Vec<String>,
}

struct Client<'c> {
    server: &'c Server,
    connection: Connection,
    started: Instant,
    timeout: Duration,
    last_id: usize,
    tools: Vec<String>,
    count: &'c AtomicUsize,
    server_name: Option<String>,
}

impl Client<'_> {
    async fn list(&mut self) -> Result<(), String> {
        let Some(mut params) = self.greet().await? else { return Ok(()) };
        let (mut cursors, mut bytes, mut first_page) = (HashSet::new(), 0, None);
        for _ in 0..MOST_PAGES {
            let page = self
                .request("tools/list", &params)
                .await?
                .map_err(|refusal| format!("the server refused tools/list: {}", refusal.message))?;
            let fields = Fields::of_object(&page);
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
            self.count.store(self.tools.len(), Ordering::Relaxed);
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

    /// The parameters that every request needs, or `None` if the server has no tools.
    ///
    /// `initialize` goes first, since older servers may die of any other opening, and newer ones answer it with an error.
    async fn greet(&mut self) -> Result<Option<Value>, String> {
        let name = self.server.surroundings.client_name.as_deref().unwrap_or("schemacap");
        let identity = json!({"name": name, "version": env!("CARGO_PKG_VERSION")});
        let greeting = |version| json!({"protocolVersion": version, "capabilities": {}, "clientInfo": identity});
        let [older @ .., newest] = WITH_HANDSHAKE;
        let mut reply = self.request("initialize", &greeting(newest)).await?;
        // A server should answer with the version that it prefers, but some refuse and list theirs.
        if let Err(refusal) = &reply
            && let Some(version) = older.into_iter().rfind(|older| refusal.supported.iter().any(|one| one == older))
        {
            reply = self.request("initialize", &greeting(version)).await?;
        }
        let refusal = match reply {
            Ok(answer) => {
                let version = Fields::of_object(&answer).and_then(|answer| answer.json("protocolVersion"));
                if let Some(version) = version.filter(|version| !version.as_str().is_some_and(is_known)) {
                    let version = version.as_str().map_or_else(|| version.compact(), str::to_owned);
                    return Err(self.no_common_version(&[version]));
                }
                self.note_name(&answer);
                self.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string()).await;
                return Ok(may_have_tools(&answer).then(|| json!({})));
            }
            Err(refusal) => refusal,
        };
        let params = json!({"_meta": {
            PROTOCOL_VERSION_KEY: WITHOUT_HANDSHAKE,
            "io.modelcontextprotocol/clientInfo": identity,
            "io.modelcontextprotocol/clientCapabilities": {},
        }});
        let supported = match self.request("server/discover", &params).await {
            Ok(Ok(answer)) => {
                let supported = Fields::of_object(&answer).map(|answer| strings(&answer, "supportedVersions"));
                let supported = supported.unwrap_or_default();
                if supported.is_empty() || supported.iter().any(|version| version == WITHOUT_HANDSHAKE) {
                    self.note_name(&answer);
                    return Ok(may_have_tools(&answer).then_some(params));
                }
                supported
            }
            Ok(Err(second)) if !second.supported.is_empty() => second.supported,
            // The server has no handshake, so only the second refusal says what is wrong.
            Ok(Err(second)) if refusal.supported.iter().any(|version| version == WITHOUT_HANDSHAKE) => {
                return Err(format!("the server refused to begin: {}", second.message));
            }
            _ => refusal.supported,
        };
        Err(match supported.as_slice() {
            [] => format!("the server refused to begin: {}", refusal.message),
            some if some.iter().any(|version| is_known(version)) => {
                format!(
                    "the server refused to begin: {} (it supports {})",
                    refusal.message,
                    self.quote(some.join(", "))
                )
            }
            unknown => self.no_common_version(unknown),
        })
    }

    fn no_common_version(&self, supported: &[String]) -> String {
        let (theirs, ours) = (self.quote(supported.join(", ")), WITH_HANDSHAKE.join(", "));
        format!("unknown protocol version: the server supports {theirs}, and schemacap {ours}, {WITHOUT_HANDSHAKE}")
    }

    /// Words of the server's, fit for a message of ours.
    fn quote(&self, words: String) -> String {
        self.server.redact(words).chars().take(500).collect()
    }

    fn note_name(&mut self, answer: &str) {
        let Some(answer) = Fields::of_object(answer) else { return };
        let info = answer
            .fields("serverInfo")
            .or_else(|| answer.fields("_meta")?.fields("io.modelcontextprotocol/serverInfo"));
        let name = info.and_then(|info| info.string("name")).filter(|name| !name.is_empty());
        self.server_name = name.map(|name| self.server.redact(name).chars().take(100).collect());
    }

    async fn send(&self, line: String) {
        // If the server is gone or does not read, the wait for its answer says so.
        let sent = self.connection.sender.send(Frame::Message((line + "\n").into_bytes()));
        let _ = tokio::time::timeout(self.time_left(), sent).await;
    }

    fn time_left(&self) -> Duration {
        self.timeout.saturating_sub(self.started.elapsed())
    }

    /// The result as JSON, or the server's error.
    async fn request(&mut self, method: &str, params: &Value) -> Result<Result<String, Refusal>, String> {
        self.last_id += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string()).await;
        while !self.time_left().is_zero() {
            let line = match tokio::time::timeout(self.time_left(), self.connection.receiver.recv()).await {
                Ok(Some(Frame::Message(line))) => line,
                Ok(Some(Frame::Fragment(_))) => return Err("it sent a message above the limit of 256 MiB".into()),
                Ok(None) => return Err(format!("the server ended before it answered {method}")),
                Err(_) => break,
            };
            let (replies, answer) = self.read(&line);
            for reply in replies {
                self.send(reply).await;
            }
            if let Some(answer) = answer {
                return Ok(answer);
            }
        }
        Err(format!("no answer to {method} within the timeout of {:?}", self.timeout))
    }

    /// Our replies to the server's requests in `line`, and its answer to our latest.
    fn read(&self, line: &[u8]) -> (Vec<String>, Option<Result<String, Refusal>>) {
        let (line, mut replies) = (lossy_utf8(line), Vec::new());
        // Servers print banners among their messages.
        for message in Fields::of_line(line.trim_start_matches('\u{FEFF}')).unwrap_or_default().0 {
            match (message.string("method"), message.raw("id")) {
                (Some(method), Some(id)) if method == "ping" => replies.push(message::response(id, "{}")),
                (Some(_), Some(id)) => replies.push(message::error_response(id, -32601, "Method not found")),
                (None, Some(_)) if message.id_key("id") == Some(self.last_id.to_string()) => {
                    let data = || message.fields("error")?.fields("data");
                    let words = || message.fields("error")?.string("message");
                    let refusal = || Refusal {
                        message: self.quote(words().unwrap_or_default()),
                        supported: data().map(|data| strings(&data, "supported")).unwrap_or_default(),
                    };
                    return (replies, Some(message.raw("result").map(str::to_owned).ok_or_else(refusal)));
                }
                _ => {}
            }
        }
        (replies, None)
    }
}

fn is_known(version: &str) -> bool {
    version == WITHOUT_HANDSHAKE || WITH_HANDSHAKE.contains(&version)
}

/// A server that states no capabilities at all is asked anyway.
fn may_have_tools(answer: &str) -> bool {
    let capabilities = Fields::of_object(answer).and_then(|answer| answer.json("capabilities"));
    capabilities
        .filter(Json::is_object)
        .is_none_or(|all| all.get("tools").is_some_and(|tools| !matches!(tools, Json::Null)))
}

fn strings(fields: &Fields<'_>, key: &str) -> Vec<String> {
    fields.json(key).iter().flat_map(Json::items).filter_map(Json::as_str).map(str::to_owned).collect()
}
