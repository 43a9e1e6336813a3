//! The UD pair that takes datagrams.

use rdma_mummy_sys::{ibv_qp_cap, ibv_qp_type, ibv_recv_wr, ibv_sge};

use super::completions::{BATCH, Completions, Work, WorkCompletion};
use super::device::OpenPort;
use super::objects::{Zeroed, cannot};
use super::pool::Pool;
use super::queue_pair::{Attachment, QueuePair};
use crate::Result;

/// Every buffer starts with room for the global routing header, whether or not one arrives.
const ROUTING_HEADER: usize = 40;

pub(super) struct Inbox {
    // Dropped before the buffers.
    pair: QueuePair,
    buffers: Pool,
    /// The slots that are not posted.
    idle: Vec<u16>,
    attachment: Attachment,
}

impl Inbox {
    pub(super) fn new(device: &OpenPort, completions: &Completions, slots: u16) -> Result<Self> {
        let buffers = Pool::new(&device.domain, slots.into(), ROUTING_HEADER + usize::from(device.port.mtu))?;
        let cap = ibv_qp_cap {
            max_send_wr: 1,
            max_recv_wr: slots.into(),
            max_send_sge: 1,
            max_recv_sge: 1,
            max_inline_data: 0,
        };
        let pair = QueuePair::new(&device.domain, &completions.queue, None, ibv_qp_type::IBV_QPT_UD, cap)
            .map_err(cannot("create a UD queue pair"))?;
        let mut inbox = Self { pair, buffers, idle: Vec::new(), attachment: device.attachment() };
        inbox.start()?;
        Ok(inbox)
    }

    pub(super) fn number(&self) -> u32 {
        self.pair.number()
    }

    /// The datagram that arrived in `slot`, if it is whole.
    pub(super) fn take(
        &mut self,
        slot: u16,
        done: &WorkCompletion,
        completions: &mut Completions,
    ) -> Result<Option<&[u8]>> {
        self.idle.push(slot);
        if done.failure.is_none() {
            // SAFETY: the slot's receive is complete, and the borrow ends before it is posted again.
            let bytes = unsafe { self.buffers.slot(slot.into()) };
            return Ok(bytes.get(ROUTING_HEADER..done.len as usize));
        }
        if !self.pair.is_ready() {
            // Peers know the pair's number, so it cannot be replaced.
            self.pair.reset().map_err(cannot("reset a UD queue pair"))?;
            completions.forget(self.number());
            self.start()?;
        }
        Ok(None)
    }

    /// Posts idle buffers, in full chains only.
    pub(super) fn refill(&mut self) -> Result<()> {
        while let Some(rest) = self.idle.len().checked_sub(BATCH) {
            let slots = &self.idle[rest..];
            let mut pieces: [ibv_sge; BATCH] = std::array::from_fn(|i| self.buffers.piece(slots[i].into()));
            let pieces = pieces.as_mut_ptr();
            let mut requests: [ibv_recv_wr; BATCH] = std::array::from_fn(|i| ibv_recv_wr {
                wr_id: Work::Receive { slot: slots[i] }.id(),
                sg_list: pieces.wrapping_add(i),
                num_sge: 1,
                ..Zeroed::zeroed()
            });
            self.idle.truncate(rest);
            // SAFETY: the slots were idle, and the buffers outlive the pair.
            unsafe { self.pair.post_receives(&mut requests) }
                .map_err(cannot("post buffers for datagrams"))?;
        }
        Ok(())
    }

    fn start(&mut self) -> Result<()> {
        self.pair.start_datagrams(self.attachment).map_err(cannot("start a UD queue pair"))?;
        self.idle = (0..self.buffers.slots() as u16).collect();
        self.refill()
    }
}
