//! Keeps a forked process away from a driver that its parent started. The driver's threads are not in the child, and
//! its locks may be held for ever, so any call there fails or hangs.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::{Error, Result};

static IS_FORKED: AtomicBool = AtomicBool::new(false);

/// Marks every process that is forked from now on. A flag costs a launch less than asking for the process's id.
pub(super) fn watch() {
    #[cfg(unix)]
    {
        extern "C" fn mark() {
            IS_FORKED.store(true, Relaxed);
        }
        // SAFETY: the handler only stores to an atomic, which is safe in the child of a process with threads.
        unsafe { libc::pthread_atfork(None, None, Some(mark)) };
    }
}

pub(super) fn check() -> Result<()> {
    if IS_FORKED.load(Relaxed) { Err(Error::Forked) } else { Ok(()) }
}
