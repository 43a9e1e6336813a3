//! A listener's queue. Incoming subflows wait here for the rest of their connection, which then waits for `accept`.
//!
//! `S` owns one subflow, and closes it when dropped. So whatever leaves the queue without being accepted is closed.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use crate::{Error, Result};

/// The most connections that may be waiting, complete or not.
const BACKLOG: usize = 1024;

/// The subflows of one connection, in the order in which they take its messages.
pub(crate) struct Connection<S> {
    pub(crate) peer: SocketAddr,
    pub(crate) subflows: Vec<S>,
}

/// Says that an incoming subflow is number `index` of the `count` that make up `connection`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Position {
    pub(super) connection: u64,
    pub(super) index: u8,
    pub(super) count: u8,
}

/// The engines' end of the queue.
pub(super) struct AcceptQueue<S> {
    incomplete: Mutex<BTreeMap<u64, Incomplete<S>>>,
    complete: mpsc::Sender<Connection<S>>,
    /// How many complete connections wait for `accept`.
    waiting: Arc<AtomicUsize>,
}

/// A connection of which only some subflows have arrived.
struct Incomplete<S> {
    connection: Connection<S>,
    /// The index of each of those subflows, in ascending order.
    indices: Vec<u8>,
}

/// The listener's end of the queue.
pub(crate) struct Arrivals<S> {
    complete: mpsc::Receiver<Connection<S>>,
    waiting: Arc<AtomicUsize>,
}

impl<S> AcceptQueue<S> {
    pub(super) fn new() -> (Arc<Self>, Arrivals<S>) {
        let waiting = Arc::<AtomicUsize>::default();
        let (sender, receiver) = mpsc::channel();
        let queue = Self { incomplete: Mutex::default(), complete: sender, waiting: waiting.clone() };
        (Arc::new(queue), Arrivals { complete: receiver, waiting })
    }

    pub(super) fn is_full(&self) -> bool {
        self.waiting.load(Relaxed) + self.incomplete().len() >= BACKLOG
    }

    /// Takes a confirmed subflow. If that completes its connection, `on_complete` sees all the subflows before
    /// `accept` can.
    pub(super) fn add(
        &self,
        position: Position,
        peer: SocketAddr,
        subflow: S,
        on_complete: impl FnOnce(&[S]),
    ) {
        let mut incomplete = self.incomplete();
        let Incomplete { mut connection, mut indices } =
            incomplete.remove(&position.connection).unwrap_or(Incomplete {
                connection: Connection { peer, subflows: Vec::new() },
                indices: Vec::new(),
            });
        let at = indices.partition_point(|&index| index < position.index);
        indices.insert(at, position.index);
        connection.subflows.insert(at, subflow);
        if indices.len() < position.count.into() {
            incomplete.insert(position.connection, Incomplete { connection, indices });
        } else if indices.into_iter().eq(0..position.count) {
            on_complete(&connection.subflows);
            self.waiting.fetch_add(1, Relaxed);
            // If the listener is gone the connection is dropped, which closes it.
            let _ = self.complete.send(connection);
        }
    }

    /// Notes that a subflow has ended. If its connection is not complete yet, it never will be.
    pub(super) fn remove(&self, position: Position) {
        self.incomplete().remove(&position.connection);
    }

    fn incomplete(&self) -> MutexGuard<'_, BTreeMap<u64, Incomplete<S>>> {
        self.incomplete.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<S> Arrivals<S> {
    /// Waits for the next complete connection.
    pub(crate) fn accept(&self) -> Result<Connection<S>> {
        let connection = self.complete.recv().map_err(|_| Error::Panicked)?;
        self.waiting.fetch_sub(1, Relaxed);
        Ok(connection)
    }

    /// Waits for it for at most `timeout`.
    pub(crate) fn accept_within(&self, timeout: Duration) -> Result<Option<Connection<S>>> {
        match self.complete.recv_timeout(timeout) {
            Ok(connection) => {
                self.waiting.fetch_sub(1, Relaxed);
                Ok(Some(connection))
            }
            Err(mpsc::RecvTimeoutError::Timeout) => Ok(None),
            Err(mpsc::RecvTimeoutError::Disconnected) => Err(Error::Panicked),
        }
    }
}
