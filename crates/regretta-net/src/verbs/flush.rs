//! Makes what the device has written to a GPU visible to that GPU.
//!
//! A completion goes to the host and its payload to the GPU, and PCIe keeps no order between the two. But a read
//! cannot pass earlier writes to the same device. So the port reads a byte of the GPU's memory, through a queue pair
//! that is connected to itself.

use std::io;
use std::time::{Duration, Instant};

use rdma_mummy_sys::*;

use super::completions::Completions;
use super::device::OpenPort;
use super::objects::{Zeroed, cannot};
use super::pool::Pool;
use super::queue_pair::{QueuePair, Traffic};
use crate::rdma::Target;
use crate::{Error, Result};

const OPERATION: &str = "flush GPU memory";

/// A read takes microseconds, and a pair that gets no answer fails in about a second.
const PATIENCE: Duration = Duration::from_secs(5);

pub(super) struct Flusher {
    // Dropped before the byte that it reads into.
    pair: QueuePair,
    scratch: Pool,
    completions: Completions,
}

impl Flusher {
    pub(super) fn new(device: &OpenPort) -> Result<Self> {
        let completions = Completions::new(&device.port.context, 2)?;
        let cap = ibv_qp_cap {
            max_send_wr: 1,
            max_recv_wr: 1,
            max_send_sge: 1,
            max_recv_sge: 1,
            max_inline_data: 0,
        };
        let pair = QueuePair::new(&device.domain, &completions.queue, None, ibv_qp_type::IBV_QPT_RC, cap)
            .map_err(cannot("create a queue pair to flush GPU memory"))?;
        let route = device.route(&device.address(0));
        pair.connect(device.attachment(), route, device.port.mtu, pair.number(), Traffic::Reads)
            .map_err(cannot("connect a queue pair to flush GPU memory"))?;
        Ok(Self { pair, scratch: Pool::new(&device.domain, 1, 1)?, completions })
    }

    /// Reads the byte at `target`, and waits for it. After an error the flusher is of no more use.
    pub(super) fn flush(&mut self, target: Target) -> Result<()> {
        let mut piece = self.scratch.piece(0);
        let request = ibv_send_wr {
            num_sge: 1,
            sg_list: &raw mut piece,
            opcode: ibv_wr_opcode::IBV_WR_RDMA_READ,
            send_flags: ibv_send_flags::IBV_SEND_SIGNALED.0,
            wr: wr_t { rdma: rdma_t { remote_addr: target.address, rkey: target.key } },
            ..Zeroed::zeroed()
        };
        // SAFETY: `piece` outlives the call, and the scratch byte outlives the pair.
        unsafe { self.pair.post_sends(&mut [request]) }.map_err(cannot(OPERATION))?;
        let start = Instant::now();
        loop {
            // The clock comes first, so that a thread that was held up still finds its completion.
            let is_late = start.elapsed() > PATIENCE;
            self.completions.fetch()?;
            match self.completions.fetched.pop_front().map(|done| done.failure) {
                Some(None) => return Ok(()),
                Some(Some(status)) => {
                    return Err(Error::system(OPERATION, &io::Error::other(status.to_string())));
                }
                None if is_late => return Err(Error::system(OPERATION, &io::ErrorKind::TimedOut.into())),
                None => std::hint::spin_loop(),
            }
        }
    }
}
