//! A client on a pair of byte streams.

use std::io::{self, BufRead, BufReader, Write};
use std::thread;

use tokio::sync::mpsc::{Receiver, Sender};
use tokio::sync::oneshot;

use super::connection::{Connection, Frame};
use super::framing;

/// What carries a client's connection. It has to outlive the connection.
pub(crate) struct Streams {
    written: oneshot::Receiver<()>,
    #[cfg(unix)]
    _modes: [Option<unix::NonBlocking>; 2],
}

impl Streams {
    /// Each stream gets a thread. The one that reads stays until its read returns.
    pub fn blocking(
        input: impl BufRead + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> io::Result<(Connection, Self)> {
        let (ours, theirs) = Connection::pair(1);
        read_on_thread(input, theirs.sender)?;
        let streams = Self {
            written: write_on_thread(output, theirs.receiver)?,
            #[cfg(unix)]
            _modes: [None, None],
        };
        Ok((ours, streams))
    }

    /// Standard input and output. Pipes and sockets are served by the runtime, which saves each call two thread switches.
    #[cfg(unix)]
    pub fn standard() -> io::Result<(Connection, Self)> {
        use tokio::net::unix::pipe;

        let (ours, Connection { sender, receiver }) = Connection::pair(1);
        let modes = [unix::NonBlocking::set(io::stdin()), unix::NonBlocking::set(io::stdout())];
        match &modes[0] {
            Some(input) => {
                let input = pipe::Receiver::from_owned_fd_unchecked(input.duplicate()?)?;
                tokio::spawn(framing::read(input, sender, std::future::pending));
            }
            None => read_on_thread(standard_input(), sender)?,
        }
        let written = match &modes[1] {
            Some(output) => {
                let output = pipe::Sender::from_owned_fd_unchecked(output.duplicate()?)?;
                let (done, written) = oneshot::channel();
                tokio::spawn(async move {
                    let _ = framing::write(output, receiver).await;
                    done.send(())
                });
                written
            }
            None => write_on_thread(io::stdout(), receiver)?,
        };
        Ok((ours, Self { written, _modes: modes }))
    }

    #[cfg(not(unix))]
    pub fn standard() -> io::Result<(Connection, Self)> {
        Self::blocking(standard_input(), io::stdout())
    }

    /// Once the connection is dropped, waits until all that was sent is written or the client is gone.
    pub async fn flush(&mut self) {
        let _ = (&mut self.written).await;
    }
}

fn standard_input() -> impl BufRead + Send {
    BufReader::with_capacity(framing::BUFFER_BYTES, io::stdin())
}

fn read_on_thread(input: impl BufRead + Send + 'static, frames: Sender<Frame>) -> io::Result<()> {
    thread::Builder::new().spawn(move || framing::read_blocking(input, &frames)).map(drop)
}

fn write_on_thread(output: impl Write + Send + 'static, frames: Receiver<Frame>) -> io::Result<oneshot::Receiver<()>> {
    let (done, written) = oneshot::channel();
    thread::Builder::new().spawn(move || {
        let _ = framing::write_blocking(output, frames);
        done.send(())
    })?;
    Ok(written)
}

#[cfg(unix)]
mod unix {
    use std::io;
    use std::os::fd::{AsFd, OwnedFd};

    use rustix::fs::{FileType, OFlags, fcntl_getfl, fcntl_setfl, fstat};

    /// Restores the stream's mode when dropped, since other processes may share it.
    pub(super) struct NonBlocking {
        stream: OwnedFd,
        was_blocking: bool,
    }

    impl NonBlocking {
        /// `None` unless `stream` is a pipe or a socket, and not also the standard error that the server inherits.
        pub fn set(stream: impl AsFd) -> Option<Self> {
            let file = fstat(&stream).ok()?;
            let is_pollable = matches!(FileType::from_raw_mode(file.st_mode), FileType::Fifo | FileType::Socket);
            let is_shared =
                fstat(io::stderr()).is_ok_and(|other| (other.st_dev, other.st_ino) == (file.st_dev, file.st_ino));
            if !is_pollable || is_shared {
                return None;
            }
            let stream = stream.as_fd().try_clone_to_owned().ok()?;
            let flags = fcntl_getfl(&stream).ok()?;
            fcntl_setfl(&stream, flags | OFlags::NONBLOCK).ok()?;
            Some(Self { stream, was_blocking: !flags.contains(OFlags::NONBLOCK) })
        }

        pub fn duplicate(&self) -> io::Result<OwnedFd> {
            self.stream.try_clone()
        }
    }

    impl Drop for NonBlocking {
        fn drop(&mut self) {
            if self.was_blocking {
                let _ = fcntl_getfl(&self.stream).and_then(|flags| fcntl_setfl(&self.stream, flags - OFlags::NONBLOCK));
            }
        }
    }
}
