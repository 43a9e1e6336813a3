//! A queue pair: creates it, moves it between its states, and posts work to it.

use std::ffi::c_int;
use std::sync::Arc;
use std::{io, ptr};

use rdma_mummy_sys::{ibv_qp_attr_mask as Mask, ibv_qp_state::*, *};

use super::objects::{CompletionQueue, Domain, Handle, SharedQueue, Zeroed, check};
use crate::rdma::Span;

/// Datagrams with another key are dropped. The top bit is clear, as keys that have it are privileged.
pub(super) const QUEUE_KEY: u32 = 0x5247_5441;

/// RC waits 4.096 µs × 2¹⁶ = 0.27 s for an acknowledgement, so a dead path breaks in about a second.
const ACK_TIMEOUT: u8 = 16;
const RETRIES: u8 = 3;
/// The code for 10 ms: how long RC waits when the peer has no receive posted.
const NOT_READY_TIMER: u8 = 20;
/// Seven would mean for ever.
const NOT_READY_RETRIES: u8 = 6;

/// The port and the partition that a pair belongs to.
#[derive(Clone, Copy)]
pub(super) struct Attachment {
    pub(super) port: u8,
    pub(super) pkey_index: u16,
}

/// What a connected pair carries, and so what its peer may do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Traffic {
    UnreliableWrites,
    ReliableWrites,
    /// One read at a time, which only RC has.
    Reads,
}

/// A queue pair. It holds what it was made from, so that those outlive it.
pub(super) struct QueuePair {
    handle: Handle<ibv_qp>,
    _parents: (Arc<Domain>, Arc<CompletionQueue>, Option<Arc<SharedQueue>>),
}

impl QueuePair {
    pub(super) fn new(
        domain: &Arc<Domain>,
        completions: &Arc<CompletionQueue>,
        shared: Option<&Arc<SharedQueue>>,
        kind: ibv_qp_type::Type,
        cap: ibv_qp_cap,
    ) -> io::Result<Self> {
        let mut init = ibv_qp_init_attr {
            send_cq: completions.raw(),
            recv_cq: completions.raw(),
            srq: shared.map_or(ptr::null_mut(), |shared| shared.raw()),
            cap,
            qp_type: kind,
            ..Zeroed::zeroed()
        };
        // SAFETY: all that `init` points to is kept.
        let handle = unsafe { Handle::new(ibv_create_qp(domain.raw(), &mut init), ibv_destroy_qp) }?;
        Ok(Self { handle, _parents: (domain.clone(), completions.clone(), shared.cloned()) })
    }

    fn raw(&self) -> *mut ibv_qp {
        self.handle.get()
    }

    pub(super) fn number(&self) -> u32 {
        // SAFETY: the pair is live, and its number never changes.
        unsafe { (*self.raw()).qp_num }
    }

    /// Takes a UD pair from reset to ready.
    pub(super) fn start_datagrams(&self, attachment: Attachment) -> io::Result<()> {
        let Attachment { port, pkey_index } = attachment;
        let attr = ibv_qp_attr { port_num: port, pkey_index, qkey: QUEUE_KEY, ..Zeroed::zeroed() };
        self.enter(IBV_QPS_INIT, attr, Mask::IBV_QP_PKEY_INDEX | Mask::IBV_QP_PORT | Mask::IBV_QP_QKEY)?;
        self.enter(IBV_QPS_RTR, Zeroed::zeroed(), Mask(0))?;
        self.enter(IBV_QPS_RTS, Zeroed::zeroed(), Mask::IBV_QP_SQ_PSN)
    }

    /// Takes a UC or RC pair from reset to ready. Both ends count packets from zero.
    pub(super) fn connect(
        &self,
        attachment: Attachment,
        route: ibv_ah_attr,
        mtu: u16,
        remote: u32,
        traffic: Traffic,
    ) -> io::Result<()> {
        let if_reliable = |mask| if traffic == Traffic::UnreliableWrites { Mask(0) } else { mask };
        let (access, reads) = match traffic {
            Traffic::Reads => (ibv_access_flags::IBV_ACCESS_REMOTE_READ, 1),
            Traffic::UnreliableWrites | Traffic::ReliableWrites => {
                (ibv_access_flags::IBV_ACCESS_REMOTE_WRITE, 0)
            }
        };

        let attr = ibv_qp_attr {
            port_num: attachment.port,
            pkey_index: attachment.pkey_index,
            qp_access_flags: access.0,
            ..Zeroed::zeroed()
        };
        let mask = Mask::IBV_QP_PKEY_INDEX | Mask::IBV_QP_PORT | Mask::IBV_QP_ACCESS_FLAGS;
        self.enter(IBV_QPS_INIT, attr, mask)?;

        let attr = ibv_qp_attr {
            ah_attr: route,
            path_mtu: ibv_mtu::IBV_MTU_256 + (mtu / 256).trailing_zeros(),
            dest_qp_num: remote,
            max_dest_rd_atomic: reads,
            min_rnr_timer: NOT_READY_TIMER,
            ..Zeroed::zeroed()
        };
        let mask = Mask::IBV_QP_AV | Mask::IBV_QP_PATH_MTU | Mask::IBV_QP_DEST_QPN | Mask::IBV_QP_RQ_PSN;
        let more = Mask::IBV_QP_MAX_DEST_RD_ATOMIC | Mask::IBV_QP_MIN_RNR_TIMER;
        self.enter(IBV_QPS_RTR, attr, mask | if_reliable(more))?;

        let attr = ibv_qp_attr {
            timeout: ACK_TIMEOUT,
            max_rd_atomic: reads,
            retry_cnt: RETRIES,
            rnr_retry: NOT_READY_RETRIES,
            ..Zeroed::zeroed()
        };
        let more = Mask::IBV_QP_TIMEOUT
            | Mask::IBV_QP_RETRY_CNT
            | Mask::IBV_QP_RNR_RETRY
            | Mask::IBV_QP_MAX_QP_RD_ATOMIC;
        self.enter(IBV_QPS_RTS, attr, Mask::IBV_QP_SQ_PSN | if_reliable(more))
    }

    /// Stops all work, and keeps the number.
    pub(super) fn reset(&self) -> io::Result<()> {
        // The error state makes the pair give back a shared receive that it has taken.
        self.enter(IBV_QPS_ERR, Zeroed::zeroed(), Mask(0))?;
        self.enter(IBV_QPS_RESET, Zeroed::zeroed(), Mask(0))
    }

    /// Asks the kernel, so it is slow.
    pub(super) fn is_ready(&self) -> bool {
        let mut attr = ibv_qp_attr::zeroed();
        let mut init = ibv_qp_init_attr::zeroed();
        // SAFETY: the pair is live, and both structures are writable.
        let code = unsafe { ibv_query_qp(self.raw(), &mut attr, Mask::IBV_QP_STATE.0 as c_int, &mut init) };
        code == 0 && attr.qp_state == IBV_QPS_RTS
    }

    fn enter(&self, state: ibv_qp_state::Type, mut attr: ibv_qp_attr, mask: Mask) -> io::Result<()> {
        attr.qp_state = state;
        // SAFETY: the pair is live, and `attr` is valid.
        check(unsafe { ibv_modify_qp(self.raw(), &mut attr, (mask | Mask::IBV_QP_STATE).0 as c_int) })
    }

    /// Posts `requests` with one doorbell.
    ///
    /// # Safety
    ///
    /// Their lists of pieces must be valid. What they name must live until they complete or the pair stops.
    pub(super) unsafe fn post_sends(&self, requests: &mut [ibv_send_wr]) -> io::Result<()> {
        let first = chain(requests, |request| &mut request.next);
        // SAFETY: the chain lies in `requests`, and the caller answers for the rest.
        check(unsafe { ibv_post_send(self.raw(), first, &mut ptr::null_mut()) })
    }

    /// # Safety
    ///
    /// As for [`Self::post_sends`], and nothing else may touch the buffers meanwhile.
    pub(super) unsafe fn post_receives(&self, requests: &mut [ibv_recv_wr]) -> io::Result<()> {
        let first = chain(requests, |request| &mut request.next);
        // SAFETY: the chain lies in `requests`, and the caller answers for the rest.
        check(unsafe { ibv_post_recv(self.raw(), first, &mut ptr::null_mut()) })
    }
}

/// Links each request to the next, and gives the first.
pub(super) fn chain<T>(requests: &mut [T], next: impl Fn(&mut T) -> &mut *mut T) -> *mut T {
    requests.iter_mut().rev().fold(ptr::null_mut(), |following, request| {
        *next(request) = following;
        request
    })
}

/// The piece of a request that gathers `payload`. An empty one has none, as a length of zero can mean 2 GiB.
pub(super) fn gather(payload: Option<&Span>) -> Option<ibv_sge> {
    let span = payload.filter(|span| span.len > 0)?;
    Some(ibv_sge { addr: span.address, length: span.len, lkey: span.registration.local_key() })
}
