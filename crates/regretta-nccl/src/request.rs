//! What NCCL holds as a request, and how a message gets into memory that a GPU is watching.
//!
//! In NCCL's protocols LL and LL128 a GPU does not wait for `test`. It watches the receive's memory for flags, and
//! takes the bytes before a flag as arrived. Sprayed packets land in any order, so such a message is gathered
//! elsewhere first.

use std::net::SocketAddr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Release};

use regretta_net::{Buffer, Error, Request, Transport};

use crate::connection::{Operation, Place};
use crate::failure::{Failure, Result};
use crate::lock;
use crate::registry::Key;

/// Room for one request. NCCL gets its address, so that polling takes no lock that other requests need.
#[derive(Default)]
pub(crate) struct Slot(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    flight: Option<Flight>,
    /// From the last watched receive. With RDMA a new one would have to be pinned.
    staging: Option<Buffer>,
}

pub(crate) struct Flight {
    pub(crate) request: Request,
    pub(crate) operation: Operation,
    pub(crate) peer: SocketAddr,
    /// `None` once NCCL may have freed it.
    pub(crate) place: Option<Place>,
}

// SAFETY: the place is registered memory, which any thread may write for the request.
unsafe impl Send for Flight {}

impl Slot {
    /// The bytes of the message, once it has arrived. After that, or after an error, the slot is free.
    pub(crate) fn poll(&self) -> Result<Option<usize>> {
        let mut contents = lock(&self.0);
        if contents.flight.is_none() {
            return Err(Failure::argument("the request has ended already"));
        }
        let Some(flight) = contents.flight.take_if(|flight| flight.request.is_done()) else {
            return Ok(None);
        };
        let Flight { request, operation, peer, place } = flight;
        let way = if operation == Operation::Send { "sending to" } else { "receiving from" };
        let failed = |error| Failure::from(error).within(format!("{way} {peer}"));
        let (buffer, place) = (request.wait().map_err(failed)?, place.ok_or_else(|| failed(Error::Closed))?);
        let len = buffer.len();
        if operation == Operation::WatchedReceive {
            // A staging buffer that is used again may be longer than the receive.
            if len > place.len {
                return Err(Failure::too_long(len as u64, place.len as u64).within(format!("{way} {peer}")));
            }
            // SAFETY: the place was within a region when it was posted, which is still registered, and nothing else
            // writes it.
            unsafe { copy_in_order(&buffer, place.start) };
            contents.staging = Some(buffer);
        }
        Ok(Some(len))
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
