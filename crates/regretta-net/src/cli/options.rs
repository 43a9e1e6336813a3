//! The options that several commands share, and the parsers of their values.

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;

use crate::{Config, DataPath, Result};

/// What either end of a connection sets.
#[derive(Args)]
#[command(next_help_heading = "The host")]
pub(super) struct Host {
    /// udp, or with RDMA uc, rc or ud. Both ends need the same
    #[arg(long, value_name = "NAME", default_value_t = DataPath::Udp)]
    data_path: DataPath,
    /// The RDMA device [default: the one with this end's address]
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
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
    /// [default: 32KiB]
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

pub(super) fn size(text: &str) -> Result<u64, &'static str> {
    let text = text.trim();
    // As an integer first, since the other way goes through a float.
    let size = text.parse().ok().or_else(|| text.parse::<ByteSize>().ok().map(|size| size.0));
    size.filter(|&size| size < 1 << 62).ok_or("write a size such as 4096, 100MB or 1GiB")
}

pub(super) fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().map(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds
        .unwrap_or_else(|_| humantime::parse_duration(text).ok())
        .ok_or("write a time such as 8us, 500ms or 30s")
}

/// Bits a second.
pub(super) fn rate(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let text = ["bit/s", "bit", "bps"].iter().find_map(|unit| text.strip_suffix(unit)).unwrap_or(&text);
    let scaled = [('k', 1e3), ('m', 1e6), ('g', 1e9), ('t', 1e12)];
    let (number, scale) = scaled
        .iter()
        .find_map(|&(prefix, scale)| Some((text.strip_suffix(prefix)?, scale)))
        .unwrap_or((text, 1.0));
    let rate = number.trim().parse::<f64>().ok().filter(|rate| rate.is_finite() && *rate > 0.0);
    rate.map(|rate| (rate * scale) as u64).ok_or("write bits a second, such as 400G or 200Mbit")
}

pub(super) fn share(text: &str) -> Result<f64, &'static str> {
    let number = |text: &str| text.trim().parse::<f64>().ok();
    let share = match (text.trim().strip_suffix('%'), text.split_once('/')) {
        (Some(per_cent), _) => number(per_cent).map(|per_cent| per_cent / 100.0),
        (_, Some((part, whole))) => number(part).zip(number(whole)).map(|(part, whole)| part / whole),
        _ => number(text),
    };
    share
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("write a share from 0 to 1, such as 0.01, 1% or 1/256")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_and_shares_are_read_as_people_write_them() {
        for (text, bits) in
            [("400G", 400e9), ("200mbit", 200e6), ("2.5 Gbit/s", 2.5e9), ("10Gbps", 10e9), ("5000000", 5e6)]
        {
            assert_eq!(rate(text), Ok(bits as u64), "{text}");
        }
        for (text, value) in [("0.25", 0.25), ("1%", 0.01), ("1/256", 0.00390625)] {
            assert_eq!(share(text), Ok(value), "{text}");
        }
        assert!(["10GB", "-1G", "nan", ""].iter().all(|text| rate(text).is_err()));
        assert!(["2", "1/0", "-1%", "nan"].iter().all(|text| share(text).is_err()));
    }
}
