//! One end of a connection, with the memory that is registered on it and its requests.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use regretta_net::{Buffer, MemoryKind, Receiver, Region, Sender, Transport};

use crate::abi::MAX_REQUESTS;
use crate::backlog::{Backlog, LONGEST_COPY};
use crate::failure::{Failure, Result};
use crate::registry::Key;
use crate::request::{Flight, Kind, Slot};
use crate::{lock, log};

pub(crate) struct Connection {
    state: Mutex<State>,
    slots: [Slot; MAX_REQUESTS],
    transport: Arc<Transport>,
}

struct State {
    /// `None` once it is closed.
    end: Option<End>,
    /// The registered regions, each with its range of addresses.
    regions: BTreeMap<Key, (Region, Range<usize>)>,
}

/// Dropping it logs what it has carried.
pub(crate) enum End {
    Sending {
        sender: Sender,
        backlog: Arc<Mutex<Backlog>>,
        /// Whether short messages leave from copies. With RDMA each copy would have to be pinned.
        copies: bool,
    },
    Receiving(Receiver),
}

/// Bytes in NCCL's memory.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) start: *mut u8,
    pub(crate) len: usize,
    pub(crate) region: Option<Key>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operation {
    Send,
    Receive,
    /// A receive whose memory a GPU may be watching. In host memory it lands elsewhere, and is then copied in order.
    WatchedReceive,
}

impl Connection {
    pub(crate) fn new(end: End, transport: Arc<Transport>) -> Self {
        let state = Mutex::new(State { end: Some(end), regions: BTreeMap::new() });
        Self { state, slots: Default::default(), transport }
    }

    /// # Safety
    ///
    /// The bytes must stay allocated and writable until they are deregistered or the connection is dropped.
    pub(crate) unsafe fn register(&self, start: *mut u8, len: usize, kind: MemoryKind) -> Result<Key> {
        // SAFETY: both of those end the requests that hold a part of the region.
        let region = unsafe { self.transport.register(start, len, kind) }?;
        let key = Key::new();
        lock(&self.state).regions.insert(key, (region, start.addr()..start.addr().saturating_add(len)));
        Ok(key)
    }

    /// After an abort NCCL frees memory that has requests under way, before it closes their connection. The only way
    /// to take such a request back is to close the connection now.
    pub(crate) fn deregister(&self, region: Key) -> Result {
        let mut state = lock(&self.state);
        if self.slots.iter().any(|slot| slot.uses(region)) {
            state.end = None;
            self.slots.iter().for_each(Slot::forget_memory);
        }
        state.regions.remove(&region).map(drop).ok_or_else(unregistered)
    }

    /// Makes what has been received at `place` visible to its GPU.
    pub(crate) fn flush(&self, place: Place) -> Result {
        if place.len == 0 {
            return Ok(());
        }
        // The lock keeps the memory from being deregistered meanwhile.
        Ok(lock(&self.state).region(place)?.0.flush()?)
    }

    /// Gives the request, or `None` if too many are under way.
    ///
    /// # Safety
    ///
    /// Until the request is done nothing else may write the place, nor read it during a plain receive.
    pub(crate) unsafe fn post(&self, operation: Operation, place: Place) -> Result<Option<&Slot>> {
        if c_int::try_from(place.len).is_err() {
            return Err(Failure::argument(format!("{} bytes are more than `test` can report", place.len)));
        }
        let mut state = lock(&self.state);
        let Some(slot) = self.slots.iter().find(|slot| slot.is_free()) else { return Ok(None) };
        // SAFETY: the caller's promise is the same. A watched receive only checks the place by it.
        let buffer = unsafe { self.buffer(&state, place) }?;
        // The CPU cannot copy to a GPU. Nor need it: a flag stands only for its own line of at most 128 bytes, which
        // a write brings whole.
        let on_gpu = state.region(place).is_ok_and(|(region, _)| region.kind() != MemoryKind::Host);
        let operation =
            if on_gpu && operation == Operation::WatchedReceive { Operation::Receive } else { operation };
        let (request, kind, peer) = match (&mut state.end, operation) {
            (Some(End::Sending { sender, backlog, copies }), Operation::Send) => {
                let copied = *copies && place.len <= LONGEST_COPY;
                let request = sender.send(if copied { self.copy(&buffer)? } else { buffer });
                lock(backlog).note_posted();
                (request, Kind::Send { backlog: backlog.clone(), copied }, sender.peer())
            }
            (Some(End::Receiving(receiver)), Operation::Receive) => {
                (receiver.receive(buffer), Kind::Receive, receiver.peer())
            }
            (Some(End::Receiving(receiver)), Operation::WatchedReceive) => {
                let staging = slot.staging(&self.transport, place.len)?;
                (receiver.receive(staging), Kind::WatchedReceive, receiver.peer())
            }
            (Some(_), _) => return Err(Failure::argument("the connection runs the other way")),
            (None, _) => {
                return Err(Failure::usage("the connection ended when memory in use was deregistered"));
            }
        };
        slot.occupy(Flight { request, kind, peer, place: Some(place) });
        Ok(Some(slot))
    }

    fn copy(&self, message: &[u8]) -> Result<Buffer> {
        let mut copy = self.transport.allocate(message.len())?;
        copy.copy_from_slice(message);
        Ok(copy)
    }

    /// # Safety
    ///
    /// As for [`Region::buffer`].
    unsafe fn buffer(&self, state: &State, place: Place) -> Result<Buffer> {
        if place.len == 0 {
            return Ok(self.transport.allocate(0)?);
        }
        let (region, addresses) = state.region(place)?;
        if !addresses.contains(&place.start.addr()) {
            return Err(unregistered());
        }
        let offset = place.start.addr() - addresses.start;
        // SAFETY: the caller's promise is the same.
        Ok(unsafe { region.buffer(offset..offset + place.len) }?)
    }
}

impl State {
    fn region(&self, place: Place) -> Result<&(Region, Range<usize>)> {
        place.region.and_then(|key| self.regions.get(&key)).ok_or_else(unregistered)
    }
}

fn unregistered() -> Failure {
    Failure::argument("the memory is not registered on this connection")
}

impl Drop for End {
    fn drop(&mut self) {
        log::info(&match self {
            Self::Sending { sender, .. } => {
                let peer = sender.peer();
                let stats = sender.stats();
                let used = stats.paths.iter().filter(|path| path.chunks > 0).count();
                format!(
                    "sent {} bytes in {} messages to {peer} over {used} of {} paths, and {} bytes again",
                    stats.bytes,
                    stats.messages,
                    stats.paths.len(),
                    stats.retransmitted_bytes,
                )
            }
            Self::Receiving(receiver) => {
                let peer = receiver.peer();
                let stats = receiver.stats();
                format!("received {} bytes in {} messages from {peer}", stats.bytes, stats.messages)
            }
        });
    }
}
