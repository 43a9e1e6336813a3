//! A host's end of the network: its engines, and its RDMA device if it has one.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::engine::Engines;
use crate::{
    Buffer, Config, Connecting, Error, GpuDirect, Listener, MemoryKind, Region, Result, Sender,
    TransportStats,
};

/// Engine threads on one local address, which any number of connections share.
///
/// Clones are the same transport. Its threads stop when it and all its listeners and connections are dropped, which
/// may take up to a second if a peer does not answer a close.
#[derive(Clone)]
pub struct Transport(Arc<Engines>);

impl Transport {
    /// Starts the engines. Every socket that they make is bound to `address`, and to no other.
    pub fn new(address: IpAddr, config: &Config) -> Result<Self> {
        config.check()?;
        Ok(Self(Arc::new(Engines::start(address.to_canonical(), config)?)))
    }

    /// Takes connections on a UDP port, or with 0 on a free one. RDMA connections are set up through it too.
    pub fn listen(&self, port: u16) -> Result<Listener> {
        Listener::new(self.0.clone(), port)
    }

    /// Opens a connection on which this end sends. It keeps trying for the [timeout](Config::timeout), so the peer
    /// may start to listen a little later.
    pub fn connect(&self, peer: SocketAddr) -> Result<Sender> {
        self.start_connect(peer)?.wait()
    }

    /// Starts to [`connect`](Self::connect), and does not wait.
    pub fn start_connect(&self, peer: SocketAddr) -> Result<Connecting> {
        Connecting::new(self.0.clone(), peer)
    }

    /// A buffer of `len` zeros.
    pub fn allocate(&self, len: usize) -> Result<Buffer> {
        Buffer::allocate(self.0.context.device.as_ref(), len)
    }

    /// Makes the caller's memory usable for messages. With RDMA it is pinned, and with UC and RC peers may
    /// write to all of it. GPU memory needs [`Config::gpu_direct`].
    ///
    /// # Safety
    ///
    /// The `len` bytes at `start` must stay allocated and writable until the region and all its buffers are dropped.
    /// A request holds its buffer until it is done, even if the request is dropped; dropping the connection ends it.
    pub unsafe fn register(&self, start: *mut u8, len: usize, kind: MemoryKind) -> Result<Region> {
        let context = &self.0.context;
        if kind != MemoryKind::Host && !context.config.rdma.gpu_direct {
            return Err(Error::Unsupported {
                problem: "GPU memory cannot be registered, as GPUDirect is off; use pinned host memory, or turn it \
                          on with the data path rc or uc"
                    .into(),
            });
        }
        // SAFETY: the caller's promise is the same.
        unsafe { Region::new(context.device.as_ref(), start, len, kind) }
    }

    /// The ways in which it can register GPU memory. There is none without [`Config::gpu_direct`].
    pub fn gpu_direct(&self) -> GpuDirect {
        self.0.context.device.as_ref().map(|device| device.gpu_direct()).unwrap_or_default()
    }

    /// Counts the packets that it has dropped.
    pub fn stats(&self) -> TransportStats {
        let context = &self.0.context;
        TransportStats {
            malformed_packets: context.malformed.load(Relaxed),
            stray_packets: context.stray.load(Relaxed),
        }
    }
}

impl fmt::Debug for Transport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let context = &self.0.context;
        formatter
            .debug_struct("Transport")
            .field("address", &context.ip)
            .field("config", &context.config)
            .finish()
    }
}
