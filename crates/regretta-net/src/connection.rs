//! The two ends of a connection, and the ways to get them.

use std::fmt;
use std::net::SocketAddr;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use crate::engine::{Connection, Engines, ListenHandle, OwnedSubflow};
use crate::request::Pending;
use crate::{Buffer, Error, Request, Result, Stats};

/// The sending end of a connection. Its n-th message goes to the n-th buffer that the [`Receiver`] posts.
///
/// Dropping it closes the connection, and requests that are not done by then end with [`Error::Closed`].
#[derive(Debug)]
pub struct Sender(End);

/// The receiving end of a connection.
///
/// Dropping it closes the connection, and requests that are not done by then end with [`Error::Closed`].
#[derive(Debug)]
pub struct Receiver(End);

impl Sender {
    /// Queues the buffer's bytes as a message, which may be empty. It leaves once the receiver has posted for it.
    pub fn send(&mut self, buffer: Buffer) -> Request {
        self.0.post(buffer)
    }

    /// The address that was connected to.
    pub fn peer(&self) -> SocketAddr {
        self.0.connection.peer
    }

    /// The counters so far.
    pub fn stats(&self) -> Stats {
        self.0.stats()
    }
}

impl Receiver {
    /// Posts a buffer for the next message. A message longer than its capacity fails the connection with
    /// [`Error::TooLong`]. After the sender has closed, the request ends with [`Error::Closed`].
    pub fn receive(&mut self, buffer: Buffer) -> Request {
        self.0.post(buffer)
    }

    /// An address that the sender's packets come from.
    pub fn peer(&self) -> SocketAddr {
        self.0.connection.peer
    }

    /// The counters so far.
    pub fn stats(&self) -> Stats {
        self.0.stats()
    }
}

struct End {
    connection: Connection<OwnedSubflow>,
    /// The subflow of the next message.
    turn: usize,
    engines: Arc<Engines>,
}

impl End {
    fn post(&mut self, buffer: Buffer) -> Request {
        let usable = buffer.is_usable_with(self.engines.context.device.as_ref());
        let (pending, request) = Pending::new(buffer);
        let subflows = &self.connection.subflows;
        if usable {
            subflows[self.turn].post(pending);
            self.turn = (self.turn + 1) % subflows.len();
        } else {
            // Later messages would meet the wrong buffers.
            let error = Error::invalid("the buffer is another transport's; with RDMA each has its own");
            subflows.iter().for_each(|subflow| subflow.fail(error.clone()));
            pending.finish(Err(error));
        }
        request
    }

    fn stats(&self) -> Stats {
        let mut total = Stats::default();
        for subflow in &self.connection.subflows {
            total.add(subflow.stats());
        }
        total
    }
}

impl Drop for End {
    fn drop(&mut self) {
        self.connection.subflows.drain(..).for_each(OwnedSubflow::release_and_wait);
    }
}

impl fmt::Debug for End {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.connection.peer)
    }
}

/// A connection attempt. Dropping it gives the attempt up.
#[derive(Debug)]
pub struct Connecting {
    end: End,
    outcomes: mpsc::Receiver<Result<()>>,
    /// How many subflows have yet to connect, or why one could not.
    awaited: Result<usize>,
}

impl Connecting {
    pub(crate) fn new(engines: Arc<Engines>, peer: SocketAddr) -> Result<Self> {
        let (connection, outcomes) = engines.connect(peer)?;
        Ok(Self {
            awaited: Ok(connection.subflows.len()),
            end: End { connection, turn: 0, engines },
            outcomes,
        })
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_done(&mut self) -> bool {
        while let Ok(awaited @ 1..) = self.awaited {
            self.awaited = match self.outcomes.try_recv() {
                Ok(outcome) => outcome.map(|()| awaited - 1),
                Err(mpsc::TryRecvError::Empty) => return false,
                Err(mpsc::TryRecvError::Disconnected) => Err(Error::Panicked),
            };
        }
        true
    }

    /// Waits for the peer's answer, for no longer than the [timeout](crate::Config::timeout).
    pub fn wait(self) -> Result<Sender> {
        for _ in 0..self.awaited? {
            self.outcomes.recv().map_err(|_| Error::Panicked)??;
        }
        Ok(Sender(self.end))
    }
}

/// A port that takes connections. Those that it has given out live on when it is dropped, and keep the port for
/// its transport.
pub struct Listener {
    handle: ListenHandle,
    engines: Arc<Engines>,
}

impl Listener {
    pub(crate) fn new(engines: Arc<Engines>, port: u16) -> Result<Self> {
        Ok(Self { handle: engines.listen(port)?, engines })
    }

    /// Its address, with the port that it got.
    pub fn address(&self) -> SocketAddr {
        self.handle.address
    }

    /// Waits for the next connection.
    pub fn accept(&self) -> Result<Receiver> {
        Ok(self.receiver(self.handle.arrivals.accept()?))
    }

    /// Waits for at most `timeout`, which may be zero.
    pub fn accept_within(&self, timeout: Duration) -> Result<Option<Receiver>> {
        Ok(self.handle.arrivals.accept_within(timeout)?.map(|connection| self.receiver(connection)))
    }

    fn receiver(&self, connection: Connection<OwnedSubflow>) -> Receiver {
        Receiver(End { connection, turn: 0, engines: self.engines.clone() })
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Listener").field(&self.handle.address).finish()
    }
}
