//! A device that NCCL is offered: an RDMA adapter or an interface, with its transports while it is in use.

use std::collections::BTreeMap;
use std::ffi::{CString, c_int};
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

use regretta_net::{Config, DataPath, GpuDirect, Transport};

use crate::failure::{Failure, Result};
use crate::hca::Position;
use crate::interfaces::Interface;
use crate::lock;
use crate::settings::sysfs;

/// The speed in Mbit/s of an interface that reports none. NCCL's own sockets assume the same.
const DEFAULT_SPEED: c_int = 10_000;

/// The `trafficClass` in a communicator's configuration, if it has one.
pub(crate) type TrafficClass = Option<c_int>;

pub(crate) struct Device {
    /// NCCL tells devices apart by it.
    pub(crate) name: CString,
    pub(crate) pci_path: Option<CString>,
    /// To NCCL, devices with the same GUID and port are one link.
    pub(crate) guid: u64,
    pub(crate) port: c_int,
    /// Mbit/s.
    pub(crate) speed: c_int,
    pub(crate) position: Position,
    pub(crate) data_path: DataPath,
    pub(crate) gpu_direct: GpuDirect,
    /// It carries the handshakes, and with UDP the data too.
    pub(crate) interface: Interface,
    pub(crate) config: Config,
    /// The option of the transport that a communicator's traffic class sets, if any.
    pub(crate) class_option: Option<&'static str>,
    pub(crate) transports: Mutex<BTreeMap<TrafficClass, Weak<Transport>>>,
}

impl Device {
    pub(crate) fn udp(number: usize, interface: &Interface, config: &Config) -> Self {
        let folder = sysfs().join("class/net").join(&interface.name);
        let speed =
            std::fs::read_to_string(folder.join("speed")).ok().and_then(|text| text.trim().parse().ok());
        Self {
            name: CString::new(interface.name.as_str()).unwrap_or_default(),
            pci_path: folder.join("device").canonicalize().ok().as_deref().and_then(c_path),
            guid: number as u64,
            port: 0,
            speed: speed.filter(|&speed| speed > 0).unwrap_or(DEFAULT_SPEED),
            position: Position::default(),
            data_path: DataPath::Udp,
            gpu_direct: GpuDirect::default(),
            interface: interface.clone(),
            config: config.clone(),
            class_option: None,
            transports: Mutex::default(),
        }
    }

    /// All communicators of a traffic class share one. Its threads stop when the last listener or connection lets go
    /// of it.
    pub(crate) fn transport(&self, class: TrafficClass) -> Result<Arc<Transport>> {
        let class = self.class_option.and(class);
        let mut transports = lock(&self.transports);
        if let Some(transport) = transports.get(&class).and_then(Weak::upgrade) {
            return Ok(transport);
        }
        let mut config = self.config.clone();
        if let (Some(option), Some(class)) = (self.class_option, class) {
            config = config.set(option, &class.to_string()).map_err(|error| {
                Failure::usage(format!("the communicator's traffic class {class} cannot be used: {error}"))
            })?;
        }
        let transport = Transport::new(self.interface.address, &config).map_err(|error| {
            Failure::from(error).within(format!("{} on {}", self.data_path, self.name.to_string_lossy()))
        })?;
        let transport = Arc::new(transport);
        transports.insert(class, Arc::downgrade(&transport));
        Ok(transport)
    }

    /// For the log.
    pub(crate) fn describe(&self) -> String {
        let GpuDirect { peer_memory, dma_buf, .. } = self.gpu_direct;
        let gpu_direct = if peer_memory || dma_buf { "/GPUDirect" } else { "" };
        format!("{}:{}/{}{gpu_direct}", self.name.to_string_lossy(), self.interface.address, self.data_path)
    }
}

pub(crate) fn c_path(path: &Path) -> Option<CString> {
    CString::new(path.as_os_str().as_encoded_bytes()).ok()
}
