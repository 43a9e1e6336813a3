//! Keeps a forked process from waiting for a thread that it does not have.
//!
//! A fork copies every lock as it is, but only the thread that forked. What another thread was using at that moment
//! stays locked in the child for ever, and may be half changed.

use std::process;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

/// The calls that are under way on a solver and its solutions, or on a solution alone. Clones share them.
///
/// The high half of the word is the id of the process that made the calls, and the low half counts them.
#[derive(Clone, Default)]
pub(crate) struct Calls(Arc<AtomicU64>);

/// One of the [`Calls`], which ends when this is dropped.
pub(crate) struct Call(Calls);

impl Calls {
    /// Fails if this process is a fork of one in which a call was under way.
    pub(crate) fn begin(&self) -> PyResult<Call> {
        let own_id = u64::from(process::id());
        let add_one = |word: u64| {
            let count = word & u64::from(u32::MAX);
            let is_inherited = count > 0 && word >> 32 != own_id;
            if is_inherited { None } else { Some(own_id << 32 | (count + 1)) }
        };
        match self.0.fetch_update(SeqCst, SeqCst, add_one) {
            Ok(_) => Ok(Call(self.clone())),
            Err(_) => Err(PyRuntimeError::new_err(
                "this solver or solution was in use at the fork that made this process, so its copy here cannot be \
                 used; fork while it is idle, or start workers with `multiprocessing.get_context(\"spawn\")`",
            )),
        }
    }

    /// Begins a call that lasts until `work` has run, on whatever thread.
    pub(crate) fn around<T, W: FnOnce() -> T>(&self, work: W) -> PyResult<impl FnOnce() -> T + use<T, W>> {
        let call = self.begin()?;
        Ok(move || {
            let _call = call;
            work()
        })
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, SeqCst);
    }
}
