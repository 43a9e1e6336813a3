//! The threads of a batch: those that work, and the caller's, which only watches.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::BatchProgress;
use crate::{Error, ErrorKind, Result, Solution};

pub(super) const WATCH_EVERY: Duration = Duration::from_millis(50);

/// What the threads of a batch share: a place for each game's result, and whether to give up.
pub(super) struct Ledger<G> {
    results: Vec<OnceLock<Result<Solution<G>>>>,
    solved: AtomicUsize,
    is_interrupted: AtomicBool,
}

impl<G: Send + Sync> Ledger<G> {
    /// Has another thread do `work` on `total` games while this one calls `watch`.
    pub(super) fn watching(
        total: usize,
        mut watch: impl FnMut(&BatchProgress) -> ControlFlow<()>,
        work: impl FnOnce(&Self) + Send,
    ) -> Vec<Result<Solution<G>>> {
        let results = (0..total).map(|_| OnceLock::new()).collect();
        let (ledger, started) =
            (Self { results, solved: 0.into(), is_interrupted: false.into() }, Instant::now());
        let mut goes_on = || {
            let solved = ledger.solved.load(Ordering::Relaxed);
            watch(&BatchProgress { solved, total, elapsed: started.elapsed() }).is_continue()
        };
        let mut unsolved = Error::new(ErrorKind::Interrupted, "interrupted before this game was begun");
        if goes_on() {
            thread::scope(|scope| {
                let (ledger, (working, ended)) = (&ledger, mpsc::channel::<()>());
                let _interrupt = Raise(&ledger.is_interrupted);
                let spawned = thread::Builder::new().spawn_scoped(scope, move || {
                    work(ledger);
                    drop(working);
                });
                if let Err(cause) = spawned {
                    unsolved = Error::new(ErrorKind::System, format!("cannot start a thread: {cause}"));
                }
                loop {
                    let is_over = ended.recv_timeout(WATCH_EVERY) != Err(mpsc::RecvTimeoutError::Timeout);
                    if !goes_on() || is_over {
                        break;
                    }
                }
            });
        }
        let results = ledger.results.into_iter();
        results.map(|result| result.into_inner().unwrap_or_else(|| Err(unsolved.clone()))).collect()
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Ordering::Relaxed)
    }

    pub(super) fn is_open(&self, game: usize) -> bool {
        self.results[game].get().is_none()
    }

    pub(super) fn enter(&self, game: usize, result: Result<Solution<G>>) {
        if self.results[game].set(result).is_ok() {
            self.solved.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Does the `jobs` in order, with a thread for each of the `workers`, until an interrupt. A thread that the
    /// system refuses leaves its share to the others.
    pub(super) fn spread<W: Send, J: Send>(
        &self,
        workers: &mut [W],
        jobs: impl IntoIterator<Item = J, IntoIter: ExactSizeIterator + Send>,
        work: impl Fn(&mut W, J) + Sync,
    ) {
        let jobs = jobs.into_iter();
        let (mut workers, jobs) = (workers.iter_mut().take(jobs.len()), Mutex::new(jobs));
        let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
        let serve = |worker: &mut W| {
            while let Some(job) = next().filter(|_| !self.is_interrupted()) {
                work(worker, job);
            }
        };
        thread::scope(|scope| {
            let first = workers.next();
            for worker in workers {
                let _ = thread::Builder::new().spawn_scoped(scope, || serve(worker));
            }
            first.map(serve);
        });
    }
}

/// Sets its flag however the watching ends, by a panic too.
pub(super) struct Raise<'a>(pub &'a AtomicBool);

impl Drop for Raise<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
