//! Chooses the device, the port and the GID.

use std::net::IpAddr;
use std::sync::Arc;

use super::host;
use super::objects::{Context, Listed};
use super::port::{Gid, Port};
use crate::{Adapter, Error, LinkLayer, Result};

/// The active ports of the devices that were opened, and a description of every device for an error.
struct Survey {
    ports: Vec<Port>,
    found: String,
}

pub(crate) fn adapters() -> Result<Vec<Adapter>> {
    let wanted = "an active port";
    let Survey { ports, found } = survey(None, wanted)?;
    if ports.is_empty() {
        return Err(missing(wanted, &format!("found {found}")));
    }
    let mut adapters: Vec<Adapter> = ports.into_iter().map(|port| port.adapter).collect();
    adapters.sort_by_cached_key(|adapter| {
        let address = adapter.pci_path.as_deref().and_then(|path| path.file_name()).map(ToOwned::to_owned);
        (address.is_none(), address, adapter.name.clone(), adapter.port)
    });
    Ok(adapters)
}

/// Takes `device`, which is `NAME` or `NAME:PORT`, or else the device that has `ip`, or else the only active one.
pub(super) fn port(device: Option<&str>, ip: IpAddr) -> Result<Port> {
    let wanted = match device {
        Some(device) => format!("an active port of `{device}`"),
        None => format!("a device with the address {ip}, or else a single active one"),
    };
    let with_port = device.and_then(|device| {
        let (name, number) = device.rsplit_once(':')?;
        Some((name, number.parse::<u8>().ok()?))
    });
    let Survey { mut ports, found } = survey(with_port.map(|(name, _)| name).or(device), &wanted)?;
    if let Some((_, number)) = with_port {
        ports.retain(|port| port.adapter.port == number);
    }
    if let Some(index) = ports.iter().position(|port| port.has(ip)) {
        return Ok(ports.swap_remove(index));
    }
    if ports.iter().any(|port| port.adapter.name != ports[0].adapter.name) {
        return Err(missing(&wanted, &format!("found {found}; name the one to use")));
    }
    let first = ports.into_iter().min_by_key(|port| port.adapter.link_layer != LinkLayer::InfiniBand);
    first.ok_or_else(|| missing(&wanted, &format!("found {found}")))
}

/// Takes the GID at `index`, or else the port's own, or on RoCE the one that suits `ip` best.
pub(super) fn gid(port: &Port, index: Option<u8>, ip: IpAddr) -> Result<Gid> {
    let chosen = match index {
        Some(index) => port.gids.iter().find(|gid| gid.index == index),
        None if port.adapter.link_layer != LinkLayer::Roce => port.gids.first(),
        // Of equals, `max_by_key` takes the last.
        None => port.gids.iter().rev().max_by_key(|gid| {
            let address = gid.address.to_canonical();
            let same_family = address.is_ipv4() == ip.is_ipv4();
            (address == ip, gid.is_roce_v2, !gid.address.is_unicast_link_local(), same_family)
        }),
    };
    chosen.copied().ok_or_else(|| {
        let entries = port.gids.iter().map(|gid| {
            let version = if gid.is_roce_v2 { ", RoCE v2" } else { "" };
            format!("{} ({}{version})", gid.index, gid.address.to_canonical())
        });
        let entries: Vec<String> = entries.collect();
        let index = index.unwrap_or_default();
        Error::invalid(format!("{} has no GID at index {index}; it has {}", port.adapter, entries.join(", ")))
    })
}

/// Opens the device `name`, or all. `wanted` is for the error.
fn survey(name: Option<&str>, wanted: &str) -> Result<Survey> {
    host::prepare_for_fork();
    let devices = Context::open_all(|device| name.is_none_or(|name| name == device));
    let devices = devices.map_err(|cause| match cause.raw_os_error() {
        Some(libc::EOPNOTSUPP) => missing(wanted, "libibverbs.so.1 could not be loaded; install rdma-core"),
        Some(libc::ENOSYS) => {
            missing(wanted, "the kernel offers no RDMA; load the device's driver and ib_uverbs")
        }
        _ => missing(wanted, &format!("the devices could not be listed: {cause}")),
    })?;
    if devices.is_empty() {
        return Err(missing(wanted, "found none; check the driver, and that libibverbs has its provider"));
    }

    let mut ports = Vec::new();
    let mut found = Vec::new();
    for Listed { name, context } in devices {
        match context.map(|context| Port::list_active(&Arc::new(context?))) {
            None => found.push(name),
            Some(Err(cause)) => found.push(format!("{name} (cannot be used: {cause})")),
            Some(Ok(active)) => {
                found.push(format!("{name} ({})", describe(&active)));
                ports.extend(active);
            }
        }
    }
    Ok(Survey { ports, found: found.join(", ") })
}

fn describe(ports: &[Port]) -> String {
    let described = ports.iter().map(|Port { adapter, .. }| {
        let addresses: String = adapter.addresses.iter().map(|address| format!(" {address}")).collect();
        format!("port {}: {}{addresses}", adapter.port, adapter.link_layer)
    });
    let described: Vec<String> = described.collect();
    if described.is_empty() { "no active port".into() } else { described.join(", ") }
}

fn missing(wanted: &str, found: &str) -> Error {
    Error::NoDevice { problem: format!("looked for {wanted}; {found}") }
}
