//! Talking to MCP servers: framing, transports, and a client that lists tools.

pub(crate) mod framing;
#[cfg(feature = "http")]
mod http;
mod listing;
pub(crate) mod message;
mod process;

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

pub(crate) use process::Process;

use crate::InputError;

/// How often a waiting thread looks for a signal or for the end of a process.
pub(crate) const TICK: Duration = Duration::from_millis(25);
const BUFFER_BYTES: usize = 256 << 10;

/// An MCP server: a command to start, or a URL.
#[derive(Clone, Debug)]
pub struct Server {
    transport: Transport,
    signal: Arc<AtomicUsize>,
}

#[derive(Clone, Debug)]
enum Transport {
    Command(OsString, Vec<OsString>),
    #[cfg(feature = "http")]
    Url(http::Endpoint),
}

/// Lines to and from a server, whatever carries them.
pub(crate) struct Connection {
    pub input: Box<dyn Write + Send>,
    pub output: Box<dyn BufRead + Send>,
    pub process: Process,
}

impl Server {
    /// A server that speaks over standard input and output. Its standard error is ours.
    pub fn command(program: impl Into<OsString>, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let transport = Transport::Command(program.into(), arguments.into_iter().map(Into::into).collect());
        Self { transport, signal: Arc::default() }
    }

    /// A server that speaks Streamable HTTP. `headers` go with every request, and into no message.
    #[cfg(feature = "http")]
    pub fn url(url: &str, headers: &[(String, String)]) -> Result<Self, InputError> {
        let endpoint = http::Endpoint::new(url, headers)
            .map_err(|cause| InputError::new("the server's URL and headers", cause))?;
        Ok(Self { transport: Transport::Url(endpoint), signal: Arc::default() })
    }

    /// Store a signal's number here to end the server and the work with it.
    pub fn signal(&self) -> Arc<AtomicUsize> {
        self.signal.clone()
    }

    /// The program or the URL, without the arguments and the query, which may hold secrets.
    pub fn name(&self) -> String {
        match &self.transport {
            Transport::Command(program, _) => program.to_string_lossy().into_owned(),
            #[cfg(feature = "http")]
            Transport::Url(endpoint) => endpoint.name(),
        }
    }

    fn redact(&self, words: String) -> String {
        match &self.transport {
            Transport::Command(..) => words,
            #[cfg(feature = "http")]
            Transport::Url(endpoint) => endpoint.redact(&words),
        }
    }

    pub(crate) fn received_signal(&self) -> Option<usize> {
        Some(self.signal.load(Ordering::Relaxed)).filter(|&signal| signal != 0)
    }

    pub(crate) fn connect(&self) -> Result<Connection, InputError> {
        let connect = || -> std::io::Result<Connection> {
            let ((their_input, input), (output, their_output)) = (std::io::pipe()?, std::io::pipe()?);
            // A large result then takes fewer turns between the server and us. Failing costs only that.
            #[cfg(target_os = "linux")]
            let _ = rustix::pipe::fcntl_setpipe_size(&output, BUFFER_BYTES);
            let process = match &self.transport {
                Transport::Command(program, arguments) => {
                    Process::spawn(program, arguments, their_input, their_output)?
                }
                #[cfg(feature = "http")]
                Transport::Url(endpoint) => {
                    let endpoint = endpoint.clone();
                    Process::Thread(
                        std::thread::Builder::new().spawn(move || endpoint.serve(their_input, their_output))?,
                    )
                }
            };
            Ok(Connection {
                input: Box::new(input),
                output: Box::new(BufReader::with_capacity(BUFFER_BYTES, output)),
                process,
            })
        };
        connect().map_err(|error| InputError::new(&self.name(), format!("cannot start the server: {error}")))
    }
}
