//! A client that does nothing but list a server's tools.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::connection::{Connection, Frame};
use super::id::Id;
use super::message::{self, Fields};
use super::pager::{Pager, PagerError};
use super::protocol::{SESSION_VERSIONS, STATELESS_VERSION, code, meta};
use super::runtime;
use super::server::Server;
use crate::json::Json;
use crate::json::encoding::lossy_utf8;
use crate::{Catalog, InputError, InputErrorKind};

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
        runtime::block_on(work, report).map_err(|error| self.cannot_start(error))?
    }

    async fn list(&self, timeout: Duration, count: &AtomicUsize) -> Result<Listing, InputError> {
        let (connection, mut running) = self.connect()?;
        #[cfg(feature = "http")]
        if let super::server::Running::Remote(task) = &running {
            task.keep_invalid_tools();
        }
        let started = Instant::now();
        let mut client = Lister { server: self, connection, started, timeout, last_id: 0, count, server_name: None };
        let listed = tokio::select! {
            biased;
            _ = self.interrupted() => Err(ListingError::Interrupted),
            listed = client.list() => listed,
        };
        let listed = listed.map(|pager| Listing {
            tools: format!("{{\"tools\":[\n{}\n]}}\n", pager.tools().join(",\n")),
            server_name: client.server_name.take(),
        });
        drop(client);
        let status = tokio::time::timeout(EXIT_GRACE, running.wait()).await.ok().filter(|&status| status != 0);
        running.shut_down().await;
        // A signal that came while the server ended must not be lost.
        let listed = tokio::select! {
            biased;
            _ = self.interrupted() => Err(ListingError::Interrupted),
            () = async {} => listed,
        };
        let status = status.map(|status| format!(" (its exit status was {status})")).unwrap_or_default();
        listed.map_err(|cause| {
            InputError::of_kind(InputErrorKind::Server, &self.name(), format!("{cause}{status}")).with_source(cause)
        })
    }
}

struct Listing {
    tools: String,
    server_name: Option<String>,
}

/// Why a server's tools could not be listed. The server's own words in it have lost any secret.
#[derive(Debug, thiserror::Error)]
enum ListingError {
    #[error("interrupted")]
    Interrupted,
    #[error("the server refused to begin: {0}")]
    RefusedToBegin(String),
    #[error("the server refused tools/list: {0}")]
    RefusedList(String),
    #[error(
        "unknown protocol version: the server supports {0}, and schemacap {ours}, {STATELESS_VERSION}",
        ours = SESSION_VERSIONS.join(", ")
    )]
    NoCommonVersion(String),
    #[error("it sent a message above the limit of 256 MiB")]
    TooLarge,
    #[error("the server ended before it answered {0}")]
    Ended(&'static str),
    #[error("no answer to {0} within the timeout of {1:?}")]
    TimedOut(&'static str, Duration),
    #[error(transparent)]
    Pages(#[from] PagerError),
}

/// A server's JSON-RPC error.
struct ServerError {
    message: String,
    /// The protocol versions that it offers instead.
    supported: Vec<String>,
}

struct Lister<'c> {
    server: &'c Server,
    connection: Connection,
    started: Instant,
    timeout: Duration,
    last_id: u64,
    count: &'c AtomicUsize,
    server_name: Option<String>,
}

impl Lister<'_> {
    async fn list(&mut self) -> Result<Pager, ListingError> {
        let Some(params) = self.greet().await? else { return Ok(Pager::default()) };
        let meta = params.get("_meta").map(Value::to_string);
        let mut pager = Pager::with_meta(meta.as_deref().and_then(|meta| Json::parse(meta).ok()).as_ref());
        while let Some(params) = pager.next_params() {
            let page = self.request("tools/list", &params).await?;
            pager.take(&page.map_err(|error| ListingError::RefusedList(error.message))?)?;
            self.count.store(pager.tools().len(), Ordering::Relaxed);
        }
        Ok(pager)
    }

    /// The parameters that every request needs, or `None` if the server has no tools.
    ///
    /// `initialize` goes first, since older servers may die of any other opening, and newer ones answer it with an error.
    async fn greet(&mut self) -> Result<Option<Value>, ListingError> {
        let name = self.server.surroundings.client_name.as_deref().unwrap_or("schemacap");
        let identity = json!({"name": name, "version": env!("CARGO_PKG_VERSION")});
        let greeting = |version| json!({"protocolVersion": version, "capabilities": {}, "clientInfo": identity});
        let [older @ .., newest] = SESSION_VERSIONS;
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
            meta::PROTOCOL_VERSION: STATELESS_VERSION,
            meta::CLIENT_INFO: identity,
            meta::CLIENT_CAPABILITIES: {},
        }});
        let supported = match self.request("server/discover", &params).await {
            Ok(Ok(answer)) => {
                let supported = Fields::of_object(&answer).map(|answer| strings(&answer, "supportedVersions"));
                let supported = supported.unwrap_or_default();
                if supported.is_empty() || supported.iter().any(|version| version == STATELESS_VERSION) {
                    self.note_name(&answer);
                    return Ok(may_have_tools(&answer).then_some(params));
                }
                supported
            }
            Ok(Err(second)) if !second.supported.is_empty() => second.supported,
            // The server has no handshake, so only the second refusal says what is wrong.
            Ok(Err(second)) if refusal.supported.iter().any(|version| version == STATELESS_VERSION) => {
                return Err(ListingError::RefusedToBegin(second.message));
            }
            _ => refusal.supported,
        };
        Err(match supported.as_slice() {
            [] => ListingError::RefusedToBegin(refusal.message),
            some if some.iter().any(|version| is_known(version)) => ListingError::RefusedToBegin(format!(
                "{} (it supports {})",
                refusal.message,
                self.quote(some.join(", "))
            )),
            unknown => self.no_common_version(unknown),
        })
    }

    fn no_common_version(&self, supported: &[String]) -> ListingError {
        ListingError::NoCommonVersion(self.quote(supported.join(", ")))
    }

    /// Words of the server's, fit for a message of ours.
    fn quote(&self, words: String) -> String {
        self.server.redact(words).chars().take(500).collect()
    }

    fn note_name(&mut self, answer: &str) {
        let Some(answer) = Fields::of_object(answer) else { return };
        let info = answer.fields("serverInfo").or_else(|| answer.fields("_meta")?.fields(meta::SERVER_INFO));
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
    async fn request(
        &mut self,
        method: &'static str,
        params: &(impl std::fmt::Display + Sync),
    ) -> Result<Result<String, ServerError>, ListingError> {
        self.last_id += 1;
        self.send(message::request(&self.last_id.to_string(), method, &params.to_string())).await;
        while !self.time_left().is_zero() {
            let line = match tokio::time::timeout(self.time_left(), self.connection.receiver.recv()).await {
                Ok(Some(Frame::Message(line))) => line,
                Ok(Some(Frame::Fragment(_))) => return Err(ListingError::TooLarge),
                Ok(None) => return Err(ListingError::Ended(method)),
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
        Err(ListingError::TimedOut(method, self.timeout))
    }

    /// Our replies to the server's requests in `line`, and its answer to our latest.
    fn read(&self, line: &[u8]) -> (Vec<String>, Option<Result<String, ServerError>>) {
        let (line, mut replies) = (lossy_utf8(line), Vec::new());
        // Servers print banners among their messages.
        for message in Fields::of_line(line.trim_start_matches('\u{FEFF}')).unwrap_or_default().0 {
            match (message.string("method"), message.raw("id")) {
                (Some(method), Some(id)) if method == "ping" => replies.push(message::response(id, "{}")),
                (Some(_), Some(id)) => {
                    replies.push(message::error_response(id, code::METHOD_NOT_FOUND, "Method not found"))
                }
                (None, Some(_)) if message.id("id").is_some_and(|id| id.answers(&Id::from(self.last_id))) => {
                    let data = || message.fields("error")?.fields("data");
                    let words = || message.fields("error")?.string("message");
                    let refusal = || ServerError {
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
    version == STATELESS_VERSION || SESSION_VERSIONS.contains(&version)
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
