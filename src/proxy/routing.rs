//! A line in and a line out: each message goes to the code for its kind, and everything else passes as it is.

use std::borrow::Cow;
use std::sync::atomic::Ordering;

use super::calling::Route;
use super::peer::Peer;
use super::requests::{Awaited, Call};
use super::results::Edit;
use super::session::Session;
use crate::json::encoding::lossy_utf8;
use crate::json::splice;
use crate::mcp::message::Fields;

/// Where a line from the client goes.
#[derive(Debug)]
#[non_exhaustive]
pub struct Routed<'l> {
    /// The line, without any call that the proxy answers itself.
    pub to_server: Option<Cow<'l, [u8]>>,
    /// The proxy's own answer, with its line end.
    pub to_client: Option<Vec<u8>>,
}

impl Session {
    /// Takes one line from the client.
    pub fn from_client<'l>(&self, line: &'l [u8]) -> Routed<'l> {
        self.route_line(line, None)
    }

    /// As [`from_client`](Self::from_client), for a client whose `initialize` may not have passed here.
    pub(super) fn route_line<'l>(&self, line: &'l [u8], greeting: Option<Peer>) -> Routed<'l> {
        let text = lossy_utf8(line);
        let (messages, is_batch) = Fields::of_line(&text).unwrap_or_default();
        let (mut answers, mut passing, mut is_changed) = (Vec::new(), Vec::new(), false);
        for message in &messages {
            let route = self.route(message, greeting.unwrap_or_else(|| *self.greeting.lock()));
            is_changed |= !matches!(route, Route::Pass);
            match route {
                Route::Pass => passing.push(Cow::from(message.text())),
                Route::Replace(text) => passing.push(text.into()),
                Route::Answer(answer) => answers.push(answer),
                Route::Drop => {}
            }
        }
        if !is_changed {
            return Routed { to_server: Some(line.into()), to_client: None };
        }
        let framed = |joined: String| if is_batch { format!("[{joined}]\n") } else { joined + "\n" }.into_bytes();
        Routed {
            to_server: (!passing.is_empty()).then(|| framed(passing.join(",")).into()),
            to_client: (!answers.is_empty()).then(|| framed(answers.join(","))),
        }
    }

    /// Takes one line from the server, and gives the line for the client.
    pub fn from_server<'l>(&self, line: &'l [u8]) -> Cow<'l, [u8]> {
        let text = lossy_utf8(line);
        let Some((messages, _)) = Fields::of_line(&text) else {
            // The body of an HTTP reply may hold a message on each line.
            let lines = || line.split_inclusive(|&byte| byte == b'\n');
            return match lines().nth(1) {
                Some(_) => lines().map(|line| self.from_server(line)).collect::<Vec<_>>().concat().into(),
                None => line.into(),
            };
        };
        let mut edits: Vec<Edit> = messages.iter().filter_map(|message| self.edits(message)).flatten().collect();
        edits.sort_by_key(|(span, _)| span.start);
        if edits.is_empty() { line.into() } else { splice(&text, &edits).into_bytes().into() }
    }

    /// Whether a `tools/list` with these parameters asks for the first page.
    pub(super) fn is_first_page(&self, params: Option<&Fields<'_>>) -> bool {
        let is_blank =
            |cursor| cursor == "null" || (cursor == "\"\"" && !self.issued_empty_cursor.load(Ordering::Relaxed));
        params.and_then(|params| params.raw("cursor")).is_none_or(is_blank)
    }

    /// Routes a call. Of any other request, it only remembers what the reply will hold.
    fn route(&self, message: &Fields<'_>, greeting: Peer) -> Route {
        let Some(method) = message.string("method") else { return Route::Pass };
        let params = message.fields("params");
        let peer = || greeting.in_request(params.as_ref().and_then(|params| params.json("_meta")).as_ref());
        let awaited = match (method.as_str(), &params) {
            ("tools/call", Some(params)) => return self.route_call(message, params, greeting),
            ("tools/list", params) => {
                Awaited::Tools { is_first_page: self.is_first_page(params.as_ref()), peer: peer() }
            }
            ("tasks/result", params) => {
                Awaited::Result(params.as_ref().map(|params| self.call_behind(params)).unwrap_or_default())
            }
            ("tasks/get", _) => Awaited::TaskState,
            ("resources/read", _) if self.options.cap_resources => {
                Awaited::Resource(Call { tool: method.clone(), peer: peer(), ..Call::default() })
            }
            ("initialize", Some(params)) => {
                *self.greeting.lock() = Peer::of_greeting(params);
                Awaited::Other
            }
            ("notifications/cancelled", Some(params)) => {
                params.id("requestId").inspect(|id| self.requests.cancel(id));
                Awaited::Other
            }
            _ => Awaited::Other,
        };
        self.requests.insert(message, awaited);
        Route::Pass
    }

    /// The parts of a server's message to replace.
    fn edits(&self, message: &Fields<'_>) -> Option<Vec<Edit>> {
        match message.string("method").as_deref() {
            Some("notifications/tasks") => return Some(self.task_edits(&message.fields("params")?)),
            Some("notifications/tools/list_changed") => {
                self.tools.note_change();
                return None;
            }
            Some(_) => return None,
            None => {}
        }
        let result = match self.requests.answer(message)? {
            Awaited::Tools { is_first_page, peer } => self.page(message.raw("result")?, is_first_page, peer),
            Awaited::Resource(call) => self.cap_resource(message.raw("result")?, &call),
            Awaited::Result(call) => {
                let edits = self.answer_edits(message, call.clone());
                call.leave();
                return Some(edits);
            }
            Awaited::TaskState => return Some(self.task_edits(&message.fields("result")?)),
            Awaited::Other => None,
        };
        Some(vec![(message.span_of("result")?, result?)])
    }
}
