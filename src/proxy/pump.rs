//! Moves messages between a client, a session and a server, whatever carries them.

use std::borrow::Cow;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc::{Receiver, Sender};
use tokio::sync::{Mutex, Notify, oneshot};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::survey::{self, Survey};
use super::{Session, filtering};
use crate::mcp::connection::{Connection, Frame};
use crate::mcp::server::Running;

/// After the client's last message: how long the server gets to end, and to answer if answers are due.
const EXIT_GRACE: Duration = Duration::from_secs(1);
const ANSWER_GRACE: Duration = Duration::from_secs(5);
/// A larger message is capped off the runtime's thread, so that it holds up no other work.
const INLINE_BYTES: usize = 2 << 20;
/// How long the filters that a client has left behind get to end.
const FILTER_GRACE: Duration = Duration::from_secs(10);
/// With so many lines waiting for a survey or a filter, the client has to wait too.
const MOST_DELAYED: usize = 256;

struct Shared {
    session: Session,
    /// Locked for the whole of a fragmented line, so that no answer of ours falls inside it.
    client: Mutex<Sender<Frame>>,
    /// A message from the server has passed.
    relayed: Notify,
    /// Surveys take turns, so that the calls behind them keep their order and need only one.
    surveying: Mutex<()>,
    /// The id of the survey's request, and who waits for its reply.
    own_request: parking_lot::Mutex<Option<(String, oneshot::Sender<String>)>>,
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
        session,
        client: Mutex::new(client.sender),
        relayed: Notify::new(),
        surveying: Mutex::new(()),
        own_request: Default::default(),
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
        let errors = shared.session.abandon(&cause);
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

impl AsRef<Session> for Shared {
    fn as_ref(&self) -> &Session {
        &self.session
    }
}

impl Shared {
    /// Waits for the answers that are due, and then for as long as a server needs to end.
    async fn settle(&self) {
        while self.session.is_waiting() {
            self.relayed.notified().await;
        }
        sleep(EXIT_GRACE).await;
    }

    /// `None` if the client is gone.
    async fn deliver(&self, request: Option<Vec<u8>>, answer: Option<Vec<u8>>, server: &Sender<Frame>) -> Option<()> {
        if let Some(request) = request {
            // A server that no longer reads is noticed when it ends.
            let _ = server.send(Frame::Message(request)).await;
        }
        if let Some(answer) = answer {
            self.client.lock().await.send(Frame::Message(answer)).await.ok()?;
            self.relayed.notify_one();
        }
        Some(())
    }

    /// Whether `line` answers a request of the proxy's own, which is nothing for the client.
    fn takes_own_reply(&self, line: &[u8]) -> bool {
        let mut own_request = self.own_request.lock();
        let Some((id, reply)) = own_request.as_ref().and_then(|_| survey::own_reply(line)) else { return false };
        if let Some((_, waiter)) = own_request.take_if(|(awaited, _)| *awaited == id) {
            let _ = waiter.send(reply);
        }
        true
    }

    fn for_client(&self, line: Vec<u8>) -> Vec<u8> {
        replacement(self.session.from_server(&line)).unwrap_or(line)
    }
}

/// `None` for a line that passes as it is, and so needs no copy.
fn replacement(line: Cow<'_, [u8]>) -> Option<Vec<u8>> {
    match line {
        Cow::Borrowed(_) => None,
        Cow::Owned(line) => Some(line),
    }
}

async fn relay_client(shared: Arc<Shared>, mut client: Receiver<Frame>, server: Sender<Frame>) {
    // The server may need an answer from the client before it lists its tools, so other lines go on meanwhile.
    let (mut surveys, mut filters) = (JoinSet::new(), JoinSet::new());
    while let Some(frame) = client.recv().await {
        let Frame::Message(line) = frame else {
            let _ = server.send(frame).await;
            continue;
        };
        while surveys.try_join_next().is_some() {}
        if let Some(survey) = shared.session.survey_for(&line) {
            surveys.spawn(relay_after_survey(shared.clone(), line, survey, server.clone()));
            if surveys.len() > MOST_DELAYED {
                surveys.join_next().await;
            }
            continue;
        }
        if shared.session.runs_filter(&line) {
            while filters.try_join_next().is_some() {}
            filters.spawn(relay_after_filter(shared.clone(), line, None, server.clone()));
            if filters.len() > MOST_DELAYED {
                filters.join_next().await;
            }
            continue;
        }
        let routed = shared.session.from_client(&line);
        let (request, answer) = (routed.to_server.map(replacement), routed.to_client);
        if shared.deliver(request.map(|changed| changed.unwrap_or(line)), answer, &server).await.is_none() {
            return;
        }
    }
    let _ = tokio::join!(timeout(ANSWER_GRACE, surveys.join_all()), timeout(FILTER_GRACE, filters.join_all()));
}

async fn relay_after_filter(shared: Arc<Shared>, line: Vec<u8>, survey: Option<Option<Survey>>, server: Sender<Frame>) {
    let routed = filtering::route(shared.clone(), line, survey).await;
    shared.deliver(routed.to_server.map(Cow::into_owned), routed.to_client, &server).await;
}

async fn relay_after_survey(shared: Arc<Shared>, line: Vec<u8>, mut survey: Survey, server: Sender<Frame>) {
    let turn = shared.surveying.lock().await;
    let read = async {
        while let Some((id, request)) = survey.request().filter(|_| shared.session.still_needs_survey(&line)) {
            let (sender, reply) = oneshot::channel();
            *shared.own_request.lock() = Some((id, sender));
            server.send(Frame::Message(request)).await.ok()?;
            survey.take(&reply.await.ok()?)?;
        }
        Some(())
    };
    let is_read = timeout(survey::TIMEOUT, read).await.is_ok_and(|read| read.is_some());
    if shared.session.runs_filter(&line) {
        drop(turn);
        return relay_after_filter(shared, line, Some(is_read.then_some(survey)), server).await;
    }
    let routed = shared.session.after_survey(&line, is_read.then_some(survey));
    shared.deliver(routed.to_server.map(Cow::into_owned), routed.to_client, &server).await;
}

/// `None` as soon as either side is gone.
async fn relay_server(shared: Arc<Shared>, mut server: Receiver<Frame>) -> Option<()> {
    loop {
        let mut frame = match server.recv().await? {
            Frame::Message(line) if shared.takes_own_reply(&line) => continue,
            Frame::Message(line) if line.len() <= INLINE_BYTES => Frame::Message(shared.for_client(line)),
            Frame::Message(line) => {
                let shared = shared.clone();
                Frame::Message(tokio::task::spawn_blocking(move || shared.for_client(line)).await.ok()?)
            }
            fragment => {
                shared.session.warn("a message above 256 MiB passes as it is");
                fragment
            }
        };
        let client = shared.client.lock().await;
        while frame.is_continued() {
            client.send(frame).await.ok()?;
            frame = server.recv().await?;
        }
        client.send(frame).await.ok()?;
        shared.relayed.notify_one();
    }
}
