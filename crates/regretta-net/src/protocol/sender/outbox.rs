//! A sender's messages, the buffers that await them, and the chunks that have been cut from them.

use std::collections::VecDeque;

use crate::protocol::window::ChunkSet;
use crate::protocol::{Advert, End, MAX_ADVERTISED};
use crate::rdma::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Flying,
    /// Overtaken on a path that has been seen to reorder.
    SuspectedLost,
    Lost,
    Arrived,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) message: u64,
    pub(super) offset: u64,
    /// The datagrams that the receiver has.
    pub(super) arrived: u64,
    /// The serial number of its latest flight.
    pub(super) serial: u64,
    pub(super) len: u32,
    pub(super) last: bool,
    pub(super) state: State,
}

#[derive(Debug)]
pub(super) struct Outbox {
    /// The oldest message that the driver has not collected, and the lengths and adverts from there on.
    oldest: u64,
    lens: VecDeque<u64>,
    adverts: VecDeque<Option<Advert>>,
    /// Messages before it have arrived.
    arrived: u64,
    /// The message that is being cut, and how far.
    cutting: u64,
    offset: u64,

    /// The oldest chunk that has not arrived, the next to be cut, and those between.
    pub(super) base: u64,
    pub(super) next: u64,
    slots: VecDeque<Slot>,
    pub(super) missing: ChunkSet,
}

impl Outbox {
    pub(super) fn new(first: u64) -> Self {
        Self {
            oldest: first,
            lens: VecDeque::new(),
            adverts: VecDeque::new(),
            arrived: first,
            cutting: first,
            offset: 0,
            base: first,
            next: first,
            slots: VecDeque::new(),
            missing: ChunkSet::default(),
        }
    }

    pub(super) fn push(&mut self, len: u64) {
        self.lens.push_back(len);
    }

    pub(super) fn cutting(&self) -> u64 {
        self.cutting
    }

    /// Whether the advert is new.
    pub(super) fn add_advert(&mut self, message: u64, advert: Advert) -> bool {
        if message.wrapping_sub(self.cutting) >= MAX_ADVERTISED {
            return false;
        }
        let index = self.index(message);
        if index >= self.adverts.len() {
            self.adverts.resize(index + 1, None);
        }
        let new = self.adverts[index].is_none();
        self.adverts[index].get_or_insert(advert);
        new
    }

    pub(super) fn has_uncut(&self) -> bool {
        self.index(self.cutting) < self.lens.len()
    }

    pub(super) fn can_cut(&self) -> bool {
        self.ready(self.cutting).is_some()
    }

    pub(super) fn has_chunks_out(&self) -> bool {
        !self.slots.is_empty()
    }

    /// Cuts a chunk, which [`can_cut`](Self::can_cut) has allowed, and gives its number.
    pub(super) fn cut(&mut self, chunk: u32) -> Result<u64, End> {
        let (length, Advert { capacity, .. }) = self.ready(self.cutting).ok_or(End::Failed)?;
        if length > capacity {
            return Err(End::TooLong { length, capacity });
        }
        let message = self.cutting;
        let offset = self.offset;
        let len = (length - offset).min(chunk.into());
        let last = offset + len == length;
        let slot =
            Slot { message, offset, arrived: 0, serial: 0, len: len as u32, last, state: State::Flying };
        self.slots.push_back(slot);
        (self.cutting, self.offset) = if last { (message + 1, 0) } else { (message, offset + len) };
        self.missing.insert(self.next);
        self.next += 1;
        Ok(self.next - 1)
    }

    /// How many more chunks could be cut now, up to what a byte holds.
    pub(super) fn backlog(&self, chunk: u32) -> u8 {
        let mut chunks = 0;
        let mut message = self.cutting;
        let mut offset = self.offset;
        while let Some((len, _)) = self.ready(message)
            && chunks < u8::MAX.into()
        {
            chunks += (len - offset).div_ceil(chunk.into()).max(1);
            message += 1;
            offset = 0;
        }
        chunks.try_into().unwrap_or(u8::MAX)
    }

    pub(super) fn slot(&mut self, seq: u64) -> Option<&mut Slot> {
        self.slots.get_mut(usize::try_from(seq.checked_sub(self.base)?).ok()?)
    }

    pub(super) fn is_in(&self, seq: u64, state: State) -> bool {
        seq >= self.base && self.slots[(seq - self.base) as usize].state == state
    }

    /// A chunk that has not arrived, its message's place in the driver's queue, and where that message goes.
    pub(super) fn locate(&mut self, seq: u64) -> (&mut Slot, usize, Target) {
        let slot = &mut self.slots[(seq - self.base) as usize];
        let index = (slot.message - self.oldest) as usize;
        (slot, index, self.adverts[index].unwrap_or_default().target)
    }

    /// Notes that a chunk is whole, and gives its latest flight if that is news.
    pub(super) fn arrive(&mut self, seq: u64) -> Option<u64> {
        let slot = self.slot(seq).filter(|slot| slot.state != State::Arrived)?;
        slot.state = State::Arrived;
        let serial = slot.serial;
        self.missing.remove(seq);
        Some(serial)
    }

    pub(super) fn advance(&mut self) {
        while let Some(slot) = self.slots.pop_front_if(|slot| slot.state == State::Arrived) {
            self.base += 1;
            self.arrived += u64::from(slot.last);
        }
    }

    /// The length of the oldest message, if it has arrived.
    pub(super) fn pop_completed(&mut self) -> Option<u64> {
        if self.oldest == self.arrived {
            return None;
        }
        self.oldest += 1;
        self.adverts.pop_front();
        self.lens.pop_front()
    }

    fn index(&self, message: u64) -> usize {
        (message - self.oldest) as usize
    }

    fn ready(&self, message: u64) -> Option<(u64, Advert)> {
        let index = self.index(message);
        Some((*self.lens.get(index)?, (*self.adverts.get(index)?)?))
    }
}
