//! Signals while a server runs. Its process group does not get ours, so they have to end it first.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::Server;

/// Runs `work`, during which a signal interrupts `server`. Afterwards a signal ends this process as usual.
pub fn forward<T>(server: &Server, work: impl FnOnce() -> T) -> std::io::Result<T> {
    forward_to_all(std::slice::from_ref(server), work)
}

#[cfg(unix)]
pub fn forward_to_all<T>(servers: &[Server], work: impl FnOnce() -> T) -> std::io::Result<T> {
    use signal_hook::consts::{SIGHUP, SIGQUIT};

    let numbers = [SIGINT, SIGTERM, SIGHUP, SIGQUIT];
    let (is_over, mut signals) = (Arc::new(AtomicBool::new(false)), signal_hook::iterator::Signals::new(numbers)?);
    for signal in numbers {
        signal_hook::flag::register_conditional_default(signal, is_over.clone())?;
    }
    let servers = servers.to_vec();
    let interrupt = move |signal| servers.iter().for_each(|server| server.interrupt(signal));
    std::thread::Builder::new().spawn(move || signals.forever().for_each(interrupt))?;
    let outcome = work();
    is_over.store(true, Ordering::SeqCst);
    Ok(outcome)
}

/// Here a handler cannot wake a thread, so it stores to the number that the library polls.
#[cfg(not(unix))]
#[allow(deprecated)]
pub fn forward_to_all<T>(servers: &[Server], work: impl FnOnce() -> T) -> std::io::Result<T> {
    let is_over = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, is_over.clone())?;
        for server in servers {
            signal_hook::flag::register_usize(signal, server.signal(), signal as usize)?;
        }
    }
    let outcome = work();
    is_over.store(true, Ordering::SeqCst);
    Ok(outcome)
}
