//! What the engines ask of an RDMA device. The module `verbs` answers it with libibverbs.

#![cfg_attr(
    not(all(feature = "verbs", target_os = "linux")),
    allow(dead_code, reason = "nothing answers it")
)]

use std::fmt;
use std::net::Ipv6Addr;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use crate::{GpuDirect, MemoryKind, Result};

/// The kind of queue pair that carries chunks. Control packets always go by unreliable datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Service {
    UnreliableConnected,
    ReliableConnected,
    UnreliableDatagram,
}

/// Takes the place of `verbs::open` in a build without RDMA.
#[cfg(not(all(feature = "verbs", target_os = "linux")))]
pub(crate) fn no_device(_config: &crate::Config, _ip: std::net::IpAddr) -> Result<Arc<dyn Device>> {
    Err(not_built())
}

#[cfg(not(all(feature = "verbs", target_os = "linux")))]
pub(crate) fn not_built() -> crate::Error {
    crate::Error::Unsupported {
        problem: "this build has no RDMA; build it on Linux with `--features verbs`".into(),
    }
}

/// One port of an open device, with its protection domain. All engines share it.
pub(crate) trait Device: Send + Sync {
    /// Bits a second.
    fn link_rate(&self) -> u64;

    /// Memory is pinned in pages of so many bytes.
    fn page_size(&self) -> usize;

    fn gpu_direct(&self) -> GpuDirect;

    /// Pins memory, for the device to read and, where chunks are writes, for peers to write.
    ///
    /// # Safety
    ///
    /// The `len` bytes at `start` must stay allocated until the registration is dropped. `len` is not zero.
    unsafe fn register(
        &self,
        start: NonNull<u8>,
        len: usize,
        kind: MemoryKind,
    ) -> Result<Arc<dyn Registration>>;

    /// Waits until the GPU that has the registered byte `target` can see all that the device has written to it.
    fn flush(&self, target: Target) -> Result<()>;

    /// Keeps the calling thread, which is one of `threads`, to the cores near the device.
    fn place_thread(&self, threads: usize);

    /// The latest fault that the device has reported, unless it is older than `span`.
    fn fault_within(&self, span: Duration) -> Option<String>;

    /// Makes one engine's queues. Datagrams leave through `paths` queue pairs, made as they are first used.
    fn nic(&self, service: Service, paths: usize) -> Result<Box<dyn Nic>>;
}

/// Pinned memory. Dropping it revokes both keys.
pub(crate) trait Registration: Send + Sync {
    fn local_key(&self) -> u32;
    fn remote_key(&self) -> u32;
}

/// Where a [`Nic`] takes datagrams, and where its connected pairs are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct NicAddress {
    pub(crate) gid: [u8; 16],
    pub(crate) lid: u16,
    /// The port's active MTU in bytes, which is also the longest datagram.
    pub(crate) mtu: u16,
    /// The number of the queue pair that takes datagrams.
    pub(crate) inbox: u32,
}

impl fmt::Display for NicAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", Ipv6Addr::from(self.gid).to_canonical())?;
        if self.lid != 0 {
            write!(formatter, " (LID {})", self.lid)?;
        }
        Ok(())
    }
}

/// A [`NicAddress`] that a [`Nic`] has resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Peer(pub(crate) usize);

/// The number of a connected queue pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pair(pub(crate) u32);

/// Registered bytes to send.
#[derive(Clone)]
pub(crate) struct Span {
    pub(crate) address: u64,
    pub(crate) len: u32,
    /// The [`Nic`] holds it until the device has read the bytes, so that the key stays good.
    pub(crate) registration: Arc<dyn Registration>,
}

/// A place in a peer's memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Target {
    pub(crate) address: u64,
    pub(crate) key: u32,
}

/// What a [`Nic`] found in its completion queue.
#[derive(Debug)]
pub(crate) enum Completion<'a> {
    /// A datagram arrived: its header and payload, without the routing header.
    Datagram(&'a [u8]),
    /// A write of `len` bytes has landed. Those of one pair come in the order in which they were posted.
    Write { pair: Pair, immediate: u32, len: u32 },
    /// The pair is in the error state, and of no more use. This may be said several times.
    /// An end that only receives may not learn of it until it writes.
    Broken(Pair),
}

/// One engine's queue pairs, which share their completion and receive queues.
///
/// Sending is unreliable: what finds its queue full is dropped, and the protocol recovers it.
pub(crate) trait Nic: Send {
    fn address(&self) -> NicAddress;

    /// The payload that may be on its way here without overrunning the receive queue.
    fn capacity(&self) -> u64;

    /// On RoCE this may block while the kernel looks for the next hop.
    fn add_peer(&mut self, address: &NicAddress) -> Result<Peer>;

    /// Datagrams that were sent to the peer before still leave.
    fn remove_peer(&mut self, peer: Peer);

    /// Once this returns, no datagram to the peer reads a payload any more. Datagrams to others may be lost by it.
    fn recall(&mut self, peer: Peer);

    /// Whether so little waits in the device that another chunk, of up to 64 datagrams, should be posted.
    /// Control packets have room of their own beyond that.
    fn has_room(&self) -> bool;

    /// Sends `header`, which is copied, and then `payload`, which is gathered from where it lies, as one datagram
    /// through the queue pair `path` modulo their number. Together they fit the MTU.
    fn send(&mut self, peer: Peer, path: usize, header: &[u8], payload: Option<Span>) -> Result<()>;

    /// A new UC or RC pair. Its number differs from those of all pairs that exist.
    fn create_pair(&mut self) -> Result<Pair>;

    /// Makes `pair` ready to write to, and be written by, the pair `remote` of `peer`.
    fn connect_pair(&mut self, pair: Pair, peer: Peer, remote: Pair) -> Result<()>;

    /// Once this returns, the pair reads and writes no memory, and no completion names it, not even that of a
    /// write which had landed. Its number stays out of use for a while, so that late packets find no pair.
    fn destroy_pair(&mut self, pair: Pair);

    /// Writes `payload`, or no bytes at all, to `target` with an immediate, which is in host order at both ends.
    /// A pair that is unknown, broken, full or not yet connected drops the write.
    fn write(&mut self, pair: Pair, payload: Option<Span>, target: Target, immediate: u32) -> Result<()>;

    /// Hands over a bounded batch of completions, and says whether it found any, finished sends included.
    /// What `send` and `write` were given is posted by the end of this call at the latest.
    fn poll(&mut self, each: &mut dyn FnMut(Completion<'_>)) -> Result<bool>;

    /// Asks for the descriptor to become readable at the next completion, and clears earlier notices. The caller
    /// polls once more before it sleeps.
    fn arm(&mut self) -> Result<()>;

    /// Whether it has a descriptor at all. If not, only polling finds its completions.
    fn wakes(&self) -> bool;

    /// Adds the descriptor to an engine's poll.
    fn watch(&self, registry: &mio::Registry, token: mio::Token) -> Result<()>;
}
