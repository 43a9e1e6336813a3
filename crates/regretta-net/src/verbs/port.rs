//! Queries a device's active ports and their GIDs.

use std::io;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;

use rdma_mummy_sys::*;

use super::objects::{Context, Zeroed, check};
use crate::{Adapter, LinkLayer};

/// `IBV_LINK_LAYER_ETHERNET` and `IBV_QPF_GRH_REQUIRED`, which the bindings lack.
const ETHERNET: u8 = 2;
const NEEDS_GLOBAL_ROUTE: u8 = 1;

/// EFA's ports report no link layer, as old InfiniBand ones do, so it is known by its PCI vendor.
const AMAZON: u32 = 0x1d0f;

/// An active port.
#[derive(Clone)]
pub(super) struct Port {
    pub(super) context: Arc<Context>,
    pub(super) adapter: Adapter,
    /// It has at least one.
    pub(super) gids: Vec<Gid>,
    pub(super) lid: u16,
    pub(super) mtu: u16,
    /// The entries of its table of partition keys.
    pub(super) partitions: u16,
    /// The most requests in a pair's queue.
    pub(super) max_requests: usize,
    /// The most requests in a shared receive queue.
    pub(super) max_shared_requests: usize,
    /// Whether a route needs the peer's GID even within a subnet.
    pub(super) always_global: bool,
}

/// An entry of a port's table of GIDs.
#[derive(Clone, Copy)]
pub(super) struct Gid {
    pub(super) index: u8,
    pub(super) address: Ipv6Addr,
    /// RoCE v1 cannot be routed, and has no UDP port to spread it over paths.
    pub(super) is_roce_v2: bool,
}

impl Port {
    pub(super) fn list_active(context: &Arc<Context>) -> io::Result<Vec<Self>> {
        let mut device = ibv_device_attr::zeroed();
        // SAFETY: the context is open, and `device` is writable.
        check(unsafe { ibv_query_device(context.raw(), &mut device) })?;
        let mut ports = Vec::new();
        for number in 1..=device.phys_port_cnt {
            let mut attr = ibv_port_attr::zeroed();
            // SAFETY: the context is open, and `attr` is writable.
            check(unsafe { ibv_query_port(context.raw(), number, &mut attr) })?;
            if attr.state != ibv_port_state::IBV_PORT_ACTIVE {
                continue;
            }
            let gids = query_gids(context, number, attr.gid_tbl_len)?;
            if gids.is_empty() {
                continue;
            }
            let link_layer = match (attr.link_layer, device.vendor_id) {
                (ETHERNET, _) => LinkLayer::Roce,
                (_, AMAZON) => LinkLayer::Efa,
                _ => LinkLayer::InfiniBand,
            };
            let mut addresses: Vec<IpAddr> = Vec::new();
            if link_layer == LinkLayer::Roce {
                addresses.extend(gids.iter().map(|gid| gid.address.to_canonical()));
                addresses.dedup();
            }
            ports.push(Self {
                context: context.clone(),
                adapter: Adapter {
                    name: context.name.clone(),
                    port: number,
                    link_layer,
                    rate: rate(&attr),
                    guid: u64::from_be(device.sys_image_guid),
                    pci_path: context.folder.pci_path(),
                    addresses,
                },
                gids,
                lid: attr.lid,
                mtu: 128 << attr.active_mtu.clamp(ibv_mtu::IBV_MTU_256, ibv_mtu::IBV_MTU_4096),
                partitions: attr.pkey_tbl_len,
                max_requests: device.max_qp_wr as usize,
                max_shared_requests: device.max_srq_wr as usize,
                always_global: link_layer != LinkLayer::InfiniBand || attr.flags & NEEDS_GLOBAL_ROUTE != 0,
            });
        }
        Ok(ports)
    }

    /// Whether `ip` is a GID of this port, or the address of an IPoIB interface on it.
    pub(super) fn has(&self, ip: IpAddr) -> bool {
        if self.adapter.link_layer != LinkLayer::InfiniBand {
            return self.adapter.addresses.contains(&ip);
        }
        let guid = self.context.folder.port_guid_behind(ip);
        guid.is_some_and(|guid| self.gids.iter().any(|gid| gid.address.octets()[8..] == guid))
    }

    /// Whether the table has a partition key at `index`. The top bit of a key only marks a full member.
    pub(super) fn has_partition(&self, index: u16) -> bool {
        let mut key = 0;
        // SAFETY: the context is open, and `key` is writable.
        let found = index < self.partitions
            && unsafe { ibv_query_pkey(self.context.raw(), self.adapter.port, index.into(), &mut key) } == 0;
        found && u16::from_be(key) & 0x7fff != 0
    }
}

fn query_gids(context: &Context, port: u8, entries: i32) -> io::Result<Vec<Gid>> {
    let mut gids = Vec::new();
    // A route has eight bits for the index.
    for index in (0..=u8::MAX).take(entries as usize) {
        let mut entry = ibv_gid_entry::zeroed();
        // SAFETY: the context is open, and `entry` is writable.
        match unsafe { ibv_query_gid_ex(context.raw(), port.into(), index.into(), &mut entry, 0) } {
            // Where libibverbs reads sysfs, a GID of another network namespace gives `ENODEV`.
            libc::ENODATA | libc::ENODEV => continue,
            libc::EOPNOTSUPP => {
                return Err(io::Error::other("libibverbs lacks ibv_query_gid_ex; update rdma-core"));
            }
            code => check(code)?,
        }
        // SAFETY: both views of a GID are plain bytes.
        let address = Ipv6Addr::from(unsafe { entry.gid.raw });
        // An unused entry on InfiniBand has the subnet's prefix and no GUID.
        if address.octets()[8..] != [0; 8] {
            gids.push(Gid { index, address, is_roce_v2: entry.gid_type == IBV_GID_TYPE_ROCE_V2 });
        }
    }
    Ok(gids)
}

/// Bits a second, from a port's codes for its lanes and their speed.
fn rate(attr: &ibv_port_attr) -> u64 {
    let lanes = match attr.active_width {
        2 => 4,
        4 => 8,
        8 => 12,
        16 => 2,
        _ => 1,
    };
    // XDR's code does not fit the older field, which then says NDR.
    let speed = if attr.active_speed_ex == 0 { attr.active_speed.into() } else { attr.active_speed_ex };
    let megabits = match speed {
        1 => 2_500,
        2 => 5_000,
        16 => 14_000,
        32 => 25_000,
        64 => 50_000,
        128 => 100_000,
        256.. => 200_000,
        _ => 10_000,
    };
    lanes * megabits * 1_000_000
}
