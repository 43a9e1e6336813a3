//! A send or a receive that is under way.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::{Buffer, Error, Result};

/// A send or a receive that is under way. Dropping it does not cancel it; its buffer is then freed when it is done.
#[derive(Debug)]
#[must_use = "a request gives its buffer back, and any error"]
pub struct Request(Arc<Slot>);

#[derive(Debug, Default)]
struct Slot {
    /// For those who poll, so that they need not take the lock.
    done: AtomicBool,
    outcome: Mutex<Option<(Buffer, Result<()>)>>,
    changed: Condvar,
}

impl Request {
    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_done(&self) -> bool {
        self.0.done.load(Ordering::Acquire)
    }

    /// Waits for at most `timeout`, and says whether it is done.
    pub fn is_done_within(&self, timeout: Duration) -> bool {
        let outcome = self.0.outcome.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.0.changed.wait_timeout_while(outcome, timeout, |outcome| outcome.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.is_some()
    }

    /// Waits until the whole message is in the receiver's buffer, and gives this end's buffer back.
    ///
    /// A peer that lives may take as long as it likes to post or to send. One that dies is an error within the
    /// [timeout](crate::Config::timeout).
    pub fn wait(self) -> Result<Buffer> {
        let (buffer, result) = self.wait_with_buffer();
        result.map(|()| buffer)
    }

    /// Waits as [`wait`](Self::wait) does, but gives the buffer back after an error too.
    pub fn wait_with_buffer(self) -> (Buffer, Result<()>) {
        let mut outcome = self.0.outcome.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            match outcome.take() {
                Some(parts) => return parts,
                None => outcome = self.0.changed.wait(outcome).unwrap_or_else(PoisonError::into_inner),
            }
        }
    }
}

/// The engine's end of a request. Dropping it ends the request, so that even a panic leaves nobody waiting.
#[derive(Debug)]
pub(crate) struct Pending {
    buffer: Option<Buffer>,
    result: Result<()>,
    slot: Arc<Slot>,
}

impl Pending {
    pub(crate) fn new(buffer: Buffer) -> (Self, Request) {
        let slot = Arc::<Slot>::default();
        (Self { buffer: Some(buffer), result: Err(Error::Panicked), slot: slot.clone() }, Request(slot))
    }

    pub(crate) fn buffer(&mut self) -> &mut Buffer {
        self.buffer.as_mut().expect("only `drop` takes the buffer")
    }

    pub(crate) fn finish(mut self, result: Result<()>) {
        self.result = result;
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        let outcome = self.buffer.take().map(|buffer| (buffer, std::mem::replace(&mut self.result, Ok(()))));
        *self.slot.outcome.lock().unwrap_or_else(PoisonError::into_inner) = outcome;
        self.slot.done.store(true, Ordering::Release);
        self.slot.changed.notify_all();
    }
}
