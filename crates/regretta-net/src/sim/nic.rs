//! The two ends of an unreliable connected queue pair.

use super::memory::Source;

/// One packet of an RDMA write.
#[derive(Clone, Copy, Debug)]
pub(super) struct Write {
    pub(super) path: u8,
    /// The queue pair that it is addressed to, and its place in that pair's sequence.
    pub(super) pair: u32,
    pub(super) psn: u32,
    pub(super) first: bool,
    pub(super) address: u64,
    pub(super) source: Source,
    /// In the last packet: the immediate and the length of the whole write.
    pub(super) completion: Option<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Requester {
    /// The responder's number, once it is connected.
    pub(super) remote: Option<u32>,
    pub(super) psn: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Responder {
    pub(super) number: u32,
    expected: u32,
    /// Whether the write under way has had all its packets so far.
    intact: bool,
}

impl Responder {
    pub(super) fn replace(&mut self) -> u32 {
        *self = Self { number: self.number + 1, ..Self::default() };
        self.number
    }

    /// Whether the packet lands. After a gap the rest of a write is discarded, though its start has landed. So is
    /// a packet that is behind the sequence, as one that the network duplicated or reordered is.
    pub(super) fn accepts(&mut self, write: &Write) -> bool {
        if write.pair != self.number || write.psn < self.expected {
            return false;
        }
        self.intact = write.first || self.intact && write.psn == self.expected;
        self.expected = write.psn + 1;
        self.intact
    }
}
