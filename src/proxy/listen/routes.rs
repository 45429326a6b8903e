//! A command has one output. This chooses the HTTP stream for each message on it.

use std::collections::{HashMap, VecDeque};

use hashlink::LinkedHashMap;
use tokio::sync::mpsc::{self, Receiver, Sender};

use super::incoming::meta;
use crate::json::encoding::lossy_utf8;
use crate::mcp::id::Id;
use crate::mcp::message::Fields;
use crate::mcp::protocol::meta::SUBSCRIPTION_ID;

/// Messages that wait for one stream. More are dropped, an answer never, so a slow reader holds up nobody.
const BACKLOG: usize = 256;

pub(super) enum StreamItem {
    Message(Vec<u8>),
    Answer(Vec<u8>),
}

struct Destination {
    stream: Sender<StreamItem>,
    token: Option<Id>,
    wants_logs: bool,
}

#[derive(Default)]
pub(super) struct Routes {
    /// The requests may be those of different clients, so nothing is routed by a guess.
    is_stateless: bool,
    /// By their ids, the oldest first.
    requests: LinkedHashMap<Id, Destination>,
    /// The id of the request that has each progress token.
    tokens: HashMap<Id, Id>,
    /// The GET stream, and what waits for one.
    standing: Option<Sender<StreamItem>>,
    unsent: VecDeque<Vec<u8>>,
}

impl Routes {
    pub fn new(is_stateless: bool) -> Self {
        Self { is_stateless, ..Self::default() }
    }

    /// The request's key and its stream. `None` if its id is in use.
    pub fn open(&mut self, request: &str, wants_logs: bool) -> Option<(Id, Receiver<StreamItem>)> {
        let request = Fields::of_object(request)?;
        let id = request.id("id").filter(|id| !self.requests.contains_key(id))?;
        let token = meta(&request).and_then(|meta| meta.id("progressToken"));
        self.tokens.extend(token.clone().map(|token| (token, id.clone())));
        let (stream, receiver) = mpsc::channel(BACKLOG + 1);
        self.requests.insert(id.clone(), Destination { stream, token, wants_logs });
        Some((id, receiver))
    }

    /// Replaces any earlier GET stream, whose client may be gone without our knowing.
    pub fn open_standing(&mut self) -> Receiver<StreamItem> {
        let (stream, receiver) = mpsc::channel(BACKLOG + 1);
        self.unsent.drain(..).for_each(|line| offer(&stream, line));
        self.standing = Some(stream);
        receiver
    }

    pub fn remove(&mut self, id: &Id) -> Option<Sender<StreamItem>> {
        let Destination { stream, token, .. } = self.requests.remove(id)?;
        token.and_then(|token| self.tokens.remove(&token));
        Some(stream)
    }

    /// Removes a request whose client has left, and says whether it was unanswered. Its id may be another's by now.
    pub fn abandon(&mut self, id: &Id) -> bool {
        self.requests.get(id).is_some_and(|route| route.stream.is_closed()) && self.remove(id).is_some()
    }

    pub fn deliver(&mut self, line: &[u8]) {
        let text = lossy_utf8(line);
        for message in Fields::of_line(&text).unwrap_or_default().0 {
            let line = message.text().as_bytes().to_vec();
            if let Some(method) = message.string("method") {
                self.notify(&method, &message, line);
            } else if let Some(stream) = message.id("id").and_then(|id| id.find(|id| self.remove(id))) {
                // The client may have left.
                let _ = stream.try_send(StreamItem::Answer(line));
            }
        }
    }

    fn notify(&mut self, method: &str, message: &Fields<'_>, line: Vec<u8>) {
        let param = |name| message.fields("params")?.id(name);
        if self.is_stateless && method == "notifications/cancelled" {
            // The server has ended a subscription.
            param("requestId").and_then(|id| id.find(|id| self.remove(id)));
            return;
        }
        let named = match method {
            "notifications/progress" => {
                param("progressToken").and_then(|token| token.find(|token| self.tokens.get(token).cloned()))
            }
            _ => meta(message).and_then(|meta| meta.id(SUBSCRIPTION_ID)),
        };
        let request = match named {
            Some(id) => id.find(|id| self.requests.get(id)),
            None if self.is_stateless => self.only_logger().filter(|_| method == "notifications/message"),
            // Nothing says which call these come from, and within a session any stream reaches the same client.
            None if message.raw("id").is_some() || method == "notifications/message" => {
                self.requests.back().map(|(_, route)| route)
            }
            None => None,
        };
        let standing = self.standing.as_ref().filter(|stream| !stream.is_closed());
        match request.map(|route| &route.stream).or(standing) {
            Some(stream) => offer(stream, line),
            None if self.is_stateless || method == "notifications/progress" => {}
            None => {
                if self.unsent.len() == BACKLOG {
                    self.unsent.pop_front();
                }
                self.unsent.push_back(line);
            }
        }
    }

    /// A log message names no request, so it has an owner only while one alone has asked for logs.
    fn only_logger(&self) -> Option<&Destination> {
        let mut loggers = self.requests.values().filter(|route| route.wants_logs);
        loggers.next().filter(|_| loggers.next().is_none())
    }
}

/// Leaves the last place for the answer.
fn offer(stream: &Sender<StreamItem>, line: Vec<u8>) {
    if stream.capacity() > 1 {
        let _ = stream.try_send(StreamItem::Message(line));
    }
}
