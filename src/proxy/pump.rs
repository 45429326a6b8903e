//! Moves lines between a client, a session and a server.
//!
//! Towards the client, a line is written before the next is read. Towards the server, only a few
//! may wait. So nothing piles up here, and a slow reader slows its writer.

use std::io::{self, BufRead, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{Session, lock};
use crate::InputError;
use crate::mcp::framing::{self, Frame};
use crate::mcp::{Connection, Process, Server, TICK};

/// After the client's last line: how long the server gets to end, and to answer if answers are due.
const EXIT_GRACE: Duration = Duration::from_secs(1);
const ANSWER_GRACE: Duration = Duration::from_secs(5);
/// Lines that may wait for the server, so that the client is seen to leave even if the server does not read.
const READ_AHEAD: usize = 16;
/// After the server's end, output that pauses this long comes from a process that escaped.
const DRAIN_GRACE: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Event {
    ClientDone,
    ServerDone,
}

struct Shared {
    session: Session,
    client: Mutex<Box<dyn Write + Send>>,
    /// A line from the server is on its way to the client.
    is_relaying: AtomicBool,
    /// The last line for the client lacks its end.
    is_mid_line: AtomicBool,
}

impl Shared {
    fn send(&self, bytes: &[u8]) -> io::Result<()> {
        let mut client = lock(&self.client);
        if self.is_mid_line.swap(!bytes.ends_with(b"\n"), Ordering::Relaxed) {
            client.write_all(b"\n")?;
        }
        client.write_all(bytes).and_then(|()| client.flush())
    }
}

impl Session {
    /// Starts `server` and relays until it or the client ends, or a signal is stored in [`Server::signal`].
    ///
    /// The answer is an exit status: the server's own, 128 plus a signal's number, or if the server had
    /// to be ended, 1 with answers still due and 0 without. The thread that reads `input` may outlive the call.
    pub fn run(
        self,
        server: &Server,
        input: impl BufRead + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> Result<i32, InputError> {
        let Connection { input: mut to_server, output: from_server, mut process } = server.connect()?;
        let client = Mutex::new(Box::new(output) as Box<dyn Write + Send>);
        let shared = Arc::new(Shared {
            session: self,
            client,
            is_relaying: AtomicBool::new(false),
            is_mid_line: AtomicBool::new(false),
        });
        let (events, happened) = mpsc::channel();
        let spawn = |relay: Box<dyn FnOnce(&Shared) -> Event + Send>| {
            let (shared, events): (_, Sender<Event>) = (shared.clone(), events.clone());
            std::thread::spawn(move || events.send(relay(&shared)));
        };
        // `None` closes the server's input. A server that no longer reads is noticed when it ends.
        let (lines, for_server) = mpsc::sync_channel::<Option<Vec<u8>>>(READ_AHEAD);
        std::thread::spawn(move || {
            for_server.iter().map_while(|line| line).try_for_each(|line| to_server.write_all(&line))
        });
        let from_client = lines.clone();
        spawn(Box::new(move |shared| {
            relay_client(shared, input, &from_client);
            std::thread::spawn(move || from_client.send(None));
            Event::ClientDone
        }));
        spawn(Box::new(move |shared| relay_server(shared, from_server)));

        let (status, is_drained) = supervise(&shared, server, &mut process, &happened);
        // The end of its input is a server's cue to finish, and a remote one's session to be closed.
        let _ = lines.try_send(None);
        process.end();
        if !is_drained {
            drain(&shared, server, &happened);
        }
        let how =
            status.map_or_else(|| "was ended by the proxy".to_owned(), |status| format!("ended with status {status}"));
        let errors = shared.session.abandon(&format!("the server {how} before it answered"));
        if !errors.is_empty() && server.received_signal().is_none() {
            // The client may be gone too.
            let _ = shared.send(errors.as_bytes());
        }
        Ok(status.unwrap_or(i32::from(!errors.is_empty())))
    }
}

/// The exit status, unless the server has to be ended; and whether the server's output has ended.
fn supervise(
    shared: &Shared,
    server: &Server,
    process: &mut Process,
    happened: &Receiver<Event>,
) -> (Option<i32>, bool) {
    let mut client_done: Option<Instant> = None;
    loop {
        match happened.recv_timeout(TICK) {
            Ok(Event::ServerDone) => return (process.wait(ANSWER_GRACE), true),
            Ok(Event::ClientDone) => client_done = Some(Instant::now()),
            Err(_) => {}
        }
        if let Some(signal) = server.received_signal() {
            return (Some(128 + (signal % 128) as i32), true);
        }
        let is_overdue =
            |since: Instant| since.elapsed() > if shared.session.is_waiting() { ANSWER_GRACE } else { EXIT_GRACE };
        if process.status().is_some() || client_done.is_some_and(is_overdue) {
            return (process.status(), false);
        }
    }
}

/// Waits for the server's last lines, however slowly the client reads them.
fn drain(shared: &Shared, server: &Server, happened: &Receiver<Event>) {
    let mut last_busy = Instant::now();
    while last_busy.elapsed() < DRAIN_GRACE
        && server.received_signal().is_none()
        && happened.recv_timeout(TICK) != Ok(Event::ServerDone)
    {
        if shared.is_relaying.load(Ordering::Relaxed) {
            last_busy = Instant::now();
        }
    }
}

fn relay_client(shared: &Shared, mut input: impl BufRead, server: &SyncSender<Option<Vec<u8>>>) {
    let (mut line, mut previous) = (Vec::new(), Frame::Line);
    loop {
        let frame = framing::read(&mut input, &mut line);
        match (std::mem::replace(&mut previous, frame), frame) {
            (_, Frame::End) => return,
            (Frame::Line, Frame::Line) => {
                let routed = shared.session.from_client(&line);
                let _ = routed.to_server.map(|line| server.send(Some(line.into_owned())));
                if routed.to_client.is_some_and(|answer| shared.send(&answer).is_err()) {
                    return;
                }
            }
            _ => drop(server.send(Some(std::mem::take(&mut line)))),
        }
    }
}

fn relay_server(shared: &Shared, mut server: Box<dyn BufRead + Send>) -> Event {
    let mut line = Vec::new();
    loop {
        let frame = framing::read(&mut *server, &mut line);
        shared.is_relaying.store(true, Ordering::Relaxed);
        let sent = match frame {
            Frame::End => return Event::ServerDone,
            Frame::Start => {
                shared.session.warn("a message above 256 MiB passes as it is");
                framing::pass_long_line(&mut line, &mut *server, &mut **lock(&shared.client))
            }
            Frame::Line => shared.send(&shared.session.from_server(&line)),
        };
        shared.is_relaying.store(false, Ordering::Relaxed);
        if sent.is_err() {
            return Event::ClientDone;
        }
    }
}
