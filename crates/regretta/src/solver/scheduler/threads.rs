//! The scheduler's threads: those that work, and the caller's, which only watches.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use crate::{Error, ErrorKind, Result};

pub(super) const WATCH_EVERY: Duration = Duration::from_millis(50);

/// Has another thread do `work` while this one gives `watch` each message from it, or `None` after a while without.
/// When `watch` breaks, the work's flag is set, and `watch` still gets the messages that follow.
pub(super) fn supervise<T: Send>(
    work: impl FnOnce(Sender<T>, &AtomicBool) + Send,
    mut watch: impl FnMut(Option<T>) -> ControlFlow<()>,
) -> Result<()> {
    let is_cancelled = AtomicBool::new(false);
    let (sender, messages) = mpsc::channel();
    thread::scope(|scope| {
        let _cancel = SetOnDrop(&is_cancelled);
        thread::Builder::new()
            .spawn_scoped(scope, || work(sender, &is_cancelled))
            .map_err(|cause| Error::new(ErrorKind::System, format!("cannot start a thread: {cause}")))?;
        loop {
            let message = messages.recv_timeout(WATCH_EVERY);
            if matches!(message, Err(RecvTimeoutError::Disconnected)) {
                return Ok(());
            }
            if watch(message.ok()).is_break() {
                is_cancelled.store(true, Ordering::Relaxed);
            }
        }
    })
}

/// Does the `tasks` in order, with a thread for each of the `workers`, until the flag is set. A thread that the system
/// refuses leaves its share to the others.
pub(in crate::solver) fn spread<W: Send, T: Send>(
    workers: &mut [W],
    tasks: Vec<T>,
    is_cancelled: &AtomicBool,
    work: impl Fn(&mut W, T) + Sync,
) {
    let mut workers = workers.iter_mut().take(tasks.len());
    let tasks = Mutex::new(tasks.into_iter());
    let serve = |worker: &mut W| {
        while !is_cancelled.load(Ordering::Relaxed) {
            let Some(task) = tasks.lock().unwrap_or_else(PoisonError::into_inner).next() else { break };
            work(worker, task);
        }
    };
    thread::scope(|scope| {
        let Some(first) = workers.next() else { return };
        for worker in workers {
            let _ = thread::Builder::new().spawn_scoped(scope, || serve(worker));
        }
        serve(first);
    });
}

/// Sets its flag however the watching ends, by a panic too.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
