//! Lists the tools of many servers side by side.

use std::fs::File;
use std::io::{IsTerminal, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::cli::{Failure, Outcome, output, signals};
use crate::client::config::Launch;
use crate::mcp::http::SIGN_IN;
use crate::mcp::secrets::Secrets;
use crate::mcp::surroundings::Surroundings;
use crate::proxy::LEFT_OUT;
use crate::{InputError, InputErrorKind, Server};

const AT_ONCE: usize = 16;
const MIN_KEY_BYTES: usize = 16;
const LOG_TAIL_BYTES: u64 = 16 * 1024;
const MAX_LOG_BYTES: u64 = 4 << 20;
const MAX_QUOTED_CHARS: usize = 400;

/// A server's tools, or why there are none. The error's `cause` holds no secret.
pub type Listed = Result<Listing, InputError>;

pub struct Listing {
    /// The result of `tools/list`.
    pub tools: String,
    /// What a proxy before the server said of each tool that it leaves out.
    pub left_out: Vec<String>,
}

/// A server, and the name that its client gives it in `clientInfo`.
#[derive(PartialEq, Eq)]
pub struct Target {
    pub launch: Launch,
    pub client_name: Option<&'static str>,
}

/// A server, and the nameless file that takes its standard error, which may hold secrets.
fn prepare(target: &Target) -> Outcome<(Server, Option<Arc<File>>)> {
    let surroundings = Surroundings { client_name: target.client_name.map(str::to_owned), ..Surroundings::default() };
    Ok(match &target.launch {
        Launch::Url { url, headers } => (Server::url(url, headers)?.within(surroundings), None),
        Launch::Command { program, arguments, variables, folder } => {
            let log = tempfile::tempfile().map_err(|error| Failure::at("a temporary file", error)).map(Arc::new)?;
            let surroundings = Surroundings {
                variables: variables.clone(),
                folder: Some(folder.clone()),
                log: Some(log.clone()),
                is_whole_environment: true,
                ..surroundings
            };
            (Server::command(program, arguments).within(surroundings), Some(log))
        }
    })
}

pub fn list_all(targets: &[Target], timeout: Duration, secrets: &Secrets) -> Outcome<Vec<Listed>> {
    let jobs: Vec<_> = targets.iter().map(|target| (prepare(target), OnceLock::<Listed>::new())).collect();
    let servers: Vec<Server> = jobs.iter().filter_map(|(job, _)| Some(job.as_ref().ok()?.0.clone())).collect();
    let (next, started, shown) = (AtomicUsize::new(0), Instant::now(), parking_lot::Mutex::new(String::new()));
    let on_terminal = std::io::stderr().is_terminal();
    let progress = |_| {
        let done = jobs.iter().filter(|(_, listed)| listed.get().is_some()).count();
        let line = format!("{done} of {} servers listed: {} s\r", jobs.len(), started.elapsed().as_secs());
        let mut shown = shown.lock();
        if on_terminal && *shown != line {
            output::remark(&line);
            *shown = line;
        }
    };
    let work = || {
        while let Some(((job, listed), target)) = jobs.iter().zip(targets).nth(next.fetch_add(1, Ordering::Relaxed)) {
            listed.get_or_init(|| {
                let (server, log) = job.as_ref().map_err(|failure| failed(secrets.hide_all(&failure.0)))?;
                let listing = |tools| Listing { tools, left_out: log.as_deref().map(left_out).unwrap_or_default() };
                server.list_tools(timeout, progress).map(listing).map_err(|error| {
                    failed(match log {
                        Some(log) => local_cause(&error, log, &target.launch, secrets),
                        None => remote_cause(&secrets.hide_all(&error.cause), &server.name()),
                    })
                })
            });
        }
    };
    signals::forward_to_all(&servers, || {
        std::thread::scope(|scope| {
            for _ in 1..jobs.len().min(AT_ONCE) {
                // With fewer threads it only takes longer.
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
    })?;
    if on_terminal {
        output::remark(&format!("{}\r", " ".repeat(shown.lock().len())));
    }
    Ok(jobs
        .into_iter()
        .map(|(_, listed)| listed.into_inner().unwrap_or_else(|| Err(failed("not listed".into()))))
        .collect())
}

fn left_out(mut log: &File) -> Vec<String> {
    let mut bytes = Vec::new();
    // An unreadable log only means that there is less to tell.
    let _ = log.rewind().and_then(|()| log.take(MAX_LOG_BYTES).read_to_end(&mut bytes));
    let text = String::from_utf8_lossy(&bytes);
    let warnings =
        text.lines().filter(|line| line.starts_with("schemacap")).filter_map(|line| line.split_once(": warning: "));
    warnings.map(|(_, warning)| warning.to_owned()).filter(|warning| warning.contains(LEFT_OUT)).collect()
}

fn failed(cause: String) -> InputError {
    InputError::of_kind(InputErrorKind::Server, "the server", cause)
}

/// A server that dies often echoes its arguments.
fn local_cause(error: &InputError, log: &File, launch: &Launch, secrets: &Secrets) -> String {
    let mut private = secrets.clone();
    private.extend(launch.private_words());
    let said = last_words(log, &private).map(|said| format!("; it said: {said}")).unwrap_or_default();
    format!("{}: {}{said}", private.hide_all(&error.name), private.hide_all(&error.cause))
}

/// Some services put the user's key into the URL's path. And `doctor` has no flags for credentials.
fn remote_cause(cause: &str, url: &str) -> String {
    let mut keys = Secrets::default();
    keys.extend(url.split('/').skip(3).filter(|segment| segment.len() >= MIN_KEY_BYTES));
    keys.hide_long(cause).replace(SIGN_IN, "check its headers; only its client can sign in with OAuth")
}

/// Secrets are hidden before the text is shortened, since half of one would not be recognised.
fn last_words(mut log: &File, secrets: &Secrets) -> Option<String> {
    let start = log.metadata().ok()?.len().saturating_sub(LOG_TAIL_BYTES);
    log.seek(SeekFrom::Start(start)).ok()?;
    let mut bytes = Vec::new();
    log.take(LOG_TAIL_BYTES).read_to_end(&mut bytes).ok()?;
    let text = secrets.hide_all(&String::from_utf8_lossy(&bytes));
    let words: Vec<&str> = text.lines().skip(usize::from(start > 0)).flat_map(str::split_whitespace).collect();
    let said = words.join(" ");
    match said.chars().count().saturating_sub(MAX_QUOTED_CHARS) {
        0 => Some(said).filter(|said| !said.is_empty()),
        excess => Some(['…'].into_iter().chain(said.chars().skip(excess)).collect()),
    }
}
