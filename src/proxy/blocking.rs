//! The pump as a blocking call, for one client on a pair of streams.

use std::io::{self, BufRead, Write};

use super::pump::pump;
use super::session::Session;
use crate::mcp::connection::Connection;
use crate::mcp::runtime;
use crate::mcp::stdio::Streams;
use crate::{InputError, Server};

impl Session {
    /// Starts `server` and relays until it or the client ends, or [`Server::interrupt`] is called.
    ///
    /// The answer is an exit status: the server's own, 128 plus a signal's number, or if a process had
    /// to be ended, 1 with answers still due and 0 without. The thread that reads `input` may outlive the call.
    pub fn run(
        self,
        server: &Server,
        input: impl BufRead + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> Result<i32, InputError> {
        self.run_with(server, || Streams::blocking(input, output))
    }

    /// As [`run`](Self::run) with this process's standard input and output, and with less delay.
    ///
    /// Nothing else may use the two meanwhile, or have read from the input: on Unix, a pipe or a socket
    /// is used directly, and is non-blocking until the call returns.
    pub fn run_stdio(self, server: &Server) -> Result<i32, InputError> {
        self.run_with(server, Streams::standard)
    }

    fn run_with(
        self,
        server: &Server,
        open: impl FnOnce() -> io::Result<(Connection, Streams)> + Send,
    ) -> Result<i32, InputError> {
        let work = async {
            let upstream = server.connect()?;
            let (client, mut streams) = open().map_err(|error| server.cannot_start(error))?;
            let status = pump(self, client, upstream, server.interrupted()).await;
            Ok(tokio::select! {
                biased;
                status = server.interrupted() => status,
                () = streams.flush() => status,
            })
        };
        runtime::block_on(work, || {}).map_err(|error| server.cannot_start(error))?
    }
}
