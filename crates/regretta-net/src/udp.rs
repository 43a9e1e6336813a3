//! UDP sockets, with segmentation and receive offload where the kernel has them.

use std::io::{self, IoSlice, IoSliceMut};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use quinn_udp::{RecvMeta, Transmit, UdpSocketState};
use socket2::{Domain, SockRef, Type};
use zerocopy::IntoBytes;

use crate::protocol::Datagram;
use crate::protocol::wire::DATA_HEADER;
use crate::{Buffer, Error, Result};

/// The longest payload of a datagram, and of a batch of them, over IPv4.
const MAX_PAYLOAD: usize = 65507;

/// A socket asks for buffers of this size. The system may give less.
const SOCKET_BUFFER: usize = 16 << 20;

/// Few enough that they are still in the cache when they are copied out.
const BATCH: usize = if quinn_udp::BATCH_SIZE < 8 { quinn_udp::BATCH_SIZE } else { 8 };

const ETHERNET_MTU: usize = 1500;

/// The address of this host from which its routes reach `peer`. It sends nothing.
pub fn local_address_towards(peer: SocketAddr) -> Result<IpAddr> {
    let any: IpAddr =
        if peer.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let local = routed(None, peer).and_then(|socket| socket.local_addr());
    let local = local.map_err(|error| Error::system(format!("find a route to {peer}"), &error))?;
    Ok(local.as_socket().map_or(any, |local| local.ip()))
}

/// A socket that has looked up its route, and takes packets from `peer` alone.
fn routed(local: Option<IpAddr>, peer: SocketAddr) -> io::Result<socket2::Socket> {
    let socket = socket2::Socket::new(Domain::for_address(peer), Type::DGRAM, None)?;
    local.map_or(Ok(()), |ip| socket.bind(&SocketAddr::new(ip, 0).into()))?;
    socket.connect(&peer.into())?;
    Ok(socket)
}

/// The MTU of the route from `local` to `peer`. It fails if there is no route.
pub(crate) fn route_mtu(local: IpAddr, peer: SocketAddr) -> Result<usize> {
    let socket = routed(Some(local), peer)
        .map_err(|error| Error::system(format!("reach {peer} from {local}"), &error))?;
    #[cfg(target_os = "linux")]
    {
        use rustix::net::sockopt::{ip_mtu, ipv6_mtu};
        let mtu = if peer.is_ipv4() { ip_mtu(&socket) } else { ipv6_mtu(&socket) };
        Ok(mtu.map_or(ETHERNET_MTU, |mtu| mtu as usize))
    }
    #[cfg(not(target_os = "linux"))]
    {
        drop(socket);
        Ok(ETHERNET_MTU)
    }
}

/// The payload of a datagram that fills `mtu`.
pub(crate) fn payload_within(mtu: usize, ip: IpAddr) -> usize {
    mtu.saturating_sub(if ip.is_ipv4() { 28 } else { 48 }).min(MAX_PAYLOAD)
}

/// The payloads to try on a way whose first hop takes `mtu`, longest first.
pub(crate) fn payloads_to_try(mtu: usize, ip: IpAddr) -> impl Iterator<Item = usize> {
    let common =
        [9000, ETHERNET_MTU, *crate::config::MTUS.start()].into_iter().filter(move |&common| common < mtu);
    std::iter::once(mtu).chain(common).map(move |mtu| payload_within(mtu, ip))
}

/// The two ends of a datagram.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Route {
    pub(crate) remote: SocketAddr,
    /// For a socket that is bound to all addresses: the one that the peer used.
    pub(crate) local: Option<IpAddr>,
}

pub(crate) struct Socket {
    pub(crate) inner: mio::net::UdpSocket,
    state: UdpSocketState,
    pub(crate) address: SocketAddr,
}

/// Room for one batch of received datagrams, and for one that is put together to be sent.
pub(crate) struct Staging {
    incoming: Box<[u8]>,
    outgoing: Vec<u8>,
}

impl Staging {
    const SLOT: usize = 1 << 16;

    pub(crate) fn new() -> Self {
        Self { incoming: vec![0; BATCH * Self::SLOT].into(), outgoing: Vec::new() }
    }
}

impl Socket {
    pub(crate) fn bind(address: SocketAddr) -> Result<Self> {
        let bind = || {
            let socket = socket2::Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
            if address.is_ipv6() {
                socket.set_only_v6(true)?;
            }
            socket.bind(&address.into())?;
            let state = UdpSocketState::new((&socket).into())?;
            // Linux lowers a size that is too large, and other systems refuse it.
            let sizes = || (0..8).map(|halvings| SOCKET_BUFFER >> halvings);
            sizes().find(|&size| socket.set_recv_buffer_size(size).is_ok());
            sizes().find(|&size| socket.set_send_buffer_size(size).is_ok());
            let inner = mio::net::UdpSocket::from_std(socket.into());
            Ok(Self { address: inner.local_addr()?, inner, state })
        };
        bind().map_err(|error| Error::system(format!("bind {address}"), &error))
    }

    /// The payload that can wait to be read. The kernel counts its own overhead in the size, up to half.
    pub(crate) fn capacity(&self) -> u64 {
        SockRef::from(&self.inner).recv_buffer_size().map_or(1 << 16, |size| size as u64 / 2)
    }

    pub(crate) fn send(&self, route: Route, contents: &[u8]) -> io::Result<()> {
        self.transmit(route, contents, None)
    }

    /// Sends datagrams of one chunk in as few calls as it can. What the system does not take counts as lost.
    pub(crate) fn send_chunk(
        &self,
        route: Route,
        buffer: &Buffer,
        datagrams: impl Iterator<Item = Datagram>,
        staging: &mut Staging,
    ) {
        let mut datagrams = datagrams.peekable();
        while let Some(first) = datagrams.next() {
            let size = DATA_HEADER + first.len as usize;
            let more = self.state.max_gso_segments().min(MAX_PAYLOAD / size).saturating_sub(1);
            if more == 0 || datagrams.peek().is_none() {
                let payload = buffer.part(first.offset, first.len);
                prefetch(payload);
                let parts = [first.header.as_bytes(), payload].map(IoSlice::new);
                let _ = SockRef::from(&self.inner).send_to_vectored(&parts, &route.remote.into());
                continue;
            }
            staging.outgoing.clear();
            for datagram in std::iter::once(first).chain(datagrams.by_ref().take(more)) {
                staging.outgoing.extend_from_slice(datagram.header.as_bytes());
                staging.outgoing.extend_from_slice(buffer.part(datagram.offset, datagram.len));
            }
            let _ = self.transmit(route, &staging.outgoing, Some(size));
        }
    }

    /// Hands over one batch of datagrams, and says whether more may be waiting.
    pub(crate) fn receive(&self, staging: &mut Staging, mut each: impl FnMut(Route, &[u8])) -> bool {
        let mut slots = staging.incoming.chunks_mut(Staging::SLOT).map(IoSliceMut::new);
        let mut slots: [_; BATCH] =
            std::array::from_fn(|_| slots.next().unwrap_or_else(|| IoSliceMut::new(&mut [])));
        let mut metas = [RecvMeta::default(); BATCH];
        let count = match self.inner.try_io(|| self.state.recv((&self.inner).into(), &mut slots, &mut metas))
        {
            Ok(count) => count,
            // Windows reports here that an earlier datagram found its port closed.
            Err(error) => return error.kind() == io::ErrorKind::ConnectionReset,
        };
        for (slot, meta) in slots.iter().zip(&metas).take(count) {
            let route = Route {
                remote: meta.addr,
                local: if self.address.ip().is_unspecified() { meta.dst_ip } else { None },
            };
            if meta.len == 0 {
                each(route, &[]);
            }
            slot[..meta.len].chunks(meta.stride.max(1)).for_each(|datagram| each(route, datagram));
        }
        count == BATCH
    }

    fn transmit(&self, route: Route, contents: &[u8], segment_size: Option<usize>) -> io::Result<()> {
        let transmit =
            Transmit { destination: route.remote, ecn: None, contents, segment_size, src_ip: route.local };
        self.state.try_send((&self.inner).into(), &transmit)
    }
}

/// The kernel's copy is slow on bytes that are not in this core's cache. Asked for now, they arrive while it finds the
/// route and clears its pages.
fn prefetch(bytes: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    for line in bytes.chunks(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: it is only a hint, and every x86-64 has it.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast()) }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = bytes;
}
