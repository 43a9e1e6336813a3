//! Chooses the device, the port and the GID.

use std::io;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;

use rdma_mummy_sys::*;

use super::objects::{Context, Listed, Zeroed, check};
use crate::rdma::NicAddress;
use crate::{Error, Result};

/// `IBV_LINK_LAYER_ETHERNET` and `IBV_QPF_GRH_REQUIRED`, which the bindings lack.
const ETHERNET: u8 = 2;
const NEEDS_GLOBAL_ROUTE: u8 = 1;

const HOP_LIMIT: u8 = 64;

/// An active port, and the GID to send from.
#[derive(Clone)]
pub(super) struct Port {
    pub(super) context: Arc<Context>,
    pub(super) device: String,
    pub(super) number: u8,
    pub(super) gid: Ipv6Addr,
    pub(super) lid: u16,
    pub(super) mtu: u16,
    /// Bits a second.
    pub(super) rate: u64,
    /// The most requests in a pair's queue.
    pub(super) max_requests: usize,
    /// The most requests in a shared receive queue.
    pub(super) max_shared_requests: usize,
    gid_index: u8,
    link: Link,
    always_global: bool,
}

/// The link layers, in rising order of preference. RoCE v1 cannot be routed, and has no UDP port to spread it
/// over paths.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Link {
    RoceV1,
    RoceV2,
    InfiniBand,
}

pub(super) fn choose(name: Option<&str>, ip: IpAddr) -> Result<Port> {
    let ip = ip.to_canonical();
    let wanted = match name {
        Some(name) => format!("an active port of `{name}`"),
        None => format!("a device with the address {ip}, or else a single active one"),
    };
    let missing = |found: &str| Error::NoDevice { problem: format!("looked for {wanted}; {found}") };

    let devices = Context::open_all(|device| name.is_none_or(|name| name == device));
    let devices = devices.map_err(|cause| match cause.raw_os_error() {
        Some(libc::EOPNOTSUPP) => missing("libibverbs.so.1 could not be loaded; install rdma-core"),
        Some(libc::ENOSYS) => missing("the kernel offers no RDMA; load the device's driver and ib_uverbs"),
        _ => missing(&format!("the devices could not be listed: {cause}")),
    })?;
    if devices.is_empty() {
        return Err(missing("found none; check the driver, and that libibverbs has its provider"));
    }

    let mut ports = Vec::new();
    let mut found = Vec::new();
    for Listed { name, context } in devices {
        match context.map(|context| active_ports(&name, &Arc::new(context?))) {
            None => found.push(name),
            Some(Err(cause)) => found.push(format!("{name} (cannot be opened and queried: {cause})")),
            Some(Ok(active)) => {
                found.push(format!("{name} ({})", describe(&active)));
                ports.extend(active);
            }
        }
    }

    let single = ports.iter().all(|port| port.device == ports[0].device);
    // Of equals, `max_by_key` takes the last.
    let best = ports.into_iter().rev().filter(|port| single || port.has(ip)).max_by_key(|port| {
        let same_family = port.gid.to_canonical().is_ipv4() == ip.is_ipv4();
        (port.has(ip), port.link, !port.gid.is_unicast_link_local(), same_family)
    });
    best.ok_or_else(|| {
        let advice = if single { "" } else { "; name the one to use" };
        missing(&format!("found {}{advice}", found.join(", ")))
    })
}

impl Port {
    fn has(&self, ip: IpAddr) -> bool {
        self.link != Link::InfiniBand && self.gid.to_canonical() == ip
    }

    /// The way to `peer`: by LID within an InfiniBand subnet, and otherwise by GID.
    pub(super) fn route(&self, peer: &NicAddress) -> ibv_ah_attr {
        let mut route = ibv_ah_attr { dlid: peer.lid, port_num: self.number, ..Zeroed::zeroed() };
        if self.always_global || self.gid.octets()[..8] != peer.gid[..8] {
            route.is_global = 1;
            route.grh.dgid = ibv_gid { raw: peer.gid };
            route.grh.sgid_index = self.gid_index;
            route.grh.hop_limit = HOP_LIMIT;
        }
        route
    }
}

/// Lists one entry for each GID of each active port.
fn active_ports(device: &str, context: &Arc<Context>) -> io::Result<Vec<Port>> {
    let mut limits = ibv_device_attr::zeroed();
    // SAFETY: the context is open, and `limits` is writable.
    check(unsafe { ibv_query_device(context.raw(), &mut limits) })?;
    let mut ports = Vec::new();
    for number in 1..=limits.phys_port_cnt {
        let mut attr = ibv_port_attr::zeroed();
        // SAFETY: the context is open, and `attr` is writable.
        check(unsafe { ibv_query_port(context.raw(), number, &mut attr) })?;
        if attr.state != ibv_port_state::IBV_PORT_ACTIVE {
            continue;
        }
        let ethernet = attr.link_layer == ETHERNET;
        // A route has eight bits for the index. On InfiniBand the first GID is the port's own.
        for gid_index in (0..=u8::MAX).take(if ethernet { attr.gid_tbl_len as usize } else { 1 }) {
            let Some((gid, link)) = query_gid(context, number, gid_index, ethernet)? else { continue };
            ports.push(Port {
                context: context.clone(),
                device: device.to_owned(),
                number,
                gid,
                lid: attr.lid,
                mtu: 128 << attr.active_mtu.clamp(ibv_mtu::IBV_MTU_256, ibv_mtu::IBV_MTU_4096),
                rate: rate(attr.active_width, attr.active_speed),
                max_requests: limits.max_qp_wr as usize,
                max_shared_requests: limits.max_srq_wr as usize,
                gid_index,
                link,
                always_global: ethernet || attr.flags & NEEDS_GLOBAL_ROUTE != 0,
            });
        }
    }
    Ok(ports)
}

fn query_gid(context: &Context, port: u8, index: u8, ethernet: bool) -> io::Result<Option<(Ipv6Addr, Link)>> {
    let mut entry = ibv_gid_entry::zeroed();
    // SAFETY: the context is open, and `entry` is writable.
    match unsafe { ibv_query_gid_ex(context.raw(), port.into(), index.into(), &mut entry, 0) } {
        libc::ENODATA => return Ok(None),
        libc::EOPNOTSUPP => {
            return Err(io::Error::other("libibverbs lacks ibv_query_gid_ex; update rdma-core"));
        }
        code => check(code)?,
    }
    let link = match entry.gid_type {
        _ if !ethernet => Link::InfiniBand,
        IBV_GID_TYPE_ROCE_V2 => Link::RoceV2,
        _ => Link::RoceV1,
    };
    // SAFETY: both views of a GID are plain bytes.
    let gid = Ipv6Addr::from(unsafe { entry.gid.raw });
    Ok((!gid.is_unspecified()).then_some((gid, link)))
}

fn describe(ports: &[Port]) -> String {
    let addresses = ports.iter().map(|port| match port.link {
        Link::InfiniBand => format!("LID {}", port.lid),
        Link::RoceV1 | Link::RoceV2 => port.gid.to_canonical().to_string(),
    });
    let mut addresses: Vec<_> = addresses.collect();
    addresses.dedup();
    if addresses.is_empty() { "no active port".into() } else { addresses.join(" ") }
}

/// Bits a second, from a port's codes for its lanes and their speed.
fn rate(width: u8, speed: u8) -> u64 {
    let lanes = match width {
        2 => 4,
        4 => 8,
        8 => 12,
        16 => 2,
        _ => 1,
    };
    let megabits = match speed {
        1 => 2_500,
        2 => 5_000,
        16 => 14_000,
        32 => 25_000,
        64 => 50_000,
        128 => 100_000,
        _ => 10_000,
    };
    lanes * megabits * 1_000_000
}
