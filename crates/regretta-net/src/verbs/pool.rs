//! Registered buffers of one size.

use std::sync::Arc;

use rdma_mummy_sys::{ibv_access_flags, ibv_sge};

use super::host::page_size;
use super::objects::{Domain, Region};
use crate::rdma::Registration;
use crate::{MemoryKind, Result};

/// The device may be at work on some slots, so no reference ever covers more than one.
pub(super) struct Pool {
    // Dropped before the bytes.
    region: Region,
    bytes: Vec<u8>,
    /// Where the first slot starts in `bytes`. The slots' pages hold nothing else, as a forked child may lose them.
    start: usize,
    slots: usize,
    slot_len: usize,
}

impl Pool {
    pub(super) fn new(domain: &Arc<Domain>, slots: usize, slot_len: usize) -> Result<Self> {
        let page = page_size();
        let len = (slots * slot_len).next_multiple_of(page);
        let mut bytes = vec![0_u8; len + page];
        let start = bytes.as_ptr().addr().wrapping_neg() % page;
        let access = ibv_access_flags::IBV_ACCESS_LOCAL_WRITE;
        // SAFETY: the vector never grows, and outlives the region.
        let region =
            unsafe { Region::new(domain, bytes.as_mut_ptr().add(start), len, MemoryKind::Host, access) }?;
        Ok(Self { region, bytes, start, slots, slot_len })
    }

    pub(super) fn slots(&self) -> usize {
        self.slots
    }

    /// The piece of a request that covers all of `slot`.
    pub(super) fn piece(&self, slot: usize) -> ibv_sge {
        let addr = (self.bytes.as_ptr().addr() + self.start + slot * self.slot_len) as u64;
        ibv_sge { addr, length: self.slot_len as u32, lkey: self.region.local_key() }
    }

    /// # Safety
    ///
    /// No request that is still posted may name `slot`.
    pub(super) unsafe fn slot(&mut self, slot: usize) -> &mut [u8] {
        assert!(slot < self.slots());
        // SAFETY: the slot lies within the vector, and the device has no claim on it.
        unsafe {
            std::slice::from_raw_parts_mut(
                self.bytes.as_mut_ptr().add(self.start + slot * self.slot_len),
                self.slot_len,
            )
        }
    }
}
