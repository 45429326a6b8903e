//! Runs a jq filter in a process of its own.
//!
//! A model writes the filter, and nothing inside a process can stop one that loops, recurses or
//! allocates without end. The child reads the filter as a JSON string on the first line and then the
//! data. It writes the answer, or ends with status 2 and the cause on standard error.

#[cfg(all(feature = "jq", not(target_family = "wasm")))]
mod child;
pub(super) mod input;
mod limits;

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;

#[cfg(all(feature = "jq", not(target_family = "wasm")))]
pub use child::serve_jq;
#[cfg(feature = "cli")]
pub(crate) use child::serve_jq_for;

use crate::json::Json;
pub use limits::FilterError;
use limits::{MAX_CAUSE_BYTES, MAX_OUTPUT_BYTES, MAX_TIME, REFUSED, SUBCOMMAND};

/// The outputs of `filter` for the JSON in `data`, one on each line.
pub(super) fn run(program: &Path, filter: &str, data: String) -> Result<String, FilterError> {
    let mut command = Command::new(program);
    command.arg(SUBCOMMAND).env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let output =
        exchange(&mut child, Json::string(filter).compact() + "\n", data).map_err(FilterError::Io).and_then(|output| {
            let output = output.recv_timeout(MAX_TIME).map_err(|_| FilterError::TooSlow)??;
            if output.len() <= MAX_OUTPUT_BYTES { Ok(output) } else { Err(FilterError::TooMuchOutput) }
        });
    if output.is_err() {
        // It may have ended meanwhile.
        let _ = child.kill();
    }
    let (status, output) = (child.wait()?, output?);
    if status.success() {
        return Ok(String::from_utf8_lossy(&output).into_owned());
    }
    let said = child.stderr.take().and_then(|stderr| read_up_to(stderr, MAX_CAUSE_BYTES).ok()).unwrap_or_default();
    Err(match String::from_utf8_lossy(&said).trim() {
        cause if status.code() == Some(REFUSED.into()) => FilterError::Refused(cause.to_owned()),
        // The last words of Rust's runtime.
        said if said.contains("overflowed its stack") => FilterError::TooDeep,
        said if said.contains("memory allocation of") => FilterError::TooMuchMemory,
        // Inside an interpreter, that runtime is not there to say so.
        #[cfg(unix)]
        _ if std::os::unix::process::ExitStatusExt::signal(&status) == Some(rustix::process::Signal::SEGV.as_raw()) => {
            FilterError::TooDeep
        }
        _ => FilterError::Crashed(status),
    })
}

/// Talks to the child on a thread, so that the caller can keep the time.
fn exchange(child: &mut Child, header: String, data: String) -> io::Result<mpsc::Receiver<io::Result<Vec<u8>>>> {
    let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    let (sender, output) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        // A child that stops reading tells why by its status.
        let _ = stdin.write_all(header.as_bytes()).and_then(|()| stdin.write_all(data.as_bytes()));
        drop((stdin, data));
        sender.send(read_up_to(stdout, MAX_OUTPUT_BYTES as u64 + 1))
    })?;
    Ok(output)
}

fn read_up_to(source: impl Read, max: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(max).read_to_end(&mut bytes).map(|_| bytes)
}
