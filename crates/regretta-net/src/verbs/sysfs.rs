//! What the kernel tells of a device in sysfs: where it sits, which cores are near it, and its IPoIB interfaces.

use std::fs;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

/// One of these exists while a kernel module lets RDMA devices pin CUDA memory.
const PEER_MEMORY_MODULES: [&str; 3] = [
    "module/nvidia_peermem/version",
    "kernel/mm/memory_peers/nv_mem/version",
    "kernel/mm/memory_peers/nv_mem_nc/version",
];

/// A device's folder, as libibverbs names it: `/sys/class/infiniband/NAME`.
#[derive(Clone)]
pub(super) struct DeviceFolder(pub(super) PathBuf);

impl DeviceFolder {
    pub(super) fn pci_path(&self) -> Option<PathBuf> {
        self.0.join("device").canonicalize().ok()
    }

    /// The cores of the device's NUMA node, or none if the kernel does not tell.
    pub(super) fn local_cores(&self) -> Vec<usize> {
        let text = fs::read_to_string(self.0.join("device/local_cpulist")).unwrap_or_default();
        let ranges = text.trim().split(',').filter_map(|range| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            Some(first.parse::<u16>().ok()?..=last.parse().ok()?)
        });
        ranges.flatten().map(usize::from).collect()
    }

    pub(super) fn has_peer_memory(&self) -> bool {
        PEER_MEMORY_MODULES.iter().any(|module| self.root().join(module).exists())
    }

    /// The GUID of the InfiniBand port behind `ip`. It is the last 8 of the 20 bytes in the link address of an IPoIB
    /// interface.
    pub(super) fn port_guid_behind(&self, ip: IpAddr) -> Option<[u8; 8]> {
        let interface = if_addrs::get_if_addrs().ok()?.into_iter().find(|interface| interface.ip() == ip)?;
        let text =
            fs::read_to_string(self.root().join("class/net").join(interface.name).join("address")).ok()?;
        let bytes = text.trim().split(':').map(|byte| u8::from_str_radix(byte, 16).ok());
        bytes.collect::<Option<Vec<u8>>>()?.get(12..)?.try_into().ok()
    }

    fn root(&self) -> &Path {
        self.0.ancestors().nth(3).unwrap_or(Path::new("/sys"))
    }
}
