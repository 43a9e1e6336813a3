//! Memory that the solves of a series share.

use std::sync::{Condvar, Mutex, PoisonError};

pub(super) struct Room {
    bytes: u64,
    free: Mutex<u64>,
    freed: Condvar,
    /// Held by the one who is next, so that small claims do not keep a large one waiting.
    queue: Mutex<()>,
}

/// A part of a room, until it is dropped.
pub(super) struct Claim<'a> {
    room: &'a Room,
    bytes: u64,
}

impl Room {
    pub(super) fn new(bytes: u64) -> Self {
        let bytes = bytes.max(1);
        Self { bytes, free: bytes.into(), freed: Condvar::new(), queue: Mutex::default() }
    }

    /// Waits for `bytes`, or for enough that at most `most` such claims fit. One that is too large gets it all.
    pub(super) fn claim(&self, bytes: u64, most: usize) -> Claim<'_> {
        let bytes = bytes.max(self.bytes / most as u64).clamp(1, self.bytes);
        let _next = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        let free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        *self.freed.wait_while(free, |free| *free < bytes).unwrap_or_else(PoisonError::into_inner) -= bytes;
        Claim { room: self, bytes }
    }
}

impl Claim<'_> {
    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    /// How many like it fit in the room.
    pub(super) fn at_once(&self) -> usize {
        (self.room.bytes / self.bytes) as usize
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        *self.room.free.lock().unwrap_or_else(PoisonError::into_inner) += self.bytes;
        self.room.freed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_claim_waits_until_it_fits_and_one_that_never_would_gets_the_whole_room() {
        let (room, (sender, admitted)) = (Room::new(100), mpsc::channel());
        let (first, second) = (room.claim(40, 8), room.claim(1, 4));
        assert_eq!([first.at_once(), second.at_once()], [2, 4]);
        std::thread::scope(|scope| {
            scope.spawn(|| sender.send(room.claim(500, 8).at_once()));
            drop(first);
            assert!(admitted.recv_timeout(Duration::from_millis(50)).is_err());
            drop(second);
            assert_eq!(admitted.recv(), Ok(1));
        });
    }
}
