//! The traits of [`crate::rdma`] on libibverbs, which is loaded at run time.
//!
//! From the bottom up: `objects` and `queue_pair` wrap the library's objects, `port` picks where to send from, and
//! `device` opens that. `completions` reads an engine's completion queue, and `pool` holds registered buffers. On those
//! stand an `inbox` and an `outbox` for datagrams, and the connected `pairs`. A `nic` is made of these three.

mod completions;
mod device;
mod inbox;
mod nic;
mod objects;
mod outbox;
mod pairs;
mod pool;
mod port;
mod queue_pair;
#[cfg(test)]
mod tests;

use std::net::IpAddr;
use std::ptr::NonNull;
use std::sync::Arc;

use rdma_mummy_sys::ibv_access_flags;

use self::device::OpenPort;
use self::nic::VerbsNic;
use self::objects::Region;
use crate::Result;
use crate::rdma::{Device, Nic, Registration, Service};

/// Opens the device called `name`, or else the one that has the address `ip`, or else the only active one.
///
/// `ip` also picks the port and the GID where the device is RoCE.
pub(crate) fn open(name: Option<&str>, ip: IpAddr) -> Result<Arc<dyn Device>> {
    Ok(Arc::new(VerbsDevice(OpenPort::new(port::choose(name, ip)?)?)))
}

struct VerbsDevice(OpenPort);

impl Device for VerbsDevice {
    fn link_rate(&self) -> u64 {
        self.0.port.rate
    }

    unsafe fn register(&self, start: NonNull<u8>, len: usize) -> Result<Arc<dyn Registration>> {
        let access = ibv_access_flags::IBV_ACCESS_LOCAL_WRITE | ibv_access_flags::IBV_ACCESS_REMOTE_WRITE;
        // SAFETY: the caller keeps the bytes allocated for as long as the region.
        Ok(Arc::new(unsafe { Region::new(&self.0.domain, start.as_ptr(), len, access) }?))
    }

    fn nic(&self, service: Service, paths: usize) -> Result<Box<dyn Nic>> {
        Ok(Box::new(VerbsNic::new(&self.0, service, paths)?))
    }
}
