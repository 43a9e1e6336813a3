//! Describes this host's RDMA adapters.

use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;

use crate::Result;

/// An active port of an RDMA device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Adapter {
    /// The device's name, such as `mlx5_0`.
    pub name: String,
    /// The port's number on the device, from 1.
    pub port: u8,
    /// The kind of network that it is on.
    pub link_layer: LinkLayer,
    /// Bits a second.
    pub rate: u64,
    /// The system image GUID, which all ports and functions of one card share.
    pub guid: u64,
    /// The device's folder under `/sys/devices`. A software device has none.
    pub pci_path: Option<PathBuf>,
    /// The IP addresses among its GIDs. Only RoCE has any.
    pub addresses: Vec<IpAddr>,
}

/// A kind of RDMA network. Adapters of different kinds cannot reach each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkLayer {
    /// InfiniBand.
    InfiniBand,
    /// RDMA over Converged Ethernet.
    Roce,
    /// Amazon's Elastic Fabric Adapter. Of the RDMA data paths it has only [`Ud`](crate::DataPath::Ud).
    Efa,
}

/// The ways in which a transport can register GPU memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GpuDirect {
    /// As [`MemoryKind::Cuda`](crate::MemoryKind::Cuda), since the kernel module `nvidia-peermem` is loaded.
    pub peer_memory: bool,
    /// As [`MemoryKind::DmaBuf`](crate::MemoryKind::DmaBuf).
    pub dma_buf: bool,
}

impl Adapter {
    /// Lists the adapters in the order of their PCI addresses. If there is none, the error says what was found.
    pub fn list() -> Result<Vec<Self>> {
        #[cfg(all(feature = "verbs", target_os = "linux"))]
        return crate::verbs::adapters();
        #[cfg(not(all(feature = "verbs", target_os = "linux")))]
        Err(crate::rdma::not_built())
    }
}

/// Writes `NAME:PORT`, which [`Config::device`](crate::Config::device) takes.
impl fmt::Display for Adapter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.name, self.port)
    }
}

impl fmt::Display for LinkLayer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::InfiniBand => "InfiniBand",
            Self::Roce => "RoCE",
            Self::Efa => "EFA",
        })
    }
}
