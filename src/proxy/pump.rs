//! Moves messages between a client, a session and a server, whatever carries them.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::mpsc::{self, Receiver, Sender, WeakSender};
use tokio::sync::{Mutex, Notify, oneshot};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::drive;
use super::session::Session;
use super::transit::{Delivery, OwnRequest, Step, Transit};
use crate::mcp::connection::{Connection, Frame};
use crate::mcp::message::error_response;
use crate::mcp::protocol::code::INTERNAL_ERROR;
use crate::mcp::server::Running;

/// After the client's last message: how long the server gets to end, and to answer if answers are due.
const EXIT_GRACE: Duration = Duration::from_secs(1);
const ANSWER_GRACE: Duration = Duration::from_secs(5);
/// How long the filters that a client has left behind get to end.
const FILTER_GRACE: Duration = Duration::from_secs(10);
/// A slow result keeps its place among the server's messages for this long. After that, others pass it.
const PATIENCE: Duration = Duration::from_millis(50);
/// With so many lines waiting for a list, a filter or their turn, their sender has to wait too.
const MAX_DELAYED: usize = 1024;

struct Shared {
    session: Arc<Session>,
    /// Locked for the whole of a fragmented line, so that no answer of ours falls inside it.
    client: Mutex<Sender<Frame>>,
    /// It does not keep the server's input open once the client has left.
    server: WeakSender<Frame>,
    /// A message has gone to the client.
    relayed: Notify,
    /// Who waits for the reply to each request of the proxy's own. `None` once the server's output has ended.
    own_requests: parking_lot::Mutex<Option<HashMap<String, oneshot::Sender<String>>>>,
}

/// Relays until the client or the server ends, or `stop` gives an exit status. Then ends the server.
///
/// Closing the client's side is the graceful way to end: calls in flight get time to finish.
pub(super) async fn pump(
    session: Session,
    client: Connection,
    (server, mut running): (Connection, Running),
    stop: impl Future<Output = i32>,
) -> i32 {
    let to_client = client.sender.clone();
    let shared = Arc::new(Shared {
        session: Arc::new(session),
        client: Mutex::new(client.sender),
        relayed: Notify::new(),
        server: server.sender.downgrade(),
        own_requests: Some(HashMap::new()).into(),
    });
    // Sets of one, which abort their task when dropped and can be joined twice.
    let (mut upstream, mut downstream) = (JoinSet::new(), JoinSet::new());
    upstream.spawn(relay_client(shared.clone(), client.receiver, server.sender));
    downstream.spawn(relay_server(shared.clone(), server.receiver));

    let is_remote = running.is_remote();
    let client_left = async {
        tokio::select! {
            _ = upstream.join_next() => {}
            () = to_client.closed() => upstream.abort_all(),
        }
        // A remote session closes as soon as it is idle, so only the longer limit applies to it.
        if is_remote { sleep(ANSWER_GRACE).await } else { drop(timeout(ANSWER_GRACE, shared.settle()).await) }
    };
    let output_ended = async {
        downstream.join_next().await;
        sleep(ANSWER_GRACE).await;
    };
    let mut stop = pin!(stop);
    let (status, is_stopped) = tokio::select! {
        biased;
        status = &mut stop => (Some(status), true),
        status = running.wait() => (Some(status), false),
        () = client_left => (None, false),
        () = output_ended => (None, false),
    };
    // The end of its input is a server's cue to finish.
    upstream.shutdown().await;
    running.shut_down().await;
    if let Some(status) = status.filter(|_| is_stopped) {
        return status;
    }

    let finish = async {
        // The server's last messages pass, however slowly the client reads them.
        downstream.join_next().await;
        let cause = match status {
            _ if is_remote => "the connection to the server was closed before it answered".to_owned(),
            Some(status) => format!("the server ended with status {status} before it answered"),
            None => "the server was ended by the proxy before it answered".to_owned(),
        };
        let errors =
            shared.session.requests.abandon().into_iter().map(|id| error_response(&id, INTERNAL_ERROR, &cause) + "\n");
        let errors: Vec<String> = errors.collect();
        // A remote server has no status, and does not fail by outlasting its client.
        let status = status.unwrap_or(i32::from(!errors.is_empty() && !is_remote));
        for error in errors {
            // The client may be gone too.
            let _ = to_client.send(Frame::Message(error.into_bytes())).await;
        }
        status
    };
    tokio::select! {
        biased;
        status = stop => status,
        status = finish => status,
    }
}

impl Shared {
    /// Waits for the answers that are due, and then for as long as a server needs to end.
    async fn settle(&self) {
        while self.session.requests.is_waiting() {
            self.relayed.notified().await;
        }
        sleep(EXIT_GRACE).await;
    }

    /// `None` if the client is gone.
    async fn deliver(&self, Delivery { to_server, to_client }: Delivery) -> Option<()> {
        if let Some((line, server)) = to_server.zip(self.server.upgrade()) {
            // A server that no longer reads is noticed when it ends.
            let _ = server.send(Frame::Message(line)).await;
        }
        if let Some(line) = to_client {
            self.client.lock().await.send(Frame::Message(line)).await.ok()?;
            self.relayed.notify_one();
        }
        Some(())
    }

    /// Sends a request of the proxy's own, and waits for its reply.
    async fn ask(&self, OwnRequest { id, line }: OwnRequest) -> Option<String> {
        let (sender, reply) = oneshot::channel();
        self.own_requests.lock().as_mut()?.insert(id, sender);
        self.server.upgrade()?.send(Frame::Message(line)).await.ok()?;
        reply.await.ok()
    }

    /// Whether `line` answers a request of the proxy's own. The client never sees it, even if it comes too late.
    fn takes_own_reply(&self, line: &[u8]) -> bool {
        let mut own_requests = self.own_requests.lock();
        let Some(open) = own_requests.as_mut().filter(|open| !open.is_empty()) else { return false };
        OwnRequest::reply_in(line).and_then(|(id, reply)| open.remove(&id).map(|waiter| waiter.send(reply))).is_some()
    }

    async fn list(&self, transit: &mut Transit) -> Step {
        drive::list(&self.session, transit, |request| self.ask(request)).await
    }

    /// Delivers a line from the client, or leaves it to one of `filters` so that it holds up nothing else.
    async fn send_on(self: &Arc<Self>, transit: Transit, step: Step, filters: &mut JoinSet<()>) -> Option<()> {
        if let Step::Done(delivery) = step {
            return self.deliver(delivery).await;
        }
        let shared = self.clone();
        filters.spawn(async move {
            shared.deliver(drive::finish(&shared.session, transit, step).await).await;
        });
        bound(filters).await;
        Some(())
    }
}

/// Waits while too many of `tasks` run.
async fn bound(tasks: &mut JoinSet<()>) {
    while tasks.try_join_next().is_some() {}
    if tasks.len() > MAX_DELAYED {
        tasks.join_next().await;
    }
}

/// While one request waits for a list, the later ones queue behind it, and so keep their order. Responses and
/// notifications go on meanwhile, since the server may need one before it lists its tools.
async fn relay_client(shared: Arc<Shared>, mut client: Receiver<Frame>, server: Sender<Frame>) {
    let ((queue, mut queued), backlog) = (mpsc::channel(MAX_DELAYED), AtomicUsize::new(0));
    let (mut filters, mut queued_filters) = (JoinSet::new(), JoinSet::new());
    let read = async {
        // Moving it here closes the queue when the client's input ends.
        let queue = queue;
        while let Some(frame) = client.recv().await {
            let Frame::Message(line) = frame else {
                let _ = server.send(frame).await;
                continue;
            };
            let mut transit = Transit::from_client(line, None);
            let is_behind = backlog.load(Ordering::Relaxed) > 0 && transit.hold(&shared.session);
            match (!is_behind).then(|| transit.advance(&shared.session, None)) {
                None | Some(Step::Ask(_)) => {
                    backlog.fetch_add(1, Ordering::Relaxed);
                    queue.send(transit).await.ok()?;
                }
                Some(step) => shared.send_on(transit, step, &mut filters).await?,
            }
        }
        Some(())
    };
    let work = async {
        while let Some(mut transit) = queued.recv().await {
            let step = shared.list(&mut transit).await;
            shared.send_on(transit, step, &mut queued_filters).await?;
            backlog.fetch_sub(1, Ordering::Relaxed);
        }
        Some(())
    };
    {
        let mut work = pin!(work);
        tokio::select! {
            biased;
            Some(()) = read => drop(timeout(ANSWER_GRACE, work).await),
            None = &mut work => return,
            else => return,
        }
    }
    let _ = timeout(FILTER_GRACE, async { tokio::join!(filters.join_all(), queued_filters.join_all()) }).await;
}

/// Ends when the server's output has ended and is delivered, or as soon as the client is gone.
async fn relay_server(shared: Arc<Shared>, mut server: Receiver<Frame>) -> Option<()> {
    let mut slow = JoinSet::new();
    while let Some(frame) = server.recv().await {
        let mut transit = match frame {
            Frame::Message(line) if shared.takes_own_reply(&line) => continue,
            Frame::Message(line) => Transit::from_server(line),
            fragment => match relay_fragments(&shared, fragment, &mut server).await {
                Some(()) => continue,
                None => break,
            },
        };
        let step = transit.advance(&shared.session, None);
        if let Step::Done(delivery) = step {
            shared.deliver(delivery).await?;
            continue;
        }
        let (shared, needs_list, (done, is_done)) =
            (shared.clone(), matches!(step, Step::Ask(_)), oneshot::channel::<()>());
        slow.spawn(async move {
            let step = if needs_list { shared.list(&mut transit).await } else { step };
            shared.deliver(drive::finish(&shared.session, transit, step).await).await;
            drop(done);
        });
        // A list comes through this very loop, so a result that needs one is not waited for.
        if !needs_list {
            let _ = timeout(PATIENCE, is_done).await;
        }
        bound(&mut slow).await;
    }
    // No list will come any more.
    *shared.own_requests.lock() = None;
    slow.join_all().await;
    Some(())
}

/// Passes on a line that is too long to hold.
async fn relay_fragments(shared: &Shared, mut frame: Frame, server: &mut Receiver<Frame>) -> Option<()> {
    shared.session.warn("a message above 256 MiB passes as it is");
    let client = shared.client.lock().await;
    while frame.is_continued() {
        client.send(frame).await.ok()?;
        frame = server.recv().await?;
    }
    client.send(frame).await.ok()?;
    shared.relayed.notify_one();
    Some(())
}
