//! The traits of [`crate::rdma`] on libibverbs, which is loaded at run time.
//!
//! From the bottom up: `sysfs` and `host` ask the system, and `objects` and `queue_pair` wrap the library's objects.
//! `port` describes a device's ports, `choice` picks one, and `device` opens it. `faults` records what goes wrong on
//! it, and `events` reads its asynchronous events. `completions` reads a completion queue, and `pool` holds registered
//! buffers. On those stand the GPU's `flush`, an `inbox` and an `outbox` for datagrams, and the connected `pairs`. A
//! `nic` is made of the last three.

mod choice;
mod completions;
mod device;
mod events;
mod faults;
mod flush;
mod host;
mod inbox;
mod nic;
mod objects;
mod outbox;
mod pairs;
mod pool;
mod port;
mod queue_pair;
mod sysfs;
#[cfg(test)]
mod tests;

use std::net::IpAddr;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rdma_mummy_sys::ibv_access_flags as Access;

pub(crate) use self::choice::adapters;
use self::device::OpenPort;
use self::events::EventReader;
use self::flush::Flusher;
use self::nic::VerbsNic;
use self::objects::Region;
use crate::rdma::{Device, Nic, Registration, Service, Target};
use crate::{Config, Error, GpuDirect, MemoryKind, Result};

/// Opens the device that `config` names, or else the one that has the address `ip`, or else the only active one.
///
/// `ip` also picks the port, and the GID where the device is RoCE.
pub(crate) fn open(config: &Config, ip: IpAddr) -> Result<Arc<dyn Device>> {
    let port = OpenPort::new(&config.rdma, ip)?;
    let mut access = Access::IBV_ACCESS_LOCAL_WRITE;
    if config.data_path.writes() {
        access |= Access::IBV_ACCESS_REMOTE_WRITE;
    }
    // The protocol learns of bytes only from completions, and ibv_reg_mr(3) keeps those behind all earlier writes.
    if config.rdma.relaxed_ordering {
        access |= Access::IBV_ACCESS_RELAXED_ORDERING;
    }
    let mut gpu_direct = GpuDirect::default();
    if config.rdma.gpu_direct {
        gpu_direct.peer_memory = port.port.context.folder.has_peer_memory();
        gpu_direct.dma_buf = port.domain.takes_dma_buf();
    }
    let events = EventReader::start(&port)?;
    Ok(Arc::new(VerbsDevice { flusher: Mutex::new(None), _events: events, port, access, gpu_direct }))
}

struct VerbsDevice {
    /// It is made at the first flush, and again after one that failed.
    flusher: Mutex<Option<Flusher>>,
    _events: EventReader,
    port: OpenPort,
    /// What the device and its peers may do with a message's memory.
    access: Access,
    gpu_direct: GpuDirect,
}

impl Device for VerbsDevice {
    fn link_rate(&self) -> u64 {
        self.port.port.adapter.rate
    }

    fn page_size(&self) -> usize {
        host::page_size()
    }

    fn gpu_direct(&self) -> GpuDirect {
        self.gpu_direct
    }

    unsafe fn register(
        &self,
        start: NonNull<u8>,
        len: usize,
        kind: MemoryKind,
    ) -> Result<Arc<dyn Registration>> {
        let lacking = |problem: &str| Err(Error::Unsupported { problem: problem.into() });
        let access = match kind {
            MemoryKind::Host => self.access,
            MemoryKind::Cuda if !self.gpu_direct.peer_memory => {
                return lacking(
                    "GPUDirect needs the kernel module nvidia-peermem; load it, or register a DMA-BUF",
                );
            }
            MemoryKind::DmaBuf { .. } if !self.gpu_direct.dma_buf => {
                return lacking(
                    "the RDMA device takes no DMA-BUF; that needs Linux 5.12 and a driver that has it",
                );
            }
            // A flush reads it. The pairs that peers are connected to allow no reads.
            MemoryKind::Cuda | MemoryKind::DmaBuf { .. } => self.access | Access::IBV_ACCESS_REMOTE_READ,
        };
        // SAFETY: the caller keeps the bytes allocated for as long as the region.
        Ok(Arc::new(unsafe { Region::new(&self.port.domain, start.as_ptr(), len, kind, access) }?))
    }

    fn flush(&self, target: Target) -> Result<()> {
        let mut kept = self.flusher.lock().unwrap_or_else(PoisonError::into_inner);
        let mut flusher = kept.take().map_or_else(|| Flusher::new(&self.port), Ok)?;
        flusher.flush(target)?;
        *kept = Some(flusher);
        Ok(())
    }

    fn place_thread(&self, threads: usize) {
        if self.port.settings.numa {
            host::keep_thread_to(&self.port.port.context.folder.local_cores(), threads);
        }
    }

    fn fault_within(&self, span: Duration) -> Option<String> {
        self.port.faults.latest_within(span)
    }

    fn nic(&self, service: Service, paths: usize) -> Result<Box<dyn Nic>> {
        Ok(Box::new(VerbsNic::new(&self.port, service, paths)?))
    }
}
