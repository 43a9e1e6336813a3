//! The traits of [`crate::rdma`] on libibverbs, which is loaded at run time.
//!
//! `owners` wraps the library's objects and `port` picks where to send from. A `nic` is made of an `inbox` and
//! an `outbox` for datagrams and of connected `pairs`, which all report to one queue of `completions`.

mod completions;
mod inbox;
mod nic;
mod outbox;
mod owners;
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

use self::nic::VerbsNic;
use self::owners::{Domain, Region};
use self::port::Port;
use crate::Result;
use crate::rdma::{Device, Nic, Registration, Service};

pub(crate) fn open(name: Option<&str>, ip: IpAddr) -> Result<Arc<dyn Device>> {
    let port = port::choose(name, ip)?;
    let domain = Arc::new(Domain::new(&port.context)?);
    Ok(Arc::new(VerbsDevice { port, domain }))
}

#[derive(Clone)]
struct VerbsDevice {
    port: Port,
    domain: Arc<Domain>,
}

impl Device for VerbsDevice {
    fn link_rate(&self) -> u64 {
        self.port.rate
    }

    unsafe fn register(&self, start: NonNull<u8>, len: usize) -> Result<Arc<dyn Registration>> {
        let access = ibv_access_flags::IBV_ACCESS_LOCAL_WRITE | ibv_access_flags::IBV_ACCESS_REMOTE_WRITE;
        // SAFETY: the caller keeps the bytes allocated for as long as the region.
        Ok(Arc::new(unsafe { Region::new(&self.domain, start.as_ptr(), len, access) }?))
    }

    fn nic(&self, service: Service, paths: usize) -> Result<Box<dyn Nic>> {
        Ok(Box::new(VerbsNic::new(self, service, paths)?))
    }
}
