//! [`Transit`], the state machine that takes one line through a session. Every transport feeds it.
//!
//! Most lines are done in one [`Step`]. Some need the server's list of tools first: a list that is judged as a
//! whole, or a call or result of a tool that the client has from its cache. The transport then sends the requests
//! that the machine asks for, and hands it the replies.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use memchr::memmem;

use super::calling::Arguments;
use super::peer::Peer;
use super::requests::Awaited;
use super::results::may_hold_image;
use super::retrieve::SCHEMA_SCHEME;
use super::session::Session;
use crate::cap::Limit;
use crate::json::Json;
use crate::json::encoding::lossy_utf8;
use crate::mcp::message::{self, Fields};
use crate::mcp::pager::Pager;
use crate::rule_set::{RuleSet, may_be_alias};
use crate::store::tool;

/// After this many lists of our own have failed in a row, calls no longer wait for one.
const MAX_FAILURES: u32 = 3;
/// Capping a larger reply takes long enough to hold up other messages.
const SLOW_BYTES: usize = 256 << 10;

/// What a transport does next with a line.
pub(crate) enum Step {
    /// Send the server this request of the proxy's own, and advance with its reply.
    Ask(OwnRequest),
    /// Advance again, on a thread that may block.
    Block,
    Done(Delivery),
}

pub(crate) struct OwnRequest {
    pub id: String,
    /// With its line end.
    pub line: Vec<u8>,
}

/// The lines to send.
#[derive(Default)]
pub(crate) struct Delivery {
    pub to_server: Option<Vec<u8>>,
    pub to_client: Option<Vec<u8>>,
}

enum State {
    New,
    /// The list is being read for this client.
    Listing(Pager, Peer),
    Ready,
}

/// One line on its way through a session.
pub(crate) struct Transit {
    line: Vec<u8>,
    is_from_client: bool,
    /// What the client said in an `initialize` that did not pass through the session.
    greeting: Option<Peer>,
    state: State,
    /// The session counts the request as waiting, although the server has not seen it.
    is_held: bool,
    /// The whole list as the client is to get it, if it was read for this line.
    list: Option<String>,
}

impl Transit {
    pub fn from_client(line: Vec<u8>, greeting: Option<Peer>) -> Self {
        Self { line, is_from_client: true, greeting, state: State::New, is_held: false, list: None }
    }

    pub fn from_server(line: Vec<u8>) -> Self {
        Self { is_from_client: false, ..Self::from_client(line, None) }
    }

    /// Gives the next step. After [`Step::Ask`], `reply` is the server's, or `None` if none came.
    pub fn advance(&mut self, session: &Session, reply: Option<&str>) -> Step {
        let listing = match std::mem::replace(&mut self.state, State::Ready) {
            State::New => self.list_needed(session),
            State::Listing(mut pager, peer) => {
                let result = reply.and_then(Fields::of_object).and_then(|reply| reply.raw("result"));
                let is_taken = result.is_some_and(|result| pager.take(result).is_ok());
                if !is_taken {
                    // The line goes on without a list, so that the server gives its own error.
                    session.tools.note_failure();
                }
                is_taken.then_some((pager, peer))
            }
            State::Ready => return Step::Done(self.finish(session)),
        };
        if let Some((pager, peer)) = listing {
            if let Some(params) = pager.next_params() {
                self.hold(session);
                self.state = State::Listing(pager, peer);
                return Step::Ask(OwnRequest::for_page(&params));
            }
            self.list = pager.into_result().and_then(|result| session.page(&result, true, peer));
        }
        if self.is_slow(session) { Step::Block } else { Step::Done(self.finish(session)) }
    }

    /// Starts again, since another line may have had the list read meanwhile.
    #[cfg(not(target_family = "wasm"))]
    pub(super) fn restart(&mut self) {
        self.state = State::New;
    }

    /// Whether the server gave its list for this line, and so takes the credentials that it was asked with.
    #[cfg(all(feature = "http", not(target_family = "wasm")))]
    pub(super) fn has_list(&self) -> bool {
        self.list.is_some()
    }

    /// Has the session count a request as waiting, so that it can be cancelled and gets an error if the server dies.
    ///
    /// The answer is false for a line that need not keep its place among the requests.
    pub(super) fn hold(&mut self, session: &Session) -> bool {
        if self.is_from_client && !self.is_held {
            let text = lossy_utf8(&self.line);
            let is_request = |message: &Fields<'_>| {
                message.raw("id").is_some() && message.string("method").is_some_and(|method| method != "ping")
            };
            if let Some(request) = Fields::of_object(&text).filter(is_request) {
                session.requests.insert(&request, Awaited::Other);
                self.is_held = true;
            }
        }
        self.is_held
    }

    fn list_needed(&self, session: &Session) -> Option<(Pager, Peer)> {
        let is_known = session.hears_changes && session.tools.is_complete();
        let is_plain = match self.is_from_client {
            true => is_known && memmem::find(&self.line, b"list").is_none(),
            false => is_known || self.line.len() <= Limit::MIN_TOKENS || session.tools.failures() > 0,
        };
        let text = (!is_plain).then(|| lossy_utf8(&self.line))?;
        let message = Fields::of_object(&text)?;
        if !self.is_from_client {
            return list_for_reply(session, &message);
        }
        let params = message.fields("params").filter(|_| message.raw("id").is_some());
        let meta = params.as_ref().and_then(|params| params.json("_meta"));
        let peer = self.greeting.unwrap_or_else(|| *session.greeting.lock()).in_request(meta.as_ref());
        let is_needed = match message.string("method")?.as_str() {
            "tools/list" => {
                let limits = session.options.limits_for(peer);
                let has_globs = !limits.only.is_empty() || !limits.hide.is_empty();
                message.raw("id").is_some()
                    && session.is_first_page(params.as_ref())
                    && (has_globs || RuleSet::new(&limits).needs_whole_list())
            }
            "tools/call" => {
                !is_known && session.tools.failures() < MAX_FAILURES && call_needs_list(session, params.as_ref()?)
            }
            _ => false,
        };
        is_needed.then(|| (Pager::with_meta(meta.as_ref()), peer))
    }

    /// Whether the line runs a jq filter, or is a result that takes long to cap.
    fn is_slow(&self, session: &Session) -> bool {
        if !self.is_from_client {
            let is_result = || {
                let awaited = Fields::of_object(&lossy_utf8(&self.line))
                    .filter(|message| message.raw("method").is_none())
                    .and_then(|reply| session.requests.peek(&reply));
                matches!(awaited, Some(Awaited::Result(_) | Awaited::Resource(_) | Awaited::TaskState))
            };
            return (self.line.len() > SLOW_BYTES || may_hold_image(&self.line)) && is_result();
        }
        let filter_in = |message: &Fields<'_>| {
            let params = message.fields("params").filter(|_| message.string("method").as_deref() == Some("tools/call"));
            let params = params.filter(|params| session.cappers.is_own_tool(&session.tool_in(params)))?;
            tool::argument(&params.json("arguments")?, "jq")
        };
        // Most lines need not be read. The name may be written with escapes.
        [&b"\"jq\""[..], br"\u006", br"\u0071"].iter().any(|sign| memmem::find(&self.line, sign).is_some())
            && Fields::of_line(&lossy_utf8(&self.line))
                .is_some_and(|(each, _)| each.iter().any(|one| filter_in(one).is_some()))
    }

    fn finish(&mut self, session: &Session) -> Delivery {
        // A line that passes as it is needs no copy.
        let changed = |line: Cow<'_, [u8]>| if let Cow::Owned(changed) = line { Some(changed) } else { None };
        let line = std::mem::take(&mut self.line);
        if !self.is_from_client {
            return Delivery { to_server: None, to_client: changed(session.from_server(&line)).or(Some(line)) };
        }
        if let Some(delivery) = self.is_held.then(|| self.release(session, &line)).flatten() {
            return delivery;
        }
        let routed = session.route_line(&line, self.greeting);
        let (to_server, to_client) = (routed.to_server.map(changed), routed.to_client);
        Delivery { to_server: to_server.map(|changed| changed.unwrap_or(line)), to_client }
    }

    /// What ends a held request without the server: its cancellation, or the list that it asked for.
    fn release(&self, session: &Session, line: &[u8]) -> Option<Delivery> {
        let text = lossy_utf8(line);
        let request = Fields::of_object(&text)?;
        if session.requests.release(&request) {
            return Some(Delivery::default());
        }
        let list = self.list.as_ref().filter(|_| request.string("method").as_deref() == Some("tools/list"))?;
        let answer = message::response(request.raw("id")?, list) + "\n";
        Some(Delivery { to_server: None, to_client: Some(answer.into_bytes()) })
    }
}

/// Whether a call cannot be routed without the present list.
fn call_needs_list(session: &Session, params: &Fields<'_>) -> bool {
    let tool = session.tool_in(params);
    if session.cappers.is_own_tool(&tool) {
        let reference = params.fields("arguments").and_then(|arguments| arguments.string("ref"));
        return reference.is_some_and(|reference| reference.starts_with(SCHEMA_SCHEME));
    }
    let options = &session.options;
    match session.tools.current(&tool) {
        // A list that may be out of date refuses nothing.
        Some(_) => !session.hears_changes && matches!(session.judge(params, &tool), Arguments::Refused(_)),
        None if !options.limits.profiles.is_empty() && may_be_alias(&tool) => true,
        None => options.reads_calls() && !options.limits.hides(&tool),
    }
}

/// A result that may be cut needs its tool's output schema, and for some clients the tool's `_meta`.
fn list_for_reply(session: &Session, reply: &Fields<'_>) -> Option<(Pager, Peer)> {
    let result = reply.fields("result").filter(|_| reply.raw("method").is_none())?;
    let Awaited::Result(call) = session.requests.peek(reply)? else { return None };
    let depends_on_tool = result.raw("structuredContent").is_some()
        || call.peer.shows_apps
        || call.peer.client.is_some_and(|client| client.lets_tools_raise_limit());
    let is_needed = depends_on_tool && session.tools.listed(&call.tool).is_none() && session.may_cut(reply, &call);
    let meta = call.meta.as_deref().and_then(|meta| Json::parse(meta).ok());
    is_needed.then(|| (Pager::with_meta(meta.as_ref()), call.peer))
}

impl OwnRequest {
    fn for_page(params: &str) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        // The requests of a second proxy before this one pass through it, so its ids must differ from ours.
        static PROCESS: LazyLock<u32> = LazyLock::new(|| RandomState::new().hash_one(0) as u32);
        let id = format!("schemacap-own-list-{:x}-{}", *PROCESS, SERIAL.fetch_add(1, Ordering::Relaxed));
        let line = message::request(&format!("\"{id}\""), "tools/list", params) + "\n";
        Self { id, line: line.into_bytes() }
    }

    /// The id and the text of `line`, if it is a reply that has a string for an id.
    #[cfg(not(target_family = "wasm"))]
    pub(super) fn reply_in(line: &[u8]) -> Option<(String, String)> {
        let text = lossy_utf8(line);
        let reply = Fields::of_object(&text).filter(|reply| reply.raw("method").is_none())?;
        Some((reply.string("id")?, reply.text().to_owned()))
    }
}
