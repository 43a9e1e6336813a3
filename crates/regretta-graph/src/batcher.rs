//! Gathers the requests of many threads into batches.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::error::panic_message;
use crate::{Error, Result};

/// Submitting waits while this many batches are queued.
const QUEUED_BATCHES: usize = 8;
const LONGEST_QUEUE: usize = 1 << 16;

/// Runs requests in batches, on a thread of its own. A batch starts once it is full, or its first request has
/// waited for the longest delay, and the one before it has ended. Dropping it finishes all that was submitted.
#[derive(Debug)]
pub struct Batcher<I, O, E = Error> {
    /// `None` only while it is dropped.
    worker: Option<Worker<I, O, E>>,
}

#[derive(Debug)]
struct Worker<I, O, E> {
    queue: SyncSender<Request<I, O, E>>,
    thread: JoinHandle<()>,
}

#[derive(Debug)]
struct Request<I, O, E> {
    item: I,
    submitted: Instant,
    reply: SyncSender<Result<O, E>>,
}

/// A result that is to come.
#[derive(Debug)]
#[must_use = "it holds the result"]
pub struct Pending<O, E = Error>(Receiver<Result<O, E>>);

impl<O, E: From<Error>> Pending<O, E> {
    /// Waits for the result. All requests of a batch that fails or panics get that error.
    pub fn wait(self) -> Result<O, E> {
        self.0.recv().unwrap_or_else(|_| Err(Error::invalid("the batcher's thread has ended").into()))
    }
}

impl<I: Send + 'static, O: Send + 'static, E: From<Error> + Clone + Send + 'static> Batcher<I, O, E> {
    /// `run` gets from 1 to `max_batch` items in the order of their coming, and returns a result for each. It must
    /// not submit to this batcher.
    pub fn new(
        max_batch: usize,
        max_delay: Duration,
        mut run: impl FnMut(Vec<I>) -> Result<Vec<O>, E> + Send + 'static,
    ) -> Result<Self> {
        if max_batch == 0 {
            return Err(Error::invalid("a batch must hold at least one item"));
        }
        let (queue, requests) =
            mpsc::sync_channel(max_batch.saturating_mul(QUEUED_BATCHES).min(LONGEST_QUEUE));
        let work = move || {
            while let Some(batch) = gather(&requests, max_batch, max_delay) {
                answer(batch, &mut run);
            }
        };
        let thread = thread::Builder::new().name("batcher".into()).spawn(work);
        let thread =
            thread.map_err(|error| Error::invalid(format!("cannot start the batcher's thread: {error}")))?;
        Ok(Self { worker: Some(Worker { queue, thread }) })
    }

    /// Queues an item. It waits only while the queue is full.
    pub fn submit(&self, item: I) -> Pending<O, E> {
        let (reply, result) = mpsc::sync_channel(1);
        // If the thread is gone the request is dropped, which the wait reports.
        if let Some(worker) = &self.worker {
            drop(worker.queue.send(Request { item, submitted: Instant::now(), reply }));
        }
        Pending(result)
    }

    /// Queues an item without waiting, or gives it back if the queue is full.
    pub fn try_submit(&self, item: I) -> Result<Pending<O, E>, I> {
        let (reply, result) = mpsc::sync_channel(1);
        let request = Request { item, submitted: Instant::now(), reply };
        match self.worker.as_ref().map(|worker| worker.queue.try_send(request)) {
            Some(Err(TrySendError::Full(request))) => Err(request.item),
            _ => Ok(Pending(result)),
        }
    }
}

impl<I, O, E> Drop for Batcher<I, O, E> {
    fn drop(&mut self) {
        if let Some(Worker { queue, thread }) = self.worker.take() {
            drop(queue);
            if thread.thread().id() != thread::current().id() {
                drop(thread.join());
            }
        }
    }
}

fn gather<I, O, E>(
    requests: &Receiver<Request<I, O, E>>,
    max_batch: usize,
    max_delay: Duration,
) -> Option<Vec<Request<I, O, E>>> {
    let first = requests.recv().ok()?;
    let submitted = first.submitted;
    // With no time left, this still takes what is queued.
    let more =
        std::iter::from_fn(|| requests.recv_timeout(max_delay.saturating_sub(submitted.elapsed())).ok());
    Some(std::iter::once(first).chain(more).take(max_batch).collect())
}

fn answer<I, O, E: From<Error> + Clone>(
    batch: Vec<Request<I, O, E>>,
    run: &mut impl FnMut(Vec<I>) -> Result<Vec<O>, E>,
) {
    let (items, replies): (Vec<_>, Vec<_>) =
        batch.into_iter().map(|request| (request.item, request.reply)).unzip();
    let error = match catch_unwind(AssertUnwindSafe(|| run(items))) {
        Ok(Ok(results)) if results.len() == replies.len() => {
            return replies.iter().zip(results).for_each(|(reply, result)| drop(reply.send(Ok(result))));
        }
        Ok(Ok(results)) => {
            Error::invalid(format!("a batch of {} items gave {} results", replies.len(), results.len()))
                .into()
        }
        Ok(Err(error)) => error,
        Err(payload) => Error::invalid(format!("a batch panicked: {}", panic_message(&*payload))).into(),
    };
    replies.iter().for_each(|reply| drop(reply.send(Err(error.clone()))));
}
