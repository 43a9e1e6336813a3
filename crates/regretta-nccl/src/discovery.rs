//! Decides which devices NCCL is offered: one for each RDMA adapter, or else one for each interface, by UDP.

use std::cmp::Reverse;
use std::ffi::{CString, c_int};
use std::net::IpAddr;
use std::sync::{Mutex, OnceLock};

use regretta_net::{Adapter, DataPath, GpuDirect, LinkLayer};

use crate::abi::Code;
use crate::devices::{Device, c_path};
use crate::failure::{Failure, Result};
use crate::hca::Position;
use crate::interfaces::{self, Interface};
use crate::log;
use crate::settings::{Settings, sysfs};

/// NCCL may join any two devices, so all must be on one kind of network: the fastest, and of equals the first of these. Beside
/// InfiniBand or EFA, an Ethernet port is as a rule for storage or management.
const LINK_LAYERS: [LinkLayer; 3] = [LinkLayer::InfiniBand, LinkLayer::Efa, LinkLayer::Roce];

/// NCCL numbers the devices for the whole process, and keeps pointers to their names.
static DEVICES: OnceLock<Result<Vec<Device>>> = OnceLock::new();

/// An adapter that the user's variables let through.
struct Candidate {
    adapter: Adapter,
    position: Position,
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
    let udp = || {
        let devices = interfaces.iter().enumerate();
        keep_working(
            devices.map(|(number, interface)| Device::udp(number, interface, &settings.config)).collect(),
        )
    };
    let devices = if settings.data_path == Some(DataPath::Udp) {
        udp()?
    } else {
        match open_rdma(&settings, &interfaces) {
            Ok(devices) => devices,
            Err(failure) if settings.requires_rdma() || failure.is_bad_input => return Err(failure),
            Err(failure) => {
                explain_udp(&failure);
                udp()?
            }
        }
    };
    if settings.gpu_direct && devices.iter().any(|device| device.gpu_direct == GpuDirect::default()) {
        log::warn_aloud(
            "REGRETTA_NET_GPU_DIRECT is on, but data goes through host memory: GPUDirect needs the data path rc or \
             uc, and DMA-BUF or the kernel module nvidia-peermem",
        );
    }
    let described =
        devices.iter().enumerate().map(|(number, device)| format!("[{number}]{}", device.describe()));
    let described: Vec<String> = described.chain(settings.given).collect();
    log::info(&format!("version {}, using {}", env!("CARGO_PKG_VERSION"), described.join(" ")));
    Ok(devices)
}

/// Says why RDMA is not used, and says it aloud if the kernel has an RDMA device.
fn explain_udp(failure: &Failure) {
    let listed = std::fs::read_dir(sysfs().join("class/infiniband")).into_iter().flatten().flatten();
    let mut names: Vec<String> =
        listed.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    if names.is_empty() {
        return log::info(&format!("taking UDP: {}", failure.message));
    }
    names.sort();
    log::warn_aloud(&format!(
        "taking UDP, which is far slower, though this host has RDMA ({}): {}. If UDP is meant, set \
         REGRETTA_NET_DATA_PATH=udp",
        names.join(", "),
        failure.message
    ));
}

fn open_rdma(settings: &Settings, interfaces: &[Interface]) -> Result<Vec<Device>> {
    let candidates = Adapter::list().map_err(Failure::from).and_then(|adapters| choose(settings, &adapters));
    let candidates = candidates.map_err(|failure| match &settings.selection {
        Some(selection) => failure.within(&selection.given),
        None => failure,
    })?;
    let devices = (0..candidates.len()).map(|index| rdma_device(settings, interfaces, &candidates, index));
    keep_working(devices.collect::<Result<_>>()?)
}

/// Gives at least one.
fn choose(settings: &Settings, adapters: &[Adapter]) -> Result<Vec<Candidate>> {
    let filter = settings.filter()?;
    let admitted = adapters.iter().filter_map(|adapter| {
        Some(Candidate { position: filter.admit(&adapter.name, adapter.port)?, adapter: adapter.clone() })
    });
    let mut candidates: Vec<Candidate> = admitted.collect();
    pass_over_unconfigured(settings, &mut candidates);
    let fastest = |kind: LinkLayer| {
        let adapters = candidates.iter().map(|candidate| &candidate.adapter);
        adapters.filter(|adapter| adapter.link_layer == kind).map(|adapter| adapter.rate).max()
    };
    let present = LINK_LAYERS.into_iter().filter(|&kind| fastest(kind).is_some());
    let Some(link_layer) = present.min_by_key(|&kind| Reverse(fastest(kind))) else {
        let names: Vec<String> = adapters.iter().map(Adapter::to_string).collect();
        return Err(Failure::new(
            Code::SystemError,
            format!("it leaves none of the active ports {}", names.join(", ")),
        ));
    };
    for Candidate { adapter, .. } in candidates.extract_if(.., |other| other.adapter.link_layer != link_layer)
    {
        log::info(&format!("passing over {adapter}, which is {} and not {link_layer}", adapter.link_layer));
    }
    Ok(candidates)
}

/// A RoCE port that has a cable and no address reaches none that has one, and NCCL would take it if it is near a GPU.
fn pass_over_unconfigured(settings: &Settings, candidates: &mut Vec<Candidate>) {
    let is_routable = |candidate: &Candidate| {
        candidate.adapter.addresses.iter().any(|address| match address {
            IpAddr::V4(address) => !address.is_link_local(),
            IpAddr::V6(address) => !address.is_unicast_link_local(),
        })
    };
    if settings.selection.is_some() || !candidates.iter().any(is_routable) {
        return;
    }
    let is_unconfigured =
        |other: &mut Candidate| other.adapter.link_layer == LinkLayer::Roce && !is_routable(other);
    for Candidate { adapter, .. } in candidates.extract_if(.., is_unconfigured) {
        log::info(&format!("passing over {adapter}, which has only link-local addresses"));
    }
}

fn rdma_device(
    settings: &Settings,
    interfaces: &[Interface],
    all: &[Candidate],
    index: usize,
) -> Result<Device> {
    let Candidate { adapter, position } = &all[index];
    let adapters = || all.iter().map(|candidate| &candidate.adapter);
    let has_siblings = adapters().filter(|other| other.name == adapter.name).count() > 1;
    let name = if has_siblings { adapter.to_string() } else { adapter.name.clone() };

    // The ports of a card are often PCI functions of their own, each with a port 1. NCCL has to see them as different
    // ports behind one PCI link.
    let bus = |adapter: &Adapter| adapter.pci_path.as_ref().map(|path| path.with_extension(""));
    let first_function = adapters().find(|other| bus(other) == bus(adapter)).unwrap_or(adapter);
    let earlier_ports = adapters().take(index).filter(|other| other.guid == adapter.guid).count();

    let data_path = settings.data_path.unwrap_or(match adapter.link_layer {
        LinkLayer::Efa => DataPath::Ud,
        // Unlike UC it keeps buffers safe on a network that reorders.
        _ => DataPath::Rc,
    });
    let own_interface = interfaces.iter().find(|interface| adapter.addresses.contains(&interface.address));
    Ok(Device {
        name: CString::new(name).unwrap_or_default(),
        pci_path: first_function.pci_path.as_deref().and_then(c_path),
        guid: adapter.guid,
        port: 1 + earlier_ports as c_int,
        speed: (adapter.rate / 1_000_000) as c_int,
        position: *position,
        data_path,
        gpu_direct: GpuDirect::default(),
        interface: own_interface.unwrap_or(&interfaces[0]).clone(),
        config: settings.rdma_config(adapter, data_path)?,
        class_option: settings.class_option(adapter.link_layer),
        transports: Mutex::default(),
    })
}

/// Tries each device, and keeps those that start. It fails if none does.
fn keep_working(devices: Vec<Device>) -> Result<Vec<Device>> {
    let mut working = Vec::new();
    let mut failures = Vec::new();
    for mut device in devices {
        match device.transport(None) {
            Ok(transport) => {
                device.gpu_direct = transport.gpu_direct();
                working.push(device);
            }
            Err(failure) => failures.push(failure),
        }
    }
    if working.is_empty() && !failures.is_empty() {
        return Err(failures.swap_remove(0));
    }
    for failure in failures {
        log::warn_aloud(&format!("passing over {}", failure.message));
    }
    Ok(working)
}
