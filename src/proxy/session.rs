//! The proxy's core: a line in, a line out, and no transport.

use std::borrow::Cow;
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::ProxyOptions;
use super::bounded::Bounded;
use super::journal::Journal;
use super::replies::Replies;
use super::results::{Call, Edit};
use super::retrieve::{self, Retriever};
use super::tools::Tools;
use crate::cap::OptionsError;
use crate::json::{Json, splice};
use crate::mcp::message::{self, Fields, PROTOCOL_VERSION_KEY};

const MOST_WAITING: usize = 65_536;
const MOST_ANSWERED: usize = 256;
const MOST_TASKS: usize = 16_384;
/// A longer id is not kept for the error that a dead server's requests get.
const MOST_ID_BYTES: usize = 1024;
#[cfg(not(target_family = "wasm"))]
const INTERNAL_ERROR: i32 = -32603;

/// Where a line from the client goes.
#[derive(Debug)]
#[non_exhaustive]
pub struct Routed<'l> {
    /// The line, without any call that the proxy answers itself.
    pub to_server: Option<Cow<'l, [u8]>>,
    /// The proxy's own answer, with its line end.
    pub to_client: Option<Vec<u8>>,
}

#[derive(Clone)]
enum Awaited {
    Tools {
        is_first_page: bool,
    },
    /// A tool's result, or a task that stands for one.
    Result(Call),
    TaskState,
    Other,
}

struct Waiting {
    /// As it was written; `None` if nobody waits for an error any more.
    id: Option<String>,
    awaited: Awaited,
}

/// The state of one connection between a client and a server. Both directions may run at once.
pub struct Session {
    options: Arc<ProxyOptions>,
    pub(super) journal: Journal,
    pub(super) tools: Tools,
    pub(super) retriever: Retriever,
    /// Only the client's requests, so that the server's ids cannot be taken for them.
    waiting: Mutex<Bounded<Waiting>>,
    /// The latest that have had their answer, since some servers send a second.
    answered: Mutex<Bounded<Awaited>>,
    pub(super) tasks: Mutex<Bounded<Call>>,
    replies: Option<Arc<Replies>>,
    /// The server is another proxy, and may know references that this one does not.
    is_chained: AtomicBool,
    /// Otherwise a client that sends an empty cursor means the first page.
    issued_empty_cursor: AtomicBool,
}

impl Session {
    /// `warn` is told what could not be mended or stored. Its text may come from the server.
    pub fn new(options: ProxyOptions, warn: impl Fn(&str) + Send + Sync + 'static) -> Result<Self, OptionsError> {
        let tools = Tools::new(&options)?;
        let ledger = options.share.as_ref().map(|name| {
            let store = options
                .cap
                .as_ref()
                .and_then(|cap| cap.store.as_ref())
                .ok_or("a shared budget needs a store".to_owned())?;
            store.open_ledger(name).map_err(|error| error.to_string())
        });
        let ledger = ledger.transpose().map_err(OptionsError::Invalid)?;
        let total = options
            .reply_budget
            .or(options.share.as_ref().map(|_| super::SHARED_BUDGET))
            .filter(|_| options.cap.is_some());
        let replies = total.map(|total| Replies::new(total, options.reply_id.clone(), options.reply_gap, ledger));
        let log = options.log.as_ref().map(|path| {
            let file = File::options().append(true).create(true).open(path);
            file.map(Arc::new).map_err(|error| OptionsError::Invalid(format!("{}: {error}", path.display())))
        });
        let journal = Journal {
            warn: Arc::new(warn),
            note: Arc::new(|_| {}),
            proxy_name: options.name.clone(),
            log: log.transpose()?,
        };
        Ok(Self::of(Arc::new(options), journal, tools, Retriever::for_any_reference(), replies))
    }

    fn of(
        options: Arc<ProxyOptions>,
        journal: Journal,
        tools: Tools,
        retriever: Retriever,
        replies: Option<Arc<Replies>>,
    ) -> Self {
        Self {
            options,
            journal,
            tools,
            retriever,
            replies,
            waiting: Mutex::new(Bounded::new(MOST_WAITING)),
            answered: Mutex::new(Bounded::new(MOST_ANSWERED)),
            tasks: Mutex::new(Bounded::new(MOST_TASKS)),
            is_chained: AtomicBool::new(false),
            issued_empty_cursor: AtomicBool::new(false),
        }
    }

    /// `note` is told in one line of each list in which tools were rewritten.
    #[must_use]
    pub fn with_notes(mut self, note: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.journal.note = Arc::new(note);
        self
    }

    /// A fresh session for one of several clients. It has its own budget, and serves only its own references.
    #[cfg_attr(not(all(feature = "http", not(target_family = "wasm"))), allow(dead_code))]
    pub(super) fn for_client(&self) -> Self {
        let replies = self.replies.as_ref().map(|replies| replies.separate());
        Self::of(
            self.options.clone(),
            self.journal.clone(),
            self.tools.unlisted(),
            Retriever::for_own_references(),
            replies,
        )
    }

    /// Takes one line from the client.
    pub fn from_client<'l>(&self, line: &'l [u8]) -> Routed<'l> {
        let text = crate::json::encoding::lossy_utf8(line);
        let (messages, is_batch) = Fields::of_line(&text).unwrap_or_default();
        let (mut answers, mut passing) = (Vec::new(), Vec::new());
        for message in &messages {
            match self.request(message) {
                Some(answer) => answers.push(answer),
                None => passing.push(message.text()),
            }
        }
        if answers.is_empty() {
            return Routed { to_server: Some(line.into()), to_client: None };
        }
        let framed = |joined: String| if is_batch { format!("[{joined}]\n") } else { joined + "\n" }.into_bytes();
        Routed {
            to_server: (!passing.is_empty()).then(|| framed(passing.join(",")).into()),
            to_client: Some(framed(answers.join(","))),
        }
    }

    /// Takes one line from the server, and gives the line for the client.
    pub fn from_server<'l>(&self, line: &'l [u8]) -> Cow<'l, [u8]> {
        let text = crate::json::encoding::lossy_utf8(line);
        let (messages, _) = Fields::of_line(&text).unwrap_or_default();
        let mut edits: Vec<Edit> = messages.iter().filter_map(|message| self.edits(message)).flatten().collect();
        edits.sort_by_key(|(span, _)| span.start);
        if edits.is_empty() { line.into() } else { splice(&text, &edits).into_bytes().into() }
    }

    pub(super) fn warn(&self, warning: &str) {
        self.journal.warn(warning);
    }

    #[cfg(not(target_family = "wasm"))]
    pub(super) fn is_waiting(&self) -> bool {
        self.waiting.lock().values().any(|waiting| waiting.id.is_some())
    }

    /// An error for each request that will now never be answered.
    #[cfg(not(target_family = "wasm"))]
    pub(super) fn abandon(&self, cause: &str) -> Vec<String> {
        let waiting = std::mem::replace(&mut *self.waiting.lock(), Bounded::new(MOST_WAITING));
        let ids = waiting.values().filter_map(|waiting| waiting.id.as_ref());
        ids.map(|id| message::error_response(id, INTERNAL_ERROR, cause) + "\n").collect()
    }

    /// Remembers what a request waits for, or answers it.
    fn request(&self, message: &Fields<'_>) -> Option<String> {
        let method = message.string("method")?;
        let params = || message.fields("params");
        if method == "notifications/cancelled" {
            // Its result may still come, and must then still be capped.
            let mut waiting = self.waiting.lock();
            let cancelled = waiting.get(&params()?.id_key("requestId")?)?;
            cancelled.id = None;
            if let Awaited::Result(call) = &cancelled.awaited {
                call.leave();
            }
        }
        let (key, id) = message.id_key("id").zip(message.raw("id"))?;
        let awaited = match method.as_str() {
            "tools/list" => {
                let cursor = params().and_then(|params| params.raw("cursor"));
                let is_blank = |cursor| {
                    cursor == "null" || (cursor == "\"\"" && !self.issued_empty_cursor.load(Ordering::Relaxed))
                };
                Awaited::Tools { is_first_page: cursor.is_none_or(is_blank) }
            }
            "tools/call" if self.tools.capper.is_some() => {
                let params = params();
                let tool = params.as_ref().and_then(|params| params.string("name")).unwrap_or_default();
                if (tool == retrieve::NAME || tool == self.tools.retrieve_name)
                    && let Some(result) = params.as_ref().and_then(|params| self.retrieve(params))
                {
                    return Some(message::response(id, &result));
                }
                let meta = || params.as_ref()?.json("_meta");
                let ticket = self.replies.as_ref().map(|replies| Arc::new(replies.begin(meta().as_ref())));
                Awaited::Result(Call { tool, ticket })
            }
            "tasks/result" => Awaited::Result(params().map(|params| self.call_behind(&params)).unwrap_or_default()),
            "tasks/get" => Awaited::TaskState,
            _ => Awaited::Other,
        };
        self.answered.lock().remove(&key);
        self.waiting.lock().insert(&key, Waiting { id: (id.len() <= MOST_ID_BYTES).then(|| id.to_owned()), awaited });
        None
    }

    fn retrieve(&self, params: &Fields<'_>) -> Option<String> {
        let arguments = params.json("arguments").unwrap_or(Json::Null);
        if self.is_chained.load(Ordering::Relaxed) && !self.retriever.knows(&arguments, &self.tools) {
            return None;
        }
        let is_modern = params.json("_meta").is_some_and(|meta| meta.has(PROTOCOL_VERSION_KEY));
        let capper = self.tools.limit_for(retrieve::NAME).or(self.tools.capper.as_ref())?;
        Some(self.retriever.answer(&arguments, &self.tools, capper, is_modern))
    }

    /// What the request behind a reply waits for.
    fn awaited_by(&self, reply: &Fields<'_>) -> Option<Awaited> {
        let id = reply.json("id")?;
        // Some servers send back a number as a string, and clients take that.
        let keys: Vec<String> = message::comparable_id(&id).into_iter().chain(message::respelled_id(&id)).collect();
        let first_answer = keys.iter().find_map(|key| Some((key, self.waiting.lock().remove(key)?.awaited)));
        let Some((key, awaited)) = first_answer else {
            return keys.iter().find_map(|key| self.answered.lock().get(key).cloned());
        };
        if !matches!(awaited, Awaited::Other) {
            self.answered.lock().insert(key, awaited.clone());
        }
        Some(awaited)
    }

    /// The parts of a server's message to replace.
    fn edits(&self, message: &Fields<'_>) -> Option<Vec<Edit>> {
        if let Some(method) = message.string("method") {
            return (method == "notifications/tasks").then(|| Some(self.task_edits(&message.fields("params")?)))?;
        }
        match self.awaited_by(message)? {
            Awaited::Tools { is_first_page } => {
                let (page, is_chained) =
                    self.tools.page(message.raw("result")?, is_first_page, &self.options, &self.journal)?;
                self.is_chained.fetch_or(is_chained, Ordering::Relaxed);
                self.issued_empty_cursor
                    .fetch_or(message.fields("result")?.raw("nextCursor") == Some("\"\""), Ordering::Relaxed);
                Some(vec![(message.span_of("result")?, page)])
            }
            Awaited::Result(call) => {
                let edits = self.answer_edits(message, call.clone());
                call.leave();
                Some(edits)
            }
            Awaited::TaskState => Some(self.task_edits(&message.fields("result")?)),
            Awaited::Other => None,
        }
    }
}
