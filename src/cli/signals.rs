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

/// Here a handler cannot wake a thread, so it stores the signal's number, which a thread polls.
#[cfg(not(unix))]
pub fn forward_to_all<T>(servers: &[Server], work: impl FnOnce() -> T) -> std::io::Result<T> {
    const POLL_INTERVAL: std::time::Duration = std::time::Duration::from_millis(25);

    let (is_over, received) = (Arc::new(AtomicBool::new(false)), Arc::new(std::sync::atomic::AtomicUsize::new(0)));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, is_over.clone())?;
        signal_hook::flag::register_usize(signal, received.clone(), signal as usize)?;
    }
    let (servers, has_ended) = (servers.to_vec(), is_over.clone());
    std::thread::Builder::new().spawn(move || {
        while !has_ended.load(Ordering::SeqCst) {
            match received.swap(0, Ordering::SeqCst) {
                0 => std::thread::sleep(POLL_INTERVAL),
                signal => servers.iter().for_each(|server| server.interrupt(signal as i32)),
            }
        }
    })?;
    let outcome = work();
    is_over.store(true, Ordering::SeqCst);
    Ok(outcome)
}
