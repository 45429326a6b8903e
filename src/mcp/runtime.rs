//! The runtime behind the blocking functions.

use std::{io, thread};

/// Runs `work` on a runtime of its own while this thread does `meanwhile`.
///
/// The runtime gets its own thread too, since the caller's may be inside another runtime.
pub(crate) fn block_on<T: Send>(work: impl Future<Output = T> + Send, meanwhile: impl FnOnce()) -> io::Result<T> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let output = runtime.block_on(work);
            // A name lookup cannot be cancelled, and is not worth waiting for.
            runtime.shutdown_background();
            Ok(output)
        })?;
        meanwhile();
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
