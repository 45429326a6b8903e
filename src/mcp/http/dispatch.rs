//! Which of the client's messages wait for which.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::sync::mpsc::{self, Receiver};
use tokio::task::{self, AbortHandle, JoinError, JoinSet};

use super::events::Events;
use super::failure::Failure;
use super::outgoing::Outgoing;
use super::remote::Remote;
use crate::json::MAX_INPUT_BYTES;
use crate::mcp::connection::Frame;
use crate::mcp::id::Id;

/// Each takes a socket, and a process may have as few as 1,024. Subscriptions are not counted.
const MAX_RUNNING_CALLS: usize = 256;
const MAX_WAITING_CALLS: usize = 16_384;
/// Messages read ahead of a slow one, so that a response among them is seen in time.
const READ_AHEAD: usize = 64;
/// An answered stream is read to its end, so that its connection can be used again. Some servers never end it.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_DRAINING: usize = 64;

/// Sends the client's messages until they end and every call is answered.
pub(super) async fn run(remote: &Arc<Remote>, mut input: Receiver<Frame>) {
    let (queue, mut queued) = mpsc::channel(READ_AHEAD);
    let is_initializing = &AtomicBool::new(false);
    let read = async move {
        while let Some(frame) = input.recv().await {
            // A line over the limit is skipped, since its id is unknown.
            let Frame::Message(line) = frame else { continue };
            let message = Arc::new(Outgoing::new(line));
            if message.is_response && message.ids.is_empty() && is_initializing.load(Ordering::Relaxed) {
                // The server may wait for the answer to a ping before it answers `initialize`.
                remote.send(&message).await;
            } else if !message.body.is_empty() && queue.send(message).await.is_err() {
                break;
            }
        }
    };
    let dispatch = async {
        let (mut requests, mut is_open) = (InFlight::new(remote.clone()), true);
        while is_open || requests.calls > 0 {
            tokio::select! {
                biased;
                Some(ended) = requests.tasks.join_next_with_id() => requests.finish(ended),
                message = queued.recv(), if is_open => match message {
                    Some(message) => {
                        is_initializing.store(message.is("initialize"), Ordering::Relaxed);
                        requests.dispatch(message).await;
                        is_initializing.store(false, Ordering::Relaxed);
                    }
                    None => is_open = false,
                },
                else => break,
            }
        }
    };
    tokio::join!(read, dispatch);
}

/// The requests in flight, each a task. Dropping this closes their streams.
struct InFlight {
    remote: Arc<Remote>,
    tasks: JoinSet<Option<Events>>,
    pending: HashMap<task::Id, (Arc<Outgoing>, AbortHandle)>,
    /// How many of them are no subscriptions, and the size of those.
    calls: usize,
    call_bytes: usize,
    slots: Arc<Semaphore>,
    draining: JoinSet<()>,
}

impl InFlight {
    fn new(remote: Arc<Remote>) -> Self {
        Self {
            remote,
            tasks: JoinSet::new(),
            pending: HashMap::new(),
            calls: 0,
            call_bytes: 0,
            slots: Arc::new(Semaphore::new(MAX_RUNNING_CALLS)),
            draining: JoinSet::new(),
        }
    }

    /// Returns once the next message may be sent.
    async fn dispatch(&mut self, message: Arc<Outgoing>) {
        if !message.ids.is_empty() && !message.is("initialize") {
            return self.start(message).await;
        }
        if let Some(id) = &message.cancels {
            self.cancel(id);
            // Without sessions, closing the stream is the whole signal.
            if self.remote.session.lock().stateless(&message).is_some() {
                return;
            }
        }
        self.remote.send(&message).await;
    }

    async fn start(&mut self, message: Arc<Outgoing>) {
        self.remote.session.lock().note_version(&message);
        let is_call = !message.is_subscription();
        if is_call {
            // Refuses rather than waits: the running calls may need an answer that is further down the input.
            if self.calls >= MAX_RUNNING_CALLS + MAX_WAITING_CALLS || self.call_bytes >= 2 * MAX_INPUT_BYTES {
                return self.remote.refuse(&message, &message.ids, &Failure::Busy).await;
            }
            self.calls += 1;
            self.call_bytes += message.body.len();
        }
        let (remote, slots, request) = (self.remote.clone(), self.slots.clone(), message.clone());
        let task = self.tasks.spawn(async move {
            let _slot = if is_call { slots.acquire().await.ok() } else { None };
            remote.send(&request).await
        });
        self.pending.insert(task.id(), (message, task));
    }

    /// A batch goes on for the sake of its other requests.
    fn cancel(&self, id: &Id) {
        self.pending.values().filter(|(message, _)| message.is_only(id)).for_each(|(_, task)| task.abort());
    }

    fn finish(&mut self, ended: Result<(task::Id, Option<Events>), JoinError>) {
        let (id, rest) = ended.unwrap_or_else(|cancelled| (cancelled.id(), None));
        if let Some((message, _)) = self.pending.remove(&id).filter(|(message, _)| !message.is_subscription()) {
            self.calls -= 1;
            self.call_bytes -= message.body.len();
        }
        while self.draining.try_join_next().is_some() {}
        if let Some(mut events) = rest.filter(|_| self.draining.len() < MAX_DRAINING) {
            self.draining.spawn(async move {
                let drain = async { while let Ok(Some(_)) = events.next().await {} };
                let _ = tokio::time::timeout(DRAIN_TIMEOUT, drain).await;
            });
        }
    }
}
