//! The threads: which of the client's messages wait for which.

use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::failure::Failure;
use super::flights::Flights;
use super::link::Link;
use super::message::Message;
use super::output::Output;
use super::remote::Remote;
use super::{Endpoint, lock};
use crate::json::MAX_INPUT_BYTES;

const GRACE: Duration = Duration::from_secs(5);
/// Everything waits behind a notification, so the server cannot take for ever to accept one.
const ACCEPT_TIMEOUT: Duration = Duration::from_secs(30);
/// Lines read ahead of a slow message, so that the end of the input is seen in time.
const READ_AHEAD: usize = 64;

pub(super) struct Bridge {
    remote: Arc<Remote>,
    flights: Mutex<Flights>,
    landed: Condvar,
    handshake: Link,
    notices: Link,
    initializing: AtomicBool,
}

impl Bridge {
    pub fn new(endpoint: Endpoint, output: PipeWriter) -> Arc<Self> {
        Arc::new(Self {
            handshake: Link::new(&endpoint, None),
            notices: Link::new(&endpoint, Some(ACCEPT_TIMEOUT)),
            remote: Remote::new(endpoint, Output::new(output)),
            flights: Mutex::default(),
            landed: Condvar::new(),
            initializing: AtomicBool::new(false),
        })
    }

    pub fn run(self: Arc<Self>, input: PipeReader) {
        let (queue, queued) = mpsc::sync_channel(READ_AHEAD);
        let (done, dispatched) = mpsc::channel();
        let bridge = self.clone();
        // If this cannot start, the queue is closed and the first line ends the loop below.
        let _ = thread::Builder::new().spawn(move || {
            queued.into_iter().for_each(|message| bridge.dispatch(&message));
            done.send(())
        });
        let mut input = BufReader::new(input);
        while let Some(line) = next_line(&mut input) {
            let message = Arc::new(Message::new(line));
            if message.is_response && message.ids.is_empty() && self.initializing.load(Ordering::SeqCst) {
                // The server may wait for the answer to a ping before it answers `initialize`.
                self.remote.send(&self.notices, &message);
            } else if queue.send(message).is_err() {
                break;
            }
        }
        drop(queue);

        let ended = Instant::now();
        let _ = dispatched.recv_timeout(GRACE);
        let left = GRACE.saturating_sub(ended.elapsed());
        drop(self.landed.wait_timeout_while(lock(&self.flights), left, |flights| !flights.is_idle()));
        self.handshake.cut();
        self.notices.cut();
        lock(&self.flights).cut_all();
        self.remote.close();
    }

    /// Returns once the next message may be sent.
    fn dispatch(self: &Arc<Self>, message: &Arc<Message>) {
        if message.is("initialize") {
            self.initializing.store(true, Ordering::SeqCst);
            self.remote.send(&self.handshake, message);
            self.initializing.store(false, Ordering::SeqCst);
        } else if !message.ids.is_empty() {
            self.launch(message);
        } else if let Some(id) = &message.cancels {
            // Without sessions, closing the stream is the whole signal. With them, it frees the thread.
            lock(&self.flights).cancel(id);
            if lock(&self.remote.session).stateless(message).is_none() {
                self.remote.send(&self.notices, message);
            }
        } else {
            self.remote.send(&self.notices, message);
        }
    }

    fn launch(self: &Arc<Self>, message: &Arc<Message>) {
        if let Some(version) = &message.version {
            // Notifications do not name their version.
            let mut session = lock(&self.remote.session);
            if session.initialize.is_none() {
                session.version = Some(version.clone());
            }
        }
        let mut flights = lock(&self.flights);
        if self.notices.is_cut() {
            return;
        }
        let queued = flights.enqueue(message);
        let hired = queued && flights.hire();
        drop(flights);
        let bridge = self.clone();
        if !queued {
            self.remote.refuse(message, &message.ids, &Failure::Busy);
        } else if hired && thread::Builder::new().spawn(move || bridge.work()).is_err() {
            self.work();
        }
    }

    fn work(&self) {
        loop {
            let Some((message, link)) = lock(&self.flights).take(&self.remote.endpoint) else { return };
            let rest = self.remote.send(&link, &message);
            lock(&self.flights).answered(&link);
            self.landed.notify_all();
            if let Some(mut events) = rest {
                while let Ok(Some(_)) = events.next() {}
            }
            lock(&self.flights).release(link);
        }
    }
}

/// The next line that is not blank. A line over the limit is skipped, since its id is unknown.
fn next_line(input: &mut impl BufRead) -> Option<Vec<u8>> {
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(MAX_INPUT_BYTES as u64 + 1).read_until(b'\n', &mut line).ok()? == 0 {
            return None;
        }
        if line.len() > MAX_INPUT_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n').ok()?;
            continue;
        }
        line.truncate(line.trim_ascii_end().len());
        if !line.is_empty() {
            return Some(line);
        }
    }
}
