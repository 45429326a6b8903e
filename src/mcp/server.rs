//! A server: how to reach it, and how to end it.

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::sync::Notify;

use super::connection::Connection;
#[cfg(feature = "http")]
use super::http;
use super::process::Process;
use super::surroundings::Surroundings;
use crate::{InputError, InputErrorKind};

/// An MCP server: a command to start, or a URL.
#[derive(Clone)]
pub struct Server {
    transport: Transport,
    pub(super) surroundings: Surroundings,
    interruption: Arc<Interruption>,
}

// The arguments of a command may be secrets too.
impl std::fmt::Debug for Server {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Server").field("name", &self.name()).finish_non_exhaustive()
    }
}

#[derive(Clone)]
enum Transport {
    Command(OsString, Vec<OsString>),
    #[cfg(feature = "http")]
    Url(Arc<http::Endpoint>),
}

#[derive(Debug, Default)]
struct Interruption {
    /// The number of the signal, or 0.
    signal: AtomicUsize,
    changed: Notify,
}

impl Server {
    /// A server that speaks over standard input and output. Its standard error is ours.
    pub fn command(program: impl Into<OsString>, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let transport = Transport::Command(program.into(), arguments.into_iter().map(Into::into).collect());
        Self { transport, surroundings: Surroundings::default(), interruption: Arc::default() }
    }

    /// A server that speaks Streamable HTTP. `headers` go with every request, and into no message.
    #[cfg(feature = "http")]
    pub fn url(url: &str, headers: &[(String, String)]) -> Result<Self, InputError> {
        let endpoint = http::Endpoint::new(url, headers)
            .map_err(|cause| InputError::caused_by(InputErrorKind::Invalid, "the server's URL and headers", cause))?;
        Ok(Self {
            transport: Transport::Url(Arc::new(endpoint)),
            surroundings: Surroundings::default(),
            interruption: Arc::default(),
        })
    }

    /// This server, to be started in these surroundings.
    pub(crate) fn within(self, surroundings: Surroundings) -> Self {
        Self { surroundings, ..self }
    }

    /// Ends the server and all work with it or a clone of it, now and later, as the signal of this number would.
    ///
    /// Call it from another thread, and not from within a signal handler.
    pub fn interrupt(&self, signal: i32) {
        self.interruption.signal.store(usize::try_from(signal).unwrap_or(0).max(1), Ordering::SeqCst);
        self.interruption.changed.notify_waiters();
    }

    /// The program or the URL, without what may be a secret: arguments, a query, and most of a path.
    pub fn name(&self) -> String {
        match &self.transport {
            Transport::Command(program, _) => program.to_string_lossy().into_owned(),
            #[cfg(feature = "http")]
            Transport::Url(endpoint) => endpoint.name(),
        }
    }

    pub(super) fn redact(&self, words: String) -> String {
        match &self.transport {
            Transport::Command(..) => self.surroundings.redact(&words),
            #[cfg(feature = "http")]
            Transport::Url(endpoint) => endpoint.redact(&words),
        }
    }

    /// Waits for a signal, and gives the exit status that stands for it.
    pub(crate) async fn interrupted(&self) -> i32 {
        let Interruption { signal, changed } = &*self.interruption;
        loop {
            let changed = changed.notified();
            match signal.load(Ordering::SeqCst) {
                0 => changed.await,
                signal => return 128 + (signal % 128) as i32,
            }
        }
    }

    /// Starts the server, or a session with it, on the current runtime.
    pub(crate) fn connect(&self) -> Result<(Connection, Running), InputError> {
        match &self.transport {
            Transport::Command(program, arguments) => Process::spawn(program, arguments, &self.surroundings)
                .map(|(connection, process)| (connection, Running::Process(process)))
                .map_err(|error| self.cannot_start(error)),
            #[cfg(feature = "http")]
            Transport::Url(endpoint) => {
                let client = http::Client::new(endpoint.clone())
                    .map_err(|cause| InputError::caused_by(InputErrorKind::Invalid, &self.name(), cause))?;
                let (connection, task) = http::Task::spawn(client);
                Ok((connection, Running::Remote(task)))
            }
        }
    }

    /// Whether a caller of a proxy before this server gets something of the operator's: a process, or a credential.
    #[cfg(feature = "http")]
    pub(crate) fn lends_access(&self) -> bool {
        !matches!(&self.transport, Transport::Url(endpoint) if !endpoint.has_credential())
    }

    /// A way to pass on HTTP requests as they are. `None` for a command.
    #[cfg(feature = "http")]
    pub(crate) fn relay(&self) -> Result<Option<http::Relay>, InputError> {
        let Transport::Url(endpoint) = &self.transport else { return Ok(None) };
        http::Relay::new(endpoint.clone())
            .map(Some)
            .map_err(|cause| InputError::caused_by(InputErrorKind::Invalid, &self.name(), cause))
    }

    pub(crate) fn cannot_start(&self, error: std::io::Error) -> InputError {
        InputError::of_kind(InputErrorKind::Io, &self.name(), format!("cannot start the server: {error}"))
            .with_source(error)
    }
}

/// What stands behind the connection to a server.
pub(crate) enum Running {
    Process(Process),
    InProcess(super::in_process::StreamTasks),
    #[cfg(feature = "http")]
    Remote(http::Task),
}

impl Running {
    pub fn is_remote(&self) -> bool {
        !matches!(self, Self::Process(_) | Self::InProcess(_))
    }

    /// The exit status, once the server has ended of itself. A remote one's is 0. May be cancelled and called again.
    pub async fn wait(&mut self) -> i32 {
        match self {
            Self::Process(process) => process.wait().await,
            Self::InProcess(tasks) => {
                tasks.input_ended().await;
                0
            }
            #[cfg(feature = "http")]
            Self::Remote(task) => {
                task.wait().await;
                0
            }
        }
    }

    /// Ends what is left, within two seconds. The connection then gives what the server had sent, and closes.
    pub async fn shut_down(&mut self) {
        match self {
            Self::Process(process) => process.shut_down().await,
            Self::InProcess(tasks) => tasks.stop_reading().await,
            #[cfg(feature = "http")]
            Self::Remote(task) => task.shut_down().await,
        }
    }
}
