//! Does two pieces of work at once.

use std::thread;

/// What `here` and `beside` give. If the work `is_large`, `beside` has a thread of its own. If not, or if no thread
/// can start, as in WebAssembly, it runs first, so `here` may wait for it.
pub(crate) fn join<A, B: Send>(is_large: bool, here: impl FnOnce() -> A, beside: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| match is_large.then(|| thread::Builder::new().spawn_scoped(scope, &beside)) {
        Some(Ok(thread)) => (here(), thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        _ => {
            let first = beside();
            (here(), first)
        }
    })
}

#[cfg(test)]
mod tests {
    use std::sync::OnceLock;

    use super::*;

    #[test]
    fn one_side_may_wait_for_the_other_with_or_without_a_thread() {
        for is_large in [false, true] {
            let other = OnceLock::new();
            let (seen, _) = join(is_large, || *other.wait(), || other.set(thread::current().id()));
            assert_eq!(seen != thread::current().id(), is_large);
        }
    }
}
