//! A server's process, and the processes that it starts.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::connection::{Connection, SERVER_BACKLOG};
use super::framing;
use super::surroundings::Surroundings;

/// The time between asking a server to end and making it.
const TERMINATION_GRACE: Duration = Duration::from_secs(1);
/// After the server's end, output that pauses this long comes from a process that escaped.
const DRAIN_GRACE: Duration = Duration::from_millis(300);

/// Dropping it kills whatever is left of the server.
pub(crate) struct Process {
    child: Box<dyn ChildWrapper>,
    has_ended: watch::Sender<bool>,
}

impl Process {
    pub fn spawn(
        program: &OsStr,
        arguments: &[OsString],
        surroundings: &Surroundings,
    ) -> io::Result<(Connection, Self)> {
        // Systems differ in which folder a relative path to the program starts from.
        let program = &match &surroundings.folder {
            Some(folder) if Path::new(program).components().count() > 1 => {
                std::path::absolute(folder.join(program))?.into()
            }
            _ => program.to_owned(),
        };
        // `Command` finds only `.exe` files, and `npx` is `npx.cmd`.
        #[cfg(windows)]
        let program = &which::which(program).map_or_else(|_| program.to_owned(), Into::into);
        let log = surroundings.log.as_deref().map(std::fs::File::try_clone).transpose()?;
        let mut command = CommandWrap::with_new(program, |command| {
            command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
            if surroundings.is_whole_environment {
                command.env_clear();
            }
            command.envs(surroundings.variables.iter().cloned()).stderr(log.map_or_else(Stdio::inherit, Stdio::from));
            if let Some(folder) = &surroundings.folder {
                command.current_dir(folder);
            }
        });
        // In a group or job of its own, the server can be ended along with all that it starts.
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::KillOnDrop).wrap(process_wrap::tokio::JobObject);
        let mut process = Self { child: command.spawn()?, has_ended: watch::Sender::new(false) };
        let pipes = process.child.stdin().take().zip(process.child.stdout().take());
        let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        // A large result then takes fewer turns between the server and us. Failing costs only that.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&output, framing::BUFFER_BYTES);

        let ((ours, theirs), has_ended) = (Connection::pair(SERVER_BACKLOG), process.has_ended.subscribe());
        // A server that no longer reads is noticed when it ends.
        tokio::spawn(framing::write(input, theirs.receiver));
        tokio::spawn(framing::read(output, theirs.sender, move || {
            let mut has_ended = has_ended.clone();
            async move {
                drop(has_ended.wait_for(|has_ended| *has_ended).await);
                sleep(DRAIN_GRACE).await;
            }
        }));
        Ok((ours, process))
    }

    /// The exit status of the server itself, whose children may live on.
    pub async fn wait(&mut self) -> i32 {
        self.child.inner_mut().wait().await.map_or(1, shell_status)
    }

    /// Ends the server and its descendants, gently first.
    pub async fn shut_down(&mut self) {
        if !self.terminate().await {
            let _ = self.child.start_kill();
            let _ = timeout(TERMINATION_GRACE, self.wait()).await;
        }
        self.has_ended.send_replace(true);
    }

    /// Sends SIGTERM, and says whether the whole group ended in time.
    #[cfg(unix)]
    async fn terminate(&mut self) -> bool {
        let _ = self.child.signal(rustix::process::Signal::TERM.as_raw());
        let ended = async {
            // Until it is reaped, the server itself counts as a member of its group.
            self.wait().await;
            // Nothing reports the end of processes that are not our children, so they are probed.
            // SIGCONT does nothing to one that runs, and lets a stopped one act on the SIGTERM.
            while self.child.signal(rustix::process::Signal::CONT.as_raw()).is_ok() {
                sleep(Duration::from_millis(5)).await;
            }
        };
        timeout(TERMINATION_GRACE, ended).await.is_ok()
    }

    /// Only Unix can ask a process to end.
    #[cfg(not(unix))]
    async fn terminate(&mut self) -> bool {
        false
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !*self.has_ended.borrow() {
            let _ = self.child.start_kill();
        }
    }
}

fn shell_status(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
