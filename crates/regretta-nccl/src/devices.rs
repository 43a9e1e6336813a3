//! The devices that NCCL is offered: an interface each, with a data path and, while it is in use, a transport.

use std::ffi::{CString, c_int};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use regretta_net::{Config, DataPath, Transport};

use crate::failure::{Failure, Result};
use crate::interfaces::{self, Interface};
use crate::settings::{DEFAULT_RDMA, Settings};
use crate::{lock, log};

/// The speed in Mbit/s of an interface that reports none. NCCL's own sockets assume the same.
const DEFAULT_SPEED: c_int = 10_000;

/// NCCL numbers the devices for the whole process, and keeps pointers to their names.
static DEVICES: OnceLock<Result<Vec<Device>>> = OnceLock::new();

pub(crate) struct Device {
    pub(crate) name: CString,
    pub(crate) pci_path: Option<CString>,
    /// Mbit/s.
    pub(crate) speed: c_int,
    pub(crate) data_path: DataPath,
    interface: Interface,
    config: Config,
    transport: Mutex<Weak<Transport>>,
}

/// The first call reads the environment and looks at the host.
pub(crate) fn all() -> Result<&'static [Device]> {
    // If `init` fails, NCCL goes on with another network, and by default says nothing.
    let report = |failure: &Failure| log::print_if_hidden(&format!("not in use: {}", failure.message));
    DEVICES.get_or_init(|| discover().inspect_err(report)).as_deref().map_err(Failure::clone)
}

pub(crate) fn get(number: c_int) -> Result<&'static Device> {
    let devices = all()?;
    let found = usize::try_from(number).ok().and_then(|index| devices.get(index));
    found.ok_or_else(|| Failure::argument(format!("there is no device {number} among {}", devices.len())))
}

fn discover() -> Result<Vec<Device>> {
    let settings = Settings::read()?;
    let interfaces = interfaces::find()?;
    let open = |data_path| open_all(&interfaces, &settings.config, data_path);
    let devices = match settings.data_path {
        Some(data_path) => open(data_path)?,
        None => open(DEFAULT_RDMA).or_else(|_| open(DataPath::Udp))?,
    };
    let described = devices.iter().enumerate().map(|(number, Device { interface, data_path, .. })| {
        format!("[{number}]{}:{}/{data_path}", interface.name, interface.address)
    });
    let described: Vec<String> = described.chain(settings.given).collect();
    log::info(&format!("version {}, using {}", env!("CARGO_PKG_VERSION"), described.join(" ")));
    Ok(devices)
}

/// Opens the interfaces that can take the data path, and fails if none can. All use the same data path, since NCCL
/// may join any two.
fn open_all(interfaces: &[Interface], config: &Config, data_path: DataPath) -> Result<Vec<Device>> {
    let mut devices = Vec::new();
    let mut first_failure = None;
    for interface in interfaces {
        let device = Device::new(interface, config, data_path);
        match device.transport() {
            Ok(_) => devices.push(device),
            Err(failure) => {
                log::info(&format!("passing over {}", failure.message));
                first_failure.get_or_insert(failure);
            }
        }
    }
    match first_failure {
        Some(failure) if devices.is_empty() => Err(failure),
        _ => Ok(devices),
    }
}

impl Device {
    /// All communicators share it. Its threads stop when the last listener or connection lets go of it.
    pub(crate) fn transport(&self) -> Result<Arc<Transport>> {
        let mut shared = lock(&self.transport);
        if let Some(transport) = shared.upgrade() {
            return Ok(transport);
        }
        let transport = Transport::new(self.interface.address, &self.config).map_err(|error| {
            Failure::from(error).within(format!("{} on {}", self.data_path, self.interface.name))
        })?;
        let transport = Arc::new(transport);
        *shared = Arc::downgrade(&transport);
        Ok(transport)
    }

    fn new(interface: &Interface, config: &Config, data_path: DataPath) -> Self {
        let folder = std::path::Path::new("/sys/class/net").join(&interface.name);
        let speed =
            std::fs::read_to_string(folder.join("speed")).ok().and_then(|text| text.trim().parse().ok());
        let pci_path = folder.join("device").canonicalize().ok();
        Self {
            name: CString::new(interface.name.as_str()).unwrap_or_default(),
            pci_path: pci_path.and_then(|path| CString::new(path.into_os_string().into_encoded_bytes()).ok()),
            speed: speed.filter(|&speed| speed > 0).unwrap_or(DEFAULT_SPEED),
            interface: interface.clone(),
            data_path,
            config: config.clone().data_path(data_path),
            transport: Mutex::default(),
        }
    }
}
