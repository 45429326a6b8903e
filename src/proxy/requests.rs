//! [`Requests`]: the client's requests that wait for the server, each with what is [`Awaited`] of its reply.

use std::sync::Arc;

use parking_lot::Mutex;

use super::bounded::Bounded;
use super::peer::Peer;
use super::replies::Ticket;
use crate::mcp::id::Id;
use crate::mcp::message::Fields;

const MAX_WAITING: usize = 65_536;
const MAX_ANSWERED: usize = 256;
/// A longer id is not kept for the error that a dead server's requests get.
const MAX_ID_BYTES: usize = 1024;

/// A call of a tool. One that this session never saw has no name.
#[derive(Clone, Default)]
pub(super) struct Call {
    /// The server's name for the tool.
    pub tool: String,
    pub peer: Peer,
    /// The call's `_meta`, where the client's limit or a list of our own may need it.
    pub meta: Option<String>,
    pub ticket: Option<Arc<Ticket>>,
    /// What the model asked for, and so is looking for in the result.
    pub focus: Vec<String>,
}

impl Call {
    /// Stops holding a share of the reply's budget.
    pub fn leave(&self) {
        self.ticket.iter().for_each(|ticket| ticket.leave());
    }
}

#[derive(Clone)]
pub(super) enum Awaited {
    Tools {
        is_first_page: bool,
        peer: Peer,
    },
    /// A tool's result, or a task that stands for one.
    Result(Call),
    /// The contents of a resource, which are capped as a call's result is.
    Resource(Call),
    TaskState,
    Other,
}

struct Waiting {
    /// As it was written; `None` if nobody waits for an error any more.
    id: Option<String>,
    is_cancelled: bool,
    awaited: Awaited,
}

/// Holds only the client's requests, so that the server's ids cannot be taken for them.
pub(super) struct Requests {
    waiting: Mutex<Bounded<Id, Waiting>>,
    /// The latest that have had their answer, since some servers send a second.
    answered: Mutex<Bounded<Id, Awaited>>,
}

impl Requests {
    pub fn new() -> Self {
        Self { waiting: Mutex::new(Bounded::new(MAX_WAITING)), answered: Mutex::new(Bounded::new(MAX_ANSWERED)) }
    }

    /// Does nothing for a notification.
    pub fn insert(&self, request: &Fields<'_>, awaited: Awaited) {
        let Some((id, spelling)) = request.id("id").zip(request.raw("id")) else { return };
        let spelling = (spelling.len() <= MAX_ID_BYTES).then(|| spelling.to_owned());
        self.answered.lock().remove(&id);
        self.waiting.lock().insert(&id, Waiting { id: spelling, is_cancelled: false, awaited });
    }

    /// The request stays, since its result may still come and must then still be capped.
    pub fn cancel(&self, id: &Id) {
        if let Some(cancelled) = self.waiting.lock().get(id) {
            (cancelled.id, cancelled.is_cancelled) = (None, true);
            if let Awaited::Result(call) = &cancelled.awaited {
                call.leave();
            }
        }
    }

    /// Forgets a request that was held back, and says whether the client has cancelled it meanwhile.
    pub fn release(&self, request: &Fields<'_>) -> bool {
        request.id("id").and_then(|id| self.waiting.lock().remove(&id)).is_some_and(|waiting| waiting.is_cancelled)
    }

    /// What `reply` answers, while its request goes on waiting.
    pub fn peek(&self, reply: &Fields<'_>) -> Option<Awaited> {
        reply.id("id")?.find(|id| Some(self.waiting.lock().get(id)?.awaited.clone()))
    }

    /// What `reply` answers. Its request waits no longer.
    pub fn answer(&self, reply: &Fields<'_>) -> Option<Awaited> {
        let id = reply.id("id")?;
        let Some((id, awaited)) = id.find(|id| Some((id.clone(), self.waiting.lock().remove(id)?.awaited))) else {
            return id.find(|id| self.answered.lock().get(id).cloned());
        };
        if !matches!(awaited, Awaited::Other) {
            self.answered.lock().insert(&id, awaited.clone());
        }
        Some(awaited)
    }

    /// Whether the client waits for any answer.
    #[cfg(not(target_family = "wasm"))]
    pub fn is_waiting(&self) -> bool {
        self.waiting.lock().values().any(|waiting| waiting.id.is_some())
    }

    /// Forgets every request, and gives the ids of those for which the client still waits.
    #[cfg(not(target_family = "wasm"))]
    pub fn abandon(&self) -> Vec<String> {
        let waiting = std::mem::replace(&mut *self.waiting.lock(), Bounded::new(MAX_WAITING));
        waiting.values().filter_map(|waiting| waiting.id.clone()).collect()
    }
}
