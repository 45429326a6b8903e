//! The proxy's core: a line in, a line out, and no transport.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;

use super::ProxyOptions;
use super::bounded::Bounded;
use super::replies::Replies;
use super::retrieve::{self, Retriever};
use super::tools::Tools;
use crate::cap::{Limit, OptionsError, ReplyBudget};
use crate::json::{Json, splice};
use crate::mcp::message::{self, Fields, PROTOCOL_VERSION_KEY};

const MOST_WAITING: usize = 65_536;
const MOST_TASKS: usize = 16_384;
/// A longer id is not kept for the error that a dead server's requests get.
const MOST_ID_BYTES: usize = 1024;
const SERVER_ERROR: i32 = -32000;

/// Where a line from the client goes.
#[derive(Debug)]
#[non_exhaustive]
pub struct Routed<'l> {
    /// The line, without any call that the proxy answers itself.
    pub to_server: Option<Cow<'l, [u8]>>,
    /// The proxy's own answer, with its line end.
    pub to_client: Option<Vec<u8>>,
}

/// A call of a tool. One that this session never saw has no name.
#[derive(Clone, Default)]
struct Call {
    tool: String,
    budget: Option<ReplyBudget>,
    /// What was left of the budget when its result first came. A task's may come again.
    room: Arc<OnceLock<Limit>>,
}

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
    options: ProxyOptions,
    warn: Box<dyn Fn(&str) + Send + Sync>,
    tools: Tools,
    retriever: Retriever,
    /// Only the client's requests, so that the server's ids cannot be taken for them.
    waiting: Mutex<Bounded<Waiting>>,
    tasks: Mutex<Bounded<Call>>,
    replies: Option<Mutex<Replies>>,
    /// The server is another proxy, and may know references that this one does not.
    is_chained: AtomicBool,
    /// Otherwise a client that sends an empty cursor means the first page.
    issued_empty_cursor: AtomicBool,
}

impl Session {
    /// `warn` is told what could not be mended or stored. Its text may come from the server.
    pub fn new(options: ProxyOptions, warn: impl Fn(&str) + Send + Sync + 'static) -> Result<Self, OptionsError> {
        let tools = Tools::new(&options)?;
        let replies = tools.capper.clone().zip(options.reply_budget);
        let replies = replies.map(|(capper, total)| {
            Mutex::new(Replies::new(capper, total, options.reply_id.clone(), options.reply_gap))
        });
        Ok(Self {
            options,
            warn: Box::new(warn),
            tools,
            retriever: Retriever::new(),
            waiting: Mutex::new(Bounded::new(MOST_WAITING)),
            tasks: Mutex::new(Bounded::new(MOST_TASKS)),
            replies,
            is_chained: AtomicBool::new(false),
            issued_empty_cursor: AtomicBool::new(false),
        })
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
        let edits: Vec<_> = messages.iter().filter_map(|message| self.edit(message)).collect();
        if edits.is_empty() { line.into() } else { splice(&text, &edits).into_bytes().into() }
    }

    pub(super) fn warn(&self, warning: &str) {
        (self.warn)(warning);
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
        ids.map(|id| message::error_response(id, SERVER_ERROR, cause) + "\n").collect()
    }

    /// Remembers what a request waits for, or answers it.
    fn request(&self, message: &Fields<'_>) -> Option<String> {
        let method = message.string("method")?;
        let params = || message.fields("params");
        if method == "notifications/cancelled" {
            // Its result may still come, and must then still be capped.
            self.waiting.lock().get(&params()?.id_key("requestId")?)?.id = None;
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
                if tool == retrieve::NAME
                    && let Some(result) = params.as_ref().and_then(|params| self.retrieve(params))
                {
                    return Some(message::response(id, &result));
                }
                let meta = || params.as_ref()?.json("_meta");
                let budget =
                    self.replies.as_ref().map(|replies| replies.lock().budget(meta().as_ref(), Instant::now()));
                Awaited::Result(Call { tool, budget, room: Arc::default() })
            }
            "tasks/result" => Awaited::Result(params().map(|params| self.call_behind(&params)).unwrap_or_default()),
            "tasks/get" => Awaited::TaskState,
            _ => Awaited::Other,
        };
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

    fn call_behind(&self, task: &Fields<'_>) -> Call {
        task.string("taskId").and_then(|id| self.tasks.lock().get(&id).cloned()).unwrap_or_default()
    }

    /// The part of a server's message to replace, if any.
    fn edit(&self, message: &Fields<'_>) -> Option<(Range<usize>, String)> {
        if let Some(method) = message.string("method") {
            return (method == "notifications/tasks").then(|| self.task_state(&message.fields("params")?))?;
        }
        let Waiting { awaited, .. } = self.waiting.lock().remove(&message.id_key("id")?)?;
        let (span, result) = message.span_of("result").zip(message.raw("result"))?;
        match awaited {
            Awaited::Tools { is_first_page } => {
                let (page, is_chained) = self.tools.page(result, is_first_page, &self.options, &self.warn)?;
                self.is_chained.fetch_or(is_chained, Ordering::Relaxed);
                self.issued_empty_cursor
                    .fetch_or(message.fields("result")?.raw("nextCursor") == Some("\"\""), Ordering::Relaxed);
                Some((span, page))
            }
            Awaited::Result(call) => {
                let fields = message.fields("result")?;
                let kind = fields.string("resultType");
                let handle =
                    fields.fields("task").filter(|_| fields.raw("content").is_none_or(|content| content.len() <= 2));
                let task = if kind.as_deref() == Some("task") { Some(fields.clone()) } else { handle };
                if let Some((id, task)) = task.and_then(|task| Some((task.string("taskId")?, task))) {
                    self.tasks.lock().insert(&id, call);
                    return self.task_state(&task);
                }
                // Anything else, such as `input_required`, is no finished result.
                kind.is_none_or(|kind| kind == "complete").then(|| Some((span, self.cap(result, &call)?)))?
            }
            Awaited::TaskState => self.task_state(&message.fields("result")?),
            Awaited::Other => None,
        }
    }

    fn task_state(&self, task: &Fields<'_>) -> Option<(Range<usize>, String)> {
        Some((task.span_of("result")?, self.cap(task.raw("result")?, &self.call_behind(task))?))
    }

    /// `None` if the result passes as it is.
    fn cap(&self, result: &str, call: &Call) -> Option<String> {
        let Limit { tokens, bytes } = self.tools.limit_for(&call.tool)?.options.limit;
        // No token is shorter than a byte, so most results need no second look.
        if call.budget.is_none() && tokens.into_iter().chain(bytes).all(|most| result.len() <= most) {
            return None;
        }
        let capper = self.tools.capper_for(&call.tool)?;
        self.replies.iter().for_each(|replies| replies.lock().note_result(Instant::now()));
        let capped = match &call.budget {
            Some(budget) => {
                let budget = match call.room.set(budget.remaining()) {
                    Ok(()) => budget.with_capper(capper),
                    Err(left) => ReplyBudget::new(capper, call.room.get().copied().unwrap_or(left)),
                };
                budget.cap_json(&call.tool, result.as_bytes())
            }
            None => capper.cap_json(&call.tool, result.as_bytes()),
        };
        let capped = capped.ok().filter(|capped| capped.is_cut)?;
        capped.reference.iter().for_each(|reference| self.retriever.allow(reference));
        if let Some(error) = &capped.store_error {
            self.warn(&format!("`{}`: what was cut cannot be retrieved: {error}", call.tool));
        }
        String::from_utf8(capped.bytes.into_owned()).ok()
    }
}
