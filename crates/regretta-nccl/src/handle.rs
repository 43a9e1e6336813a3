//! The bytes that NCCL carries from a rank that listens to the rank that connects.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use zerocopy::little_endian::{U16, U64};

use crate::abi::HANDLE_SIZE;
use crate::failure::{Failure, Result};
use crate::registry::Key;

/// Its last byte is the version of this layout.
const MARK: [u8; 9] = *b"regretta\x01";

/// Any bytes are one, at any address.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Handle {
    mark: [u8; 9],
    /// An IPv4 address is mapped.
    ip: [u8; 16],
    port: U16,
    /// NCCL calls `connect` with the same copy until it succeeds, so the attempt under way is noted here.
    attempt: U64,
}

const _: () = assert!(size_of::<Handle>() <= HANDLE_SIZE && align_of::<Handle>() == 1);

impl Handle {
    pub(crate) fn new(address: SocketAddr) -> Self {
        let ip = match address.ip() {
            IpAddr::V4(ip) => ip.to_ipv6_mapped(),
            IpAddr::V6(ip) => ip,
        };
        Self { mark: MARK, ip: ip.octets(), port: address.port().into(), attempt: U64::ZERO }
    }

    pub(crate) fn address(&self) -> Result<SocketAddr> {
        if self.mark != MARK {
            return Err(Failure::usage(
                "the peer does not use this plugin, or another release of it; check NCCL_NET_PLUGIN and the log \
                 of every rank",
            ));
        }
        Ok(SocketAddr::new(Ipv6Addr::from(self.ip).to_canonical(), self.port.get()))
    }

    pub(crate) fn attempt(&self) -> Option<Key> {
        Key::from_number(self.attempt.get() as usize)
    }

    pub(crate) fn set_attempt(&mut self, attempt: Option<Key>) {
        self.attempt = (attempt.map_or(0, Key::number) as u64).into();
    }
}
