//! Reads the completion queue that all of an engine's queue pairs share.

use std::collections::VecDeque;
use std::ffi::c_int;
use std::sync::Arc;
use std::{io, ptr};

use rdma_mummy_sys::*;

use super::faults::Status;
use super::objects::{CompletionQueue, Context, Zeroed, cannot, check};
use crate::{Error, Result};

/// The most completions that one poll hands over.
pub(super) const BATCH: usize = 64;

/// What a request was for. It travels in the request's id, since a failed completion has no opcode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Work {
    Receive { slot: u16 },
    Send { path: u32, slot: u16 },
    SharedReceive,
    Write,
}

impl Work {
    pub(super) fn id(self) -> u64 {
        match self {
            Self::Receive { slot } => u64::from(slot),
            Self::Send { path, slot } => 1 << 48 | u64::from(path) << 16 | u64::from(slot),
            Self::SharedReceive => 2 << 48,
            Self::Write => 3 << 48,
        }
    }

    fn from_id(id: u64) -> Self {
        match id >> 48 {
            0 => Self::Receive { slot: id as u16 },
            1 => Self::Send { path: (id >> 16) as u32, slot: id as u16 },
            2 => Self::SharedReceive,
            _ => Self::Write,
        }
    }
}

/// A finished request.
pub(super) struct WorkCompletion {
    pub(super) work: Work,
    /// The number of its queue pair.
    pub(super) number: u32,
    pub(super) failure: Option<Status>,
    pub(super) len: u32,
    /// The immediate data, if a write landed.
    pub(super) immediate: Option<u32>,
}

impl From<&ibv_wc> for WorkCompletion {
    fn from(entry: &ibv_wc) -> Self {
        let failed = entry.status != ibv_wc_status::IBV_WC_SUCCESS;
        let written = !failed && entry.opcode == ibv_wc_opcode::IBV_WC_RECV_RDMA_WITH_IMM;
        // SAFETY: both members of the union are a `u32`.
        let immediate = u32::from_be(unsafe { entry.imm_data_invalidated_rkey_union.imm_data });
        Self {
            work: Work::from_id(entry.wr_id),
            number: entry.qp_num,
            failure: failed.then_some(Status { code: entry.status, vendor_error: entry.vendor_err }),
            len: entry.byte_len,
            immediate: written.then_some(immediate),
        }
    }
}

pub(super) struct Completions {
    pub(super) queue: Arc<CompletionQueue>,
    /// Taken from the device and not yet handled.
    pub(super) fetched: VecDeque<WorkCompletion>,
    entries: Vec<ibv_wc>,
}

impl Completions {
    pub(super) fn new(context: &Arc<Context>, capacity: usize) -> Result<Self> {
        let queue = Arc::new(CompletionQueue::new(context, capacity)?);
        Ok(Self { queue, fetched: VecDeque::new(), entries: vec![ibv_wc::zeroed(); BATCH] })
    }

    /// Takes a batch from the device, and says whether there may be more.
    pub(super) fn fetch(&mut self) -> Result<bool> {
        // SAFETY: the queue is live, and `entries` has room for a batch.
        let count = unsafe { ibv_poll_cq(self.queue.raw(), BATCH as c_int, self.entries.as_mut_ptr()) };
        let count = usize::try_from(count).map_err(|_| {
            Error::system("poll a completion queue", &io::Error::other("the device reports a failure"))
        })?;
        self.fetched.extend(self.entries[..count].iter().map(WorkCompletion::from));
        Ok(count == BATCH)
    }

    /// Discards what a stopped pair left behind. Some providers do so themselves and others do not.
    ///
    /// This empties the device's queue, so the pair's share of it can be used again at once.
    pub(super) fn forget(&mut self, number: u32) {
        // Nothing is posted meanwhile, so this ends. The next poll reports a failure.
        while self.fetch().unwrap_or(false) {}
        self.fetched.retain(|done| done.number != number);
    }

    pub(super) fn arm(&self) -> Result<()> {
        let Some(channel) = self.queue.channel() else { return Ok(()) };
        let mut queue = ptr::null_mut();
        let mut context = ptr::null_mut();
        // SAFETY: the channel is live and does not block, and both pointers are writable.
        while unsafe { ibv_get_cq_event(channel, &mut queue, &mut context) } == 0 {
            // SAFETY: the event names the channel's only queue. Destroying that would wait for this call.
            unsafe { ibv_ack_cq_events(queue, 1) };
        }
        let cause = io::Error::last_os_error();
        if cause.kind() != io::ErrorKind::WouldBlock {
            return Err(Error::system("read a completion channel", &cause));
        }
        // SAFETY: the queue is live.
        check(unsafe { ibv_req_notify_cq(self.queue.raw(), 0) }).map_err(cannot("arm a completion queue"))
    }
}
