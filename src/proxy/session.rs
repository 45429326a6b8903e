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
use super::results::{Call, Edit, focus_of};
use super::retrieve::{self, Retriever};
use super::survey::Survey;
use super::tools::Tools;
use crate::cap::OptionsError;
use crate::json::splice;
use crate::mcp::message::{self, Fields};
use crate::rule_set::RuleSet;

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

/// What becomes of one message from the client.
pub(super) enum Route {
    Pass,
    Replace(String),
    Answer(String),
    Drop,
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
    is_cancelled: bool,
    awaited: Awaited,
}

/// The state of one connection between a client and a server. Both directions may run at once.
pub struct Session {
    pub(super) options: Arc<ProxyOptions>,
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
    /// No page of the list can be judged alone.
    needs_whole_list: bool,
    has_listed: AtomicBool,
    has_surveyed: AtomicBool,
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
        let limits = &options.limits;
        Self {
            needs_whole_list: RuleSet::new(limits).needs_whole_list()
                || !limits.only.is_empty()
                || !limits.hide.is_empty(),
            has_listed: AtomicBool::new(false),
            has_surveyed: AtomicBool::new(false),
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
    pub(super) fn for_client(&self, is_anonymous: bool) -> Self {
        let replies = self.replies.as_ref().map(|replies| replies.separate(is_anonymous));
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
        let (mut answers, mut passing, mut is_changed) = (Vec::new(), Vec::new(), false);
        for message in &messages {
            let route = self.route(message);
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
        let text = crate::json::encoding::lossy_utf8(line);
        let Some((messages, _)) = Fields::of_line(&text) else {
            // The body of an HTTP reply may hold a message on each line.
            let lines = || line.split_inclusive(|&byte| byte == b'\n');
            return if lines().nth(1).is_some() {
                lines().map(|line| self.from_server(line)).collect::<Vec<_>>().concat().into()
            } else {
                line.into()
            };
        };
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

    pub(super) fn is_chained(&self) -> bool {
        self.is_chained.load(Ordering::Relaxed)
    }

    /// The survey that `line` has to wait for, if any. `after_survey` then takes the line.
    pub(crate) fn survey_for(&self, line: &[u8]) -> Option<Survey> {
        if !self.needs_whole_list
            && (self.has_surveyed.load(Ordering::Relaxed)
                || !(self.options.reads_calls()
                    || memchr::memmem::find(line, retrieve::SCHEMA_SCHEME.as_bytes()).is_some()))
        {
            return None;
        }
        let text = crate::json::encoding::lossy_utf8(line);
        let message = Fields::of_object(&text)?;
        let params = message.fields("params");
        let is_needed = match message.string("method")?.as_str() {
            "tools/list" => self.needs_whole_list && self.is_first_page(params.as_ref()),
            "tools/call" if !self.has_surveyed.load(Ordering::Relaxed) => {
                let params = params.as_ref()?;
                let tool = params.string("name")?;
                let reference = || params.fields("arguments")?.string("ref");
                match tool.starts_with(retrieve::NAME) {
                    true => {
                        reference().is_some_and(|reference| reference.starts_with(retrieve::SCHEMA_SCHEME))
                            && !self.has_listed.load(Ordering::Relaxed)
                    }
                    false => {
                        self.options.reads_calls()
                            && !self.options.limits.hides(&tool)
                            && self.tools.listed(&tool).is_none()
                    }
                }
            }
            _ => false,
        };
        // If the server dies meanwhile, this request too gets its error.
        is_needed.then(|| self.wait_for(&message, Awaited::Other)).flatten()?;
        Some(Survey::new(params.as_ref()))
    }

    /// A call needs none once an earlier call has had one.
    #[cfg(not(target_family = "wasm"))]
    pub(super) fn still_needs_survey(&self, line: &[u8]) -> bool {
        let method = || Fields::of_object(&crate::json::encoding::lossy_utf8(line))?.string("method");
        !self.has_surveyed.load(Ordering::Relaxed) || method().as_deref() == Some("tools/list")
    }

    /// The survey that would show which output schema the reply to `call` has to satisfy, if that reply may be cut.
    pub(crate) fn survey_for_reply(&self, call: &str, reply: &str) -> Option<Survey> {
        let params = Fields::of_object(call)?.fields("params")?;
        let tool = params.string("name")?;
        let is_needed = self.may_cut(&tool, reply)
            && self.tools.listed(&tool).is_none()
            && Fields::of_object(reply)?.fields("result")?.raw("structuredContent").is_some();
        is_needed.then(|| Survey::new(Some(&params)))
    }

    /// Remembers the tools that a survey found, and gives their list for the client.
    pub(crate) fn learn(&self, survey: Option<Survey>) -> Option<String> {
        let list = survey.and_then(Survey::whole_list).and_then(|list| self.listed_page(&list, true));
        self.has_surveyed.fetch_or(list.is_some(), Ordering::Relaxed);
        list
    }

    /// As `from_client`. If the survey failed, the line goes to the server, which then gives its own error.
    pub(crate) fn after_survey<'l>(&self, line: &'l [u8], survey: Option<Survey>) -> Routed<'l> {
        let list = self.learn(survey);
        let text = crate::json::encoding::lossy_utf8(line);
        let Some(message) = Fields::of_object(&text) else { return self.from_client(line) };
        let waiting = message.id_key("id").and_then(|key| self.waiting.lock().remove(&key));
        if waiting.is_some_and(|waiting| waiting.is_cancelled) {
            return Routed { to_server: None, to_client: None };
        }
        match (message.raw("id"), list.filter(|_| message.string("method").as_deref() == Some("tools/list"))) {
            (Some(id), Some(list)) => {
                Routed { to_server: None, to_client: Some((message::response(id, &list) + "\n").into_bytes()) }
            }
            _ => self.from_client(line),
        }
    }

    fn listed_page(&self, result: &str, is_first: bool) -> Option<String> {
        let (page, is_chained) = self.page(result, is_first)?;
        self.is_chained.fetch_or(is_chained, Ordering::Relaxed);
        self.has_listed.store(true, Ordering::Relaxed);
        Some(page)
    }

    fn is_first_page(&self, params: Option<&Fields<'_>>) -> bool {
        let is_blank =
            |cursor| cursor == "null" || (cursor == "\"\"" && !self.issued_empty_cursor.load(Ordering::Relaxed));
        params.and_then(|params| params.raw("cursor")).is_none_or(is_blank)
    }

    fn route(&self, message: &Fields<'_>) -> Route {
        let Some(method) = message.string("method") else { return Route::Pass };
        let Some(params) = (method == "tools/call").then(|| message.fields("params")).flatten() else {
            self.note_request(message, &method);
            return Route::Pass;
        };
        let tool = params.string("name").unwrap_or_default();
        let route = self.route_call(message, &params, &tool);
        if matches!(route, Route::Pass | Route::Replace(_)) {
            let ticket = self.replies.as_ref().map(|replies| Arc::new(replies.begin(params.json("_meta").as_ref())));
            self.wait_for(
                message,
                if self.tools.capper.is_some() {
                    Awaited::Result(Call { tool, ticket, focus: focus_of(&params) })
                } else {
                    Awaited::Other
                },
            );
        }
        route
    }

    /// Remembers what a request other than a call waits for.
    fn note_request(&self, message: &Fields<'_>, method: &str) -> Option<()> {
        let params = || message.fields("params");
        if method == "notifications/cancelled" {
            // Its result may still come, and must then still be capped.
            let mut waiting = self.waiting.lock();
            let cancelled = waiting.get(&params()?.id_key("requestId")?)?;
            (cancelled.id, cancelled.is_cancelled) = (None, true);
            if let Awaited::Result(call) = &cancelled.awaited {
                call.leave();
            }
        }
        let awaited = match method {
            "tools/list" => Awaited::Tools { is_first_page: self.is_first_page(params().as_ref()) },
            "tasks/result" => Awaited::Result(params().map(|params| self.call_behind(&params)).unwrap_or_default()),
            "tasks/get" => Awaited::TaskState,
            _ => Awaited::Other,
        };
        self.wait_for(message, awaited)
    }

    fn wait_for(&self, message: &Fields<'_>, awaited: Awaited) -> Option<()> {
        let (key, id) = message.id_key("id").zip(message.raw("id"))?;
        self.answered.lock().remove(&key);
        self.waiting.lock().insert(
            &key,
            Waiting { id: (id.len() <= MOST_ID_BYTES).then(|| id.to_owned()), is_cancelled: false, awaited },
        );
        Some(())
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
                let page = self.listed_page(message.raw("result")?, is_first_page)?;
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
