//! What NCCL holds as a request, and how a message gets into memory that a GPU is watching.
//!
//! In NCCL's protocols LL and LL128 a GPU does not wait for `test`. It watches the receive's memory for flags, and
//! takes the bytes before a flag as arrived. Sprayed packets land in any order, so such a message is gathered
//! elsewhere first.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Release};
use std::sync::{Arc, Mutex};

use regretta_net::{Buffer, Error, Request, Transport};

use crate::backlog::Backlog;
use crate::connection::Place;
use crate::failure::{Failure, Result};
use crate::lock;
use crate::registry::Key;

/// Room for one request. NCCL gets its address, so that polling takes no lock that other requests need.
#[derive(Default)]
pub(crate) struct Slot(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    flight: Option<Flight>,
    /// The buffer of the last watched receive, kept for the next. With RDMA a new one would have to be pinned.
    staging: Option<Buffer>,
}

pub(crate) struct Flight {
    pub(crate) request: Request,
    pub(crate) kind: Kind,
    pub(crate) peer: SocketAddr,
    /// `None` once NCCL may have freed it.
    pub(crate) place: Option<Place>,
}

pub(crate) enum Kind {
    Send { backlog: Arc<Mutex<Backlog>>, copied: bool },
    Receive,
    WatchedReceive,
}

// SAFETY: the place is registered memory, which any thread may write for the request.
unsafe impl Send for Flight {}

impl Slot {
    /// The bytes of the message, once NCCL may go on. The slot is then free.
    pub(crate) fn poll(&self) -> Result<Option<usize>> {
        let mut contents = lock(&self.0);
        let flight =
            contents.flight.as_ref().ok_or_else(|| Failure::argument("the request has ended already"))?;
        let way = if matches!(flight.kind, Kind::Send { .. }) { "sending to" } else { "receiving from" };
        let peer = flight.peer;
        contents.poll().map_err(|failure| failure.within(format!("{way} {peer}")))
    }

    pub(crate) fn is_free(&self) -> bool {
        lock(&self.0).flight.is_none()
    }

    pub(crate) fn occupy(&self, flight: Flight) {
        lock(&self.0).flight = Some(flight);
    }

    /// A buffer of at least `len` bytes.
    pub(crate) fn staging(&self, transport: &Transport, len: usize) -> Result<Buffer> {
        let kept = lock(&self.0).staging.take().filter(|buffer| buffer.capacity() >= len);
        Ok(kept.map_or_else(|| transport.allocate(len), Ok)?)
    }

    pub(crate) fn uses(&self, region: Key) -> bool {
        let contents = lock(&self.0);
        contents
            .flight
            .as_ref()
            .and_then(|flight| flight.place)
            .is_some_and(|place| place.region == Some(region))
    }

    pub(crate) fn forget_memory(&self) {
        if let Some(flight) = &mut lock(&self.0).flight {
            flight.place = None;
        }
    }
}

impl Contents {
    fn poll(&mut self) -> Result<Option<usize>> {
        let ended = match &self.flight {
            Some(Flight { request, kind: Kind::Send { backlog, copied }, .. }) => {
                lock(backlog).may_report(request, *copied)?
            }
            flight => flight.as_ref().is_some_and(|flight| flight.request.is_done()),
        };
        let Some(Flight { request, kind, place, .. }) = self.flight.take_if(|_| ended) else {
            return Ok(None);
        };
        let place = place.ok_or(Error::Closed)?;
        Ok(Some(match kind {
            Kind::Send { backlog, .. } => lock(&backlog).report(request).map(|()| place.len)?,
            Kind::Receive => request.wait()?.message_len(),
            Kind::WatchedReceive => {
                let message = self.staging.insert(request.wait()?);
                // A staging buffer that is used again may be longer than the receive.
                if message.len() > place.len {
                    return Err(Failure::too_long(message.len() as u64, place.len as u64));
                }
                // SAFETY: the place was within a region when it was posted, which is still registered, and nothing
                // else writes it.
                unsafe { copy_in_order(message, place.start) };
                message.len()
            }
        }))
    }
}

/// Unlike `memcpy`, it writes no byte before those in front of it, and aligned words whole.
///
/// # Safety
///
/// As many bytes at `target` must be writable, and others may reach them only by atomic reads.
unsafe fn copy_in_order(bytes: &[u8], target: *mut u8) {
    let head = (target.addr().wrapping_neg() % 8).min(bytes.len());
    let (words, tail) = bytes[head..].as_chunks::<8>();
    // SAFETY: each index is within the bytes.
    let copy_byte = |index| unsafe { AtomicU8::from_ptr(target.add(index)) }.store(bytes[index], Release);
    (0..head).for_each(copy_byte);
    for (index, &word) in words.iter().enumerate() {
        // SAFETY: the word is within the bytes, and `head` has aligned it.
        let place = unsafe { AtomicU64::from_ptr(target.add(head + 8 * index).cast()) };
        place.store(u64::from_ne_bytes(word), Release);
    }
    (bytes.len() - tail.len()..bytes.len()).for_each(copy_byte);
}
