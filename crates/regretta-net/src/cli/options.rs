//! The options that several commands share.

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use clap::Args;

use crate::values::switch;
pub(super) use crate::values::{duration, rate, share, size};
use crate::{Config, DataPath, Result};

/// What either end of a connection sets.
#[derive(Args)]
#[command(next_help_heading = "The host")]
pub(super) struct Host {
    /// udp, or with RDMA uc, rc or ud. Both ends need the same
    #[arg(long, value_name = "NAME", default_value_t = DataPath::Udp)]
    data_path: DataPath,
    /// The RDMA device, as NAME or NAME:PORT [default: the one with this end's address]
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// The RDMA port's GID to send from [default: on RoCE this end's address, by RoCE v2]
    #[arg(long, value_name = "N")]
    gid_index: Option<u8>,
    /// The traffic class of RDMA packets: on RoCE, 4 x DSCP + ECN [default: 0]
    #[arg(long, value_name = "N")]
    traffic_class: Option<u8>,
    /// The service level of RDMA packets, up to 15 [default: 0]
    #[arg(long, value_name = "N")]
    service_level: Option<u8>,
    /// The partition, by its index in the RDMA port's table of keys [default: 0]
    #[arg(long, value_name = "N")]
    pkey_index: Option<u16>,
    /// Let PCIe reorder the RDMA device's writes [default: on]
    #[arg(long, value_name = "on|off", value_parser = switch)]
    relaxed_ordering: Option<bool>,
    /// Keep the engines on the RDMA device's NUMA node [default: on]
    #[arg(long, value_name = "on|off", value_parser = switch)]
    numa: Option<bool>,
    /// Engine threads [default: 1]
    #[arg(long, value_name = "N")]
    engines: Option<usize>,
    /// The longest IP packet [default: the route's]
    #[arg(long, value_name = "BYTES")]
    mtu: Option<usize>,
    /// This host's link, such as 400G, for eqds and swift [default: the RDMA port's, or 100G]
    #[arg(long, value_name = "RATE", value_parser = rate)]
    link_rate: Option<u64>,
    /// How long a peer may be silent [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
    /// For tests: drop this share of outgoing packets, such as 0.01, 1% or 1/256
    #[arg(long, value_name = "SHARE", value_parser = share)]
    drop_rate: Option<f64>,
}

impl Host {
    pub(super) fn config(&self) -> Config {
        let config = set(Config::default().data_path(self.data_path), self.device.clone(), Config::device);
        let config = set(config, self.gid_index, Config::gid_index);
        let config = set(config, self.traffic_class, Config::traffic_class);
        let config = set(config, self.service_level, Config::service_level);
        let config = set(config, self.pkey_index, Config::pkey_index);
        let config = set(config, self.relaxed_ordering, Config::relaxed_ordering);
        let config = set(config, self.numa, Config::numa);
        let config = set(set(config, self.engines, Config::engines), self.mtu, Config::mtu);
        let config = set(set(config, self.link_rate, Config::link_rate), self.timeout, Config::timeout);
        set(config, self.drop_rate, Config::drop_rate)
    }
}

/// What the sender decides.
#[derive(Args)]
#[command(next_help_heading = "The connection")]
pub(super) struct Spraying {
    /// Paths to spray over, up to 256 [default: 64]
    #[arg(long, value_name = "N")]
    paths: Option<usize>,
    /// Congestion control: cubic, swift or eqds
    #[arg(long, value_name = "NAME", default_value = "cubic")]
    cc: String,
    /// two-choices, round-robin or single
    #[arg(long, value_name = "NAME", default_value = "two-choices")]
    path_choice: String,
    /// The bytes that take one path together [default: 32KiB, or one UDP datagram if that is more]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    chunk_size: Option<u64>,
}

impl Spraying {
    pub(super) fn apply(&self, config: Config) -> Result<Config> {
        let chunk_size = self.chunk_size.map(|size| size.try_into().unwrap_or(usize::MAX));
        let config = set(set(config, self.paths, Config::paths), chunk_size, Config::chunk_size);
        config.congestion_control_named(&self.cc)?.path_choice_named(&self.path_choice)
    }
}

fn set<T>(config: Config, value: Option<T>, setter: impl FnOnce(Config, T) -> Config) -> Config {
    match value {
        Some(value) => setter(config, value),
        None => config,
    }
}

/// A host name stands for its first IPv4 address if it has one, so that both ends read it alike.
pub(super) fn address(text: &str) -> Result<SocketAddr, String> {
    let way_out = "write an address and a port, such as 10.0.0.2:7000 or [fd00::2]:7000";
    let addresses = text.trim().to_socket_addrs().map_err(|error| format!("{error}; {way_out}"))?;
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| way_out.into())
}
