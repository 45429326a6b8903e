//! Lists the tools of many servers side by side.

use std::fs::File;
use std::io::{IsTerminal, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::Server;
use crate::cli::clients::launch::Launch;
use crate::cli::clients::secrets::Secrets;
use crate::cli::{Failure, Outcome, output, signals};
use crate::mcp::server::Surroundings;

const AT_ONCE: usize = 16;
const LOG_TAIL_BYTES: u64 = 16 * 1024;
const MOST_QUOTED_CHARS: usize = 400;

/// A `tools/list` result, or why there is none.
pub type Listed = Result<String, String>;

/// A server, and the nameless file that takes its standard error, which may hold secrets.
fn prepare(launch: &Launch) -> Outcome<(Server, Option<Arc<File>>)> {
    Ok(match launch {
        Launch::Url { url, headers } => (Server::url(url, headers)?, None),
        Launch::Command { program, arguments, variables, folder } => {
            let log = tempfile::tempfile().map_err(|error| Failure::at("a temporary file", error)).map(Arc::new)?;
            let surroundings =
                Surroundings { variables: variables.clone(), folder: Some(folder.clone()), log: Some(log.clone()) };
            (surroundings.around(Server::command(program, arguments)), Some(log))
        }
    })
}

pub fn list_all(launches: &[Launch], timeout: Duration, secrets: &Secrets) -> Outcome<Vec<Listed>> {
    let jobs: Vec<_> = launches.iter().map(|launch| (prepare(launch), OnceLock::<Listed>::new())).collect();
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
        while let Some((job, listed)) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
            listed.get_or_init(|| {
                let (server, log) = job.as_ref().map_err(|failure| secrets.hide_all(&failure.0))?;
                server.list_tools(timeout, progress).map_err(|error| {
                    // The program's name says what was not found. A URL's path may itself be a secret.
                    let cause = secrets.hide_all(&if log.is_some() { error.to_string() } else { error.cause });
                    let said = log.as_deref().and_then(|log| last_words(log, secrets));
                    cause + &said.map(|said| format!("; it said: {said}")).unwrap_or_default()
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
    Ok(jobs.into_iter().map(|(_, listed)| listed.into_inner().unwrap_or_else(|| Err("not listed".into()))).collect())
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
    match said.chars().count().saturating_sub(MOST_QUOTED_CHARS) {
        0 => Some(said).filter(|said| !said.is_empty()),
        excess => Some(['…'].into_iter().chain(said.chars().skip(excess)).collect()),
    }
}
