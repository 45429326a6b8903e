//! Moves lines between a client, a session and a server.
//!
//! Each direction is one thread that writes a line before it reads the next. So nothing queues up
//! here, and a slow reader slows its writer.

use std::io::{self, BufRead, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{Session, lock};
use crate::InputError;
use crate::mcp::framing::{self, Frame};
use crate::mcp::{Connection, Process, Server, TICK};

/// After the client's last line: how long the server gets to end, and to answer if answers are due.
const EXIT_GRACE: Duration = Duration::from_secs(1);
const ANSWER_GRACE: Duration = Duration::from_secs(5);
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
    /// `None` once it is closed.
    server: Mutex<Option<Box<dyn Write + Send>>>,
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
    /// The answer is an exit status: the server's own, 128 plus a signal's number, or 0 if the server
    /// had to be ended after the client left. The thread that reads `input` may outlive the call.
    pub fn run(
        self,
        server: &Server,
        input: impl BufRead + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> Result<i32, InputError> {
        let Connection { input: to_server, output: from_server, mut process } = server.connect()?;
        let client = Mutex::new(Box::new(output) as Box<dyn Write + Send>);
        let shared = Arc::new(Shared {
            session: self,
            client,
            server: Mutex::new(Some(to_server)),
            is_relaying: AtomicBool::new(false),
            is_mid_line: AtomicBool::new(false),
        });
        let (events, happened) = mpsc::channel();
        let spawn = |relay: Box<dyn FnOnce(&Shared) -> Event + Send>| {
            let (shared, events): (_, Sender<Event>) = (shared.clone(), events.clone());
            std::thread::spawn(move || events.send(relay(&shared)));
        };
        spawn(Box::new(move |shared| {
            let event = relay_client(shared, input);
            lock(&shared.server).take();
            event
        }));
        spawn(Box::new(move |shared| relay_server(shared, from_server)));

        let (status, is_drained) = supervise(&shared, server, &mut process, &happened);
        // The end of its input is a server's cue to finish, and a remote one's session to be closed.
        shared.server.try_lock().into_iter().for_each(|mut input| drop(input.take()));
        process.end();
        if !is_drained {
            drain(&shared, server, &happened);
        }
        let errors = shared.session.abandon(&format!("the server ended with status {status} before it answered"));
        if !errors.is_empty() && server.received_signal().is_none() {
            // The client may be gone too.
            let _ = shared.send(errors.as_bytes());
        }
        Ok(status)
    }
}

/// The exit status, and whether the server's output has ended.
fn supervise(shared: &Shared, server: &Server, process: &mut Process, happened: &Receiver<Event>) -> (i32, bool) {
    let mut client_done: Option<Instant> = None;
    loop {
        match happened.recv_timeout(TICK) {
            Ok(Event::ServerDone) => {
                return (process.wait(EXIT_GRACE).unwrap_or(i32::from(client_done.is_none())), true);
            }
            Ok(Event::ClientDone) => client_done = Some(Instant::now()),
            Err(_) => {}
        }
        if let Some(signal) = server.received_signal() {
            return (128 + (signal % 128) as i32, true);
        }
        let is_overdue =
            |since: Instant| since.elapsed() > if shared.session.is_waiting() { ANSWER_GRACE } else { EXIT_GRACE };
        if let Some(status) = process.status().or(client_done.is_some_and(is_overdue).then_some(0)) {
            return (status, false);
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

fn relay_client(shared: &Shared, mut input: impl BufRead) -> Event {
    let mut line = Vec::new();
    loop {
        // A server that no longer reads is noticed when it ends, and its requests then get their errors.
        match framing::read(&mut input, &mut line) {
            Frame::End => return Event::ClientDone,
            Frame::Start => {
                lock(&shared.server)
                    .iter_mut()
                    .for_each(|server| drop(framing::pass_long_line(&mut line, &mut input, server)));
            }
            Frame::Line => {
                let routed = shared.session.from_client(&line);
                if let Some((line, server)) = routed.to_server.zip(lock(&shared.server).as_mut()) {
                    let _ = server.write_all(&line);
                }
                if routed.to_client.is_some_and(|answer| shared.send(&answer).is_err()) {
                    return Event::ClientDone;
                }
            }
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
