//! An open port with its protection domain, which every queue and every registration is made from.

use std::net::IpAddr;
use std::sync::Arc;

use rdma_mummy_sys::{ibv_ah_attr, ibv_gid};

use super::choice;
use super::faults::Faults;
use super::objects::{Domain, Zeroed};
use super::port::{Gid, Port};
use super::queue_pair::Attachment;
use crate::config::RdmaSettings;
use crate::rdma::NicAddress;
use crate::{Error, Result};

const HOP_LIMIT: u8 = 64;

#[derive(Clone)]
pub(super) struct OpenPort {
    pub(super) port: Port,
    /// The GID to send from.
    pub(super) gid: Gid,
    pub(super) domain: Arc<Domain>,
    pub(super) faults: Arc<Faults>,
    pub(super) settings: RdmaSettings,
}

impl OpenPort {
    pub(super) fn new(settings: &RdmaSettings, ip: IpAddr) -> Result<Self> {
        let ip = ip.to_canonical();
        let port = choice::port(settings.device.as_deref(), ip)?;
        let gid = choice::gid(&port, settings.gid_index, ip)?;
        if let Some(index) = settings.pkey_index
            && !port.has_partition(index)
        {
            return Err(Error::invalid(format!(
                "{} has no partition key at index {index}; give an index into its table of {}, and not the key",
                port.adapter, port.partitions
            )));
        }
        Ok(Self {
            domain: Arc::new(Domain::new(&port.context)?),
            faults: Arc::new(Faults::new(port.adapter.to_string())),
            settings: settings.clone(),
            gid,
            port,
        })
    }

    /// Its address, with the queue pair `inbox`.
    pub(super) fn address(&self, inbox: u32) -> NicAddress {
        NicAddress { gid: self.gid.address.octets(), lid: self.port.lid, mtu: self.port.mtu, inbox }
    }

    pub(super) fn attachment(&self) -> Attachment {
        Attachment { port: self.port.adapter.port, pkey_index: self.settings.pkey_index.unwrap_or(0) }
    }

    /// The way to `peer`: by LID within an InfiniBand subnet, and otherwise by GID.
    pub(super) fn route(&self, peer: &NicAddress) -> ibv_ah_attr {
        let mut route = ibv_ah_attr {
            dlid: peer.lid,
            sl: self.settings.service_level.unwrap_or(0),
            port_num: self.port.adapter.port,
            ..Zeroed::zeroed()
        };
        if self.port.always_global || self.gid.address.octets()[..8] != peer.gid[..8] {
            route.is_global = 1;
            route.grh.dgid = ibv_gid { raw: peer.gid };
            route.grh.sgid_index = self.gid.index;
            route.grh.hop_limit = HOP_LIMIT;
            route.grh.traffic_class = self.settings.traffic_class.unwrap_or(0);
        }
        route
    }
}
