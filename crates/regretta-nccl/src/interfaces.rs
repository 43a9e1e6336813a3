//! Picks network interfaces by NCCL's rules.

use std::net::IpAddr;

use crate::abi::Code;
use crate::failure::{Failure, Result};
use crate::settings::variable;

/// Without `NCCL_SOCKET_IFNAME`, the first of these that matches any interface holds.
const DEFAULT_PATTERNS: [&str; 5] = ["ib", "^docker,lo,virbr", "docker", "lo", "virbr"];

/// The most interfaces that are used, as with NCCL's own sockets.
const MOST: usize = 16;

#[derive(Clone, Debug)]
pub(crate) struct Interface {
    pub(crate) name: String,
    pub(crate) address: IpAddr,
}

/// The interfaces to use, each with its first address. There is at least one.
pub(crate) fn find() -> Result<Vec<Interface>> {
    let listed = if_addrs::get_if_addrs()
        .map_err(|error| Failure::new(Code::SystemError, format!("cannot list the interfaces: {error}")))?;
    let running = listed.into_iter().filter(|interface| interface.is_oper_up());
    let running = running.map(|interface| Interface { address: interface.ip(), name: interface.name });
    choose(
        running.collect(),
        variable("NCCL_SOCKET_IFNAME").as_deref(),
        variable("NCCL_SOCKET_FAMILY").as_deref(),
    )
}

fn choose(mut found: Vec<Interface>, pattern: Option<&str>, family: Option<&str>) -> Result<Vec<Interface>> {
    found.retain(|interface| !matches!(interface.address, IpAddr::V6(ip) if ip.is_unicast_link_local()));
    match family {
        None => {}
        Some("AF_INET") => found.retain(|interface| interface.address.is_ipv4()),
        Some("AF_INET6") => found.retain(|interface| interface.address.is_ipv6()),
        Some(other) => {
            return Err(Failure::usage(format!("NCCL_SOCKET_FAMILY={other}: choose AF_INET or AF_INET6")));
        }
    }
    let mut seen = std::collections::BTreeSet::new();
    found.retain(|interface| seen.insert(interface.name.clone()));

    for pattern in pattern.as_ref().map_or(&DEFAULT_PATTERNS[..], std::slice::from_ref) {
        let matching = found.iter().filter(|interface| matches(pattern, &interface.name));
        let chosen: Vec<Interface> = matching.take(MOST).cloned().collect();
        if !chosen.is_empty() {
            return Ok(chosen);
        }
    }
    let names: Vec<&str> = found.iter().map(|interface| interface.name.as_str()).collect();
    Err(Failure::usage(format!(
        "found no interface{}; running with an {} address that is not link-local: {}",
        pattern.map(|pattern| format!(" for NCCL_SOCKET_IFNAME={pattern}")).unwrap_or_default(),
        family.unwrap_or("IP"),
        if names.is_empty() { "none".into() } else { names.join(", ") },
    )))
}

/// A pattern is a list of prefixes. A `^` in front turns it round, and then a `=` asks for whole names.
fn matches(pattern: &str, name: &str) -> bool {
    let (excludes, pattern) = pattern.strip_prefix('^').map_or((false, pattern), |rest| (true, rest));
    let (whole, pattern) = pattern.strip_prefix('=').map_or((false, pattern), |rest| (true, rest));
    // NCCL takes what follows a colon for a port, which means nothing here.
    let mut entries =
        pattern.split(',').filter_map(|entry| entry.split(':').next().filter(|entry| !entry.is_empty()));
    entries.any(|entry| if whole { name == entry } else { name.starts_with(entry) }) != excludes
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOST: [(&str, &str); 8] = [
        ("lo", "127.0.0.1"),
        ("eth1", "10.0.1.1"),
        ("eth10", "10.0.10.1"),
        ("docker0", "172.17.0.1"),
        ("ib0", "10.1.0.1"),
        ("eth1", "fe80::1"),
        ("eth1", "fd00::1"),
        ("eth2", "fe80::2"),
    ];

    fn chosen(host: &[(&str, &str)], pattern: Option<&str>, family: Option<&str>) -> String {
        let found =
            host.iter().map(|&(name, ip)| Interface { name: name.into(), address: ip.parse().unwrap() });
        match choose(found.collect(), pattern, family) {
            Ok(chosen) => chosen.iter().map(|one| one.address.to_string()).collect::<Vec<_>>().join(" "),
            Err(failure) => failure.message,
        }
    }

    #[test]
    fn patterns_mean_what_they_mean_to_nccl() {
        for (pattern, addresses) in [
            ("eth", "10.0.1.1 10.0.10.1"),
            ("eth1", "10.0.1.1 10.0.10.1"),
            ("=eth1", "10.0.1.1"),
            ("=ib0:1,,eth10", "10.0.10.1 10.1.0.1"),
            ("^eth,docker", "127.0.0.1 10.1.0.1"),
            ("^=eth1,lo,docker", "10.0.10.1 172.17.0.1 10.1.0.1"),
        ] {
            assert_eq!(chosen(&HOST, Some(pattern), None), addresses, "{pattern}");
        }
    }

    #[test]
    fn infiniband_comes_first_and_loopback_late() {
        assert_eq!(chosen(&HOST, None, None), "10.1.0.1");
        assert_eq!(chosen(&HOST[..4], None, None), "10.0.1.1 10.0.10.1");
        assert_eq!(chosen(&[HOST[0], HOST[3]], None, None), "172.17.0.1");
        assert_eq!(chosen(&HOST[..1], None, None), "127.0.0.1");
    }

    #[test]
    fn a_family_leaves_out_the_other_and_link_local_addresses_never_count() {
        assert_eq!(chosen(&HOST, None, Some("AF_INET6")), "fd00::1");
        assert_eq!(chosen(&HOST[5..], None, None), "fd00::1");
        assert!(chosen(&HOST[5..], None, Some("AF_INET")).ends_with("link-local: none"));
        assert!(chosen(&HOST, Some("eth2"), None).ends_with("lo, eth1, eth10, docker0, ib0"));
    }
}
