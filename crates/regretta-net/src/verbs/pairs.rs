//! The UC or RC pairs, and the receive queue that they share.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, ptr};

use rdma_mummy_sys::*;
use rustc_hash::FxHashMap;

use super::completions::{BATCH, Completions, Work, WorkCompletion};
use super::device::OpenPort;
use super::faults::Cause;
use super::objects::{SharedQueue, Zeroed, cannot, check};
use super::queue_pair::{QueuePair, Traffic, chain, gather};
use crate::rdma::{Completion, NicAddress, Pair, Span, Target};
use crate::{Error, Result};

/// Providers round a queue up to a power of two, and keep one entry spare.
pub(super) const RECEIVES: usize = 4095;
/// The most unfinished writes of one pair.
const DEPTH: usize = 255;
/// The most unfinished writes of all pairs together.
pub(super) const WRITES: usize = 4096;
/// Chunks are welcome while fewer writes than this are unfinished. UC finishes one as it leaves.
const UNRELIABLE_ROOM: usize = 128;
/// RC finishes one when it is acknowledged, so this covers the network too, and paths that are dying.
const RELIABLE_ROOM: usize = 1024;

/// How long a destroyed pair keeps its number. UC takes a write from any sender with any sequence number, so a
/// late packet would land through a new pair that had the same one.
const QUARANTINE: Duration = Duration::from_secs(2);
const MOST_QUARANTINED: usize = 1024;

pub(super) struct Pairs {
    live: FxHashMap<Pair, Connected>,
    quarantined: VecDeque<(Instant, QueuePair)>,
    /// Pairs that refused a write, and so will have no completion to say that they broke.
    refused: Vec<Pair>,
    unfinished: usize,
    receives: Arc<SharedQueue>,
    /// Receives to post again. Negative if some were posted before their completions were handled.
    receives_due: isize,
    reliable: bool,
    device: OpenPort,
}

struct Connected {
    // Dropped before the payloads.
    pair: QueuePair,
    /// It is known once the pair is connected.
    peer: NicAddress,
    writable: bool,
    posted: VecDeque<Option<Span>>,
}

impl Pairs {
    pub(super) fn new(
        device: &OpenPort,
        completions: &Completions,
        receives: SharedQueue,
        reliable: bool,
    ) -> Result<Self> {
        let pairs = Self {
            live: FxHashMap::default(),
            quarantined: VecDeque::new(),
            refused: Vec::new(),
            unfinished: 0,
            receives: Arc::new(receives),
            receives_due: 0,
            reliable,
            device: device.clone(),
        };
        // A device has no flag for the kinds that it supports, so try one.
        pairs.queue_pair(completions).map_err(|cause| match cause.raw_os_error() {
            Some(libc::EOPNOTSUPP | libc::EINVAL | libc::ENOSYS) => {
                let (kind, others) = if reliable { ("RC", "UD") } else { ("UC", "UD or RC") };
                let name = &device.port.adapter;
                Error::Unsupported {
                    problem: format!("{name} refuses {kind} queue pairs: {cause}; use {others}"),
                }
            }
            _ => Error::system("create a connected queue pair", &cause),
        })?;
        pairs.post_receives(pairs.receives.capacity)?;
        Ok(pairs)
    }

    pub(super) fn has_room(&self) -> bool {
        self.unfinished < if self.reliable { RELIABLE_ROOM } else { UNRELIABLE_ROOM }
    }

    pub(super) fn create(&mut self, completions: &Completions) -> Result<Pair> {
        self.release_numbers();
        let pair = self.queue_pair(completions).map_err(cannot("create a connected queue pair"))?;
        let number = Pair(pair.number());
        let peer = NicAddress::default();
        self.live.insert(number, Connected { pair, peer, writable: false, posted: VecDeque::new() });
        Ok(number)
    }

    pub(super) fn connect(&mut self, pair: Pair, peer: &NicAddress, remote: Pair) -> Result<()> {
        let Some(connected) = self.live.get_mut(&pair) else {
            return Err(Error::invalid(format!("there is no queue pair {} to connect", pair.0)));
        };
        if remote.0 >> 24 != 0 {
            return Err(Error::invalid(format!("the peer's queue pair {} exceeds 24 bits", remote.0)));
        }
        let route = self.device.route(peer);
        let traffic = if self.reliable { Traffic::ReliableWrites } else { Traffic::UnreliableWrites };
        connected
            .pair
            .connect(self.device.attachment(), route, peer.mtu, remote.0, traffic)
            .map_err(|cause| Error::system(format!("connect a queue pair to {peer}"), &cause))?;
        connected.peer = *peer;
        connected.writable = true;
        Ok(())
    }

    pub(super) fn destroy(&mut self, number: Pair, completions: &mut Completions) {
        let Some(Connected { pair, posted, .. }) = self.live.remove(&number) else { return };
        match pair.reset() {
            Ok(()) => self.quarantined.push_back((Instant::now(), pair)),
            Err(_) => drop(pair),
        }
        self.release_numbers();
        self.unfinished -= posted.len();
        self.refused.retain(|&refused| refused != number);
        completions.forget(number.0);

        // The provider does not say how many receives went with the pair, so fill the queue to the brim.
        let unhandled = completions.fetched.iter().filter(|done| done.work == Work::SharedReceive).count();
        let capacity = self.receives.capacity;
        // After a failure, the next poll tries again and reports it.
        self.receives_due =
            if self.post_receives(capacity).is_ok() { -(unhandled as isize) } else { capacity as isize };
    }

    pub(super) fn write(&mut self, pair: Pair, payload: Option<Span>, target: Target, immediate: u32) {
        let Some(connected) = self.live.get_mut(&pair) else { return };
        if !connected.writable || connected.posted.len() == DEPTH || self.unfinished == WRITES {
            return;
        }
        let mut piece = gather(payload.as_ref());
        let request = ibv_send_wr {
            wr_id: Work::Write.id(),
            num_sge: piece.is_some().into(),
            sg_list: piece.as_mut().map_or(ptr::null_mut(), ptr::from_mut),
            opcode: ibv_wr_opcode::IBV_WR_RDMA_WRITE_WITH_IMM,
            send_flags: ibv_send_flags::IBV_SEND_SIGNALED.0,
            imm_data_invalidated_rkey_union: imm_data_invalidated_rkey_union_t {
                imm_data: immediate.to_be(),
            },
            wr: wr_t { rdma: rdma_t { remote_addr: target.address, rkey: target.key } },
            ..Zeroed::zeroed()
        };
        // SAFETY: `piece` outlives the call, and `posted` keeps the payload.
        if let Err(cause) = unsafe { connected.pair.post_sends(&mut [request]) } {
            self.device
                .faults
                .report(Cause::Post, &format!("a write to {} was refused: {cause}", connected.peer));
            connected.writable = false;
            self.refused.push(pair);
        }
        // A refused write is kept too, as the provider may have queued it before the doorbell failed.
        connected.posted.push_back(payload);
        self.unfinished += 1;
    }

    /// Accounts for a write or a shared receive, and gives what the engine should hear of it.
    pub(super) fn finish(&mut self, done: &WorkCompletion) -> Option<Completion<'static>> {
        let received = done.work == Work::SharedReceive;
        self.receives_due += isize::from(received);
        let pair = Pair(done.number);
        let connected = self.live.get_mut(&pair)?;
        if !received && connected.posted.pop_front().is_some() {
            self.unfinished -= 1;
        }
        if let Some(status) = done.failure {
            let way = if received { "from" } else { "to" };
            self.device.faults.report_completion(format_args!("a write {way} {}", connected.peer), status);
        }
        // UC can fail a receive, after a lost packet or a bad key, and carry on.
        if done.failure.is_some() && (self.reliable || !received || !connected.pair.is_ready()) {
            connected.writable = false;
            return Some(Completion::Broken(pair));
        }
        done.immediate.map(|immediate| Completion::Write { pair, immediate, len: done.len })
    }

    pub(super) fn next_refused(&mut self) -> Option<Pair> {
        self.refused.pop()
    }

    /// Posts used receives again, once they make a chain.
    pub(super) fn refill(&mut self) -> Result<()> {
        if self.receives_due >= BATCH as isize {
            self.post_receives(self.receives_due as usize)?;
            self.receives_due = 0;
        }
        Ok(())
    }

    /// Posts `count` receives, or as many as fit. They have no buffers: a write brings its own address.
    fn post_receives(&self, count: usize) -> Result<()> {
        let mut requests = [ibv_recv_wr { wr_id: Work::SharedReceive.id(), ..Zeroed::zeroed() }; BATCH];
        for posted in (0..count).step_by(BATCH) {
            let requests = &mut requests[..BATCH.min(count - posted)];
            let first = chain(requests, |request| &mut request.next);
            // SAFETY: the queue is live, and the chain lies in `requests` and names no memory.
            match check(unsafe { ibv_post_srq_recv(self.receives.raw(), first, &mut ptr::null_mut()) }) {
                Err(cause) if cause.kind() == io::ErrorKind::OutOfMemory => break,
                result => result.map_err(cannot("post to a shared receive queue"))?,
            }
        }
        Ok(())
    }

    fn queue_pair(&self, completions: &Completions) -> io::Result<QueuePair> {
        let kind = if self.reliable { ibv_qp_type::IBV_QPT_RC } else { ibv_qp_type::IBV_QPT_UC };
        let cap = ibv_qp_cap {
            max_send_wr: DEPTH as u32,
            max_recv_wr: 0,
            max_send_sge: 1,
            max_recv_sge: 0,
            max_inline_data: 0,
        };
        QueuePair::new(&self.device.domain, &completions.queue, Some(&self.receives), kind, cap)
    }

    fn release_numbers(&mut self) {
        let expired = self.quarantined.partition_point(|(since, _)| since.elapsed() >= QUARANTINE);
        self.quarantined.drain(..expired.max(self.quarantined.len().saturating_sub(MOST_QUARANTINED)));
    }
}
