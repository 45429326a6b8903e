//! A server's process, and the processes that it starts.

use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader, PipeWriter};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

/// The time between asking a server to end and making it.
const TERMINATION_GRACE: Duration = Duration::from_secs(1);

pub(crate) enum Process {
    Child(Child),
    /// Stands in for a server that runs elsewhere.
    #[cfg(feature = "http")]
    Thread(std::thread::JoinHandle<()>),
}

impl Process {
    pub fn spawn(program: &OsStr, arguments: &[OsString], input: PipeReader, output: PipeWriter) -> io::Result<Self> {
        // `Command` finds only `.exe` files, and `npx` is `npx.cmd`.
        #[cfg(windows)]
        let program = &which::which(program).map_or_else(|_| program.to_owned(), Into::into);
        let mut command = Command::new(program);
        // In a group of its own, the server can be ended along with all that it starts.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.args(arguments).stdin(input).stdout(output).spawn().map(Self::Child)
    }

    /// The exit status as a shell gives it, once the server has ended.
    pub fn status(&mut self) -> Option<i32> {
        match self {
            Self::Child(child) => {
                let status = child.try_wait().ok()??;
                #[cfg(unix)]
                if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
                    return Some(128 + signal);
                }
                Some(status.code().unwrap_or(1))
            }
            #[cfg(feature = "http")]
            Self::Thread(thread) => thread.is_finished().then_some(0),
        }
    }

    pub fn wait(&mut self, patience: Duration) -> Option<i32> {
        let start = Instant::now();
        while self.status().is_none() && start.elapsed() < patience {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.status()
    }

    /// Ends the server and its descendants, gently first.
    pub fn end(&mut self) {
        let start = Instant::now();
        let mut is_alive = self.signal(Force::Ask);
        while is_alive && start.elapsed() < TERMINATION_GRACE {
            std::thread::sleep(Duration::from_millis(5));
            // Until it is reaped, the server itself counts as a member of its group.
            self.status();
            is_alive = self.signal(Force::Probe);
        }
        if is_alive {
            self.signal(Force::Kill);
            self.wait(TERMINATION_GRACE);
        }
    }

    /// Whether anything was there to receive it.
    fn signal(&mut self, force: Force) -> bool {
        match self {
            Self::Child(child) => signal_tree(child, force),
            #[cfg(feature = "http")]
            Self::Thread(thread) => !thread.is_finished(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Force {
    Probe,
    Ask,
    Kill,
}

#[cfg(unix)]
fn signal_tree(child: &mut Child, force: Force) -> bool {
    use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
    let group = Pid::from_child(child);
    match force {
        Force::Probe => test_kill_process_group(group).is_ok(),
        Force::Ask => kill_process_group(group, Signal::TERM).is_ok(),
        Force::Kill => kill_process_group(group, Signal::KILL).is_ok(),
    }
}

#[cfg(not(unix))]
fn signal_tree(child: &mut Child, force: Force) -> bool {
    let is_alive = matches!(child.try_wait(), Ok(None));
    if is_alive && force != Force::Probe {
        // Its output is captured, since ours carries the protocol.
        let ended = Command::new("taskkill").args(["/T", "/F", "/PID", &child.id().to_string()]).output();
        if !ended.is_ok_and(|output| output.status.success()) {
            let _ = child.kill();
        }
    }
    is_alive
}
