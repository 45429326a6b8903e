//! Locking that cannot fail.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock of ours guards anything that a panic could leave half done.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
