//! An engine's sockets and queue pairs, and the ways to put a subflow's packets on them.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;
use slab::Slab;
use zerocopy::IntoBytes;

use super::command::AcceptQueue;
use super::context::Context;
use crate::protocol::Chunk;
use crate::rdma::{Nic, NicAddress, Pair, Peer, Target};
use crate::udp::{Route, Socket, Staging};
use crate::{Buffer, DataPath, Error, Result};

/// The NIC's token in the poll. A socket's token is its number, and the mailbox has `usize::MAX`.
const NIC: mio::Token = mio::Token(usize::MAX - 1);

/// A socket, which is closed when its last user lets go.
pub(super) struct Port {
    pub(super) socket: Socket,
    /// It is set while a listener has the socket.
    pub(super) accept_queue: Option<Arc<AcceptQueue>>,
    /// Whether a listener has ever had the socket.
    listened: bool,
    /// Counts its users: the listener, incoming subflows, or the engine itself.
    users: usize,
}

/// How one subflow reaches its peer.
pub(super) struct Link {
    pub(super) route: Route,
    /// The socket that an incoming subflow answers from. An outgoing one has a socket for each path.
    pub(super) socket: Option<usize>,
    pub(super) peer: Option<Peer>,
    /// It has a queue pair for each path, if chunks are writes.
    pub(super) pairs: Vec<Pair>,
}

impl Link {
    pub(super) fn new(route: Route) -> Self {
        Self { route, socket: None, peer: None, pairs: Vec::new() }
    }
}

pub(super) struct Io {
    pub(super) nic: Option<Box<dyn Nic>>,
    /// The subflow and the path of each connected queue pair.
    pub(super) pairs: FxHashMap<Pair, (usize, u8)>,
    pub(super) ports: Slab<Port>,
    pub(super) staging: Staging,
    pub(super) poll: mio::Poll,
    /// The sockets that outgoing subflows share, one for each path.
    paths: Vec<usize>,
    /// The socket for incoming subflows whose listener is on another engine.
    own_socket: Option<usize>,
    context: Arc<Context>,
    rng: fastrand::Rng,
}

impl Io {
    pub(super) fn new(context: Arc<Context>, poll: mio::Poll) -> Result<Self> {
        let nic = context.device.as_ref().zip(context.config.data_path.service());
        let nic = nic.map(|(device, service)| device.nic(service, context.paths(0))).transpose()?;
        if let Some(nic) = &nic {
            nic.watch(poll.registry(), NIC)?;
        }
        Ok(Self {
            nic,
            pairs: FxHashMap::default(),
            ports: Slab::new(),
            staging: Staging::new(),
            poll,
            paths: Vec::new(),
            own_socket: None,
            context,
            rng: fastrand::Rng::new(),
        })
    }

    pub(super) fn add_port(
        &mut self,
        mut socket: Socket,
        accept_queue: Option<Arc<AcceptQueue>>,
    ) -> Result<usize> {
        let token = mio::Token(self.ports.vacant_key());
        let watched = self.poll.registry().register(&mut socket.inner, token, mio::Interest::READABLE);
        watched.map_err(|error| Error::system("watch a socket", &error))?;
        Ok(self.ports.insert(Port { socket, listened: accept_queue.is_some(), accept_queue, users: 1 }))
    }

    /// Listens again on a port that the connections of an earlier listener have kept.
    pub(super) fn reopen_port(&mut self, number: u16, accept_queue: Arc<AcceptQueue>) -> Option<usize> {
        let vacant = |port: &Port| {
            port.listened && port.accept_queue.is_none() && port.socket.address.port() == number
        };
        let (index, port) = self.ports.iter_mut().find(|(_, port)| vacant(port))?;
        port.accept_queue = Some(accept_queue);
        port.users += 1;
        Some(index)
    }

    pub(super) fn release_port(&mut self, port: usize) {
        self.ports[port].users -= 1;
        if self.ports[port].users == 0 {
            let _ = self.poll.registry().deregister(&mut self.ports.remove(port).socket.inner);
        }
    }

    /// Gives an incoming subflow the listener's socket, or else the engine's own.
    pub(super) fn attach(&mut self, link: &mut Link, listener: Option<usize>) -> Result<&Socket> {
        let port = match listener.or(self.own_socket) {
            Some(port) => port,
            None => {
                let port = self.bind()?;
                *self.own_socket.insert(port)
            }
        };
        link.socket = Some(port);
        self.ports[port].users += 1;
        Ok(&self.ports[port].socket)
    }

    /// Makes sure that there are sockets for `count` paths.
    pub(super) fn open_paths(&mut self, count: usize) -> Result<()> {
        while self.paths.len() < count {
            let port = self.bind()?;
            self.paths.push(port);
        }
        Ok(())
    }

    pub(super) fn nic_address(&self) -> NicAddress {
        self.nic.as_ref().map(|nic| nic.address()).unwrap_or_default()
    }

    /// Makes a subflow's queue pairs, if chunks are writes.
    pub(super) fn create_pairs(&mut self, link: &mut Link, subflow: usize, paths: usize) -> Result<()> {
        if let Some(nic) = self.nic.as_mut()
            && self.context.config.data_path.writes()
        {
            for path in 0..paths {
                link.pairs.push(nic.create_pair()?);
                self.pairs.insert(link.pairs[path], (subflow, path as u8));
            }
        }
        Ok(())
    }

    /// Connects a subflow to the device that the handshake told of, if it runs on RDMA.
    pub(super) fn connect(&mut self, link: &mut Link, address: &NicAddress, remotes: &[u32]) -> Result<()> {
        if let Some(nic) = &mut self.nic {
            link.peer = Some(nic.add_peer(address)?);
        }
        remotes.iter().enumerate().try_for_each(|(path, &remote)| self.connect_pair(link, path as u8, remote))
    }

    pub(super) fn connect_pair(&mut self, link: &Link, path: u8, remote: u32) -> Result<()> {
        match (&mut self.nic, link.peer, link.pairs.get(usize::from(path))) {
            (Some(nic), Some(peer), Some(&pair)) => nic.connect_pair(pair, peer, Pair(remote)),
            _ => Ok(()),
        }
    }

    /// Replaces a path's queue pair with a new one, and returns the new one's number.
    pub(super) fn replace_pair(&mut self, link: &mut Link, path: u8) -> Result<u32> {
        let (Some(nic), Some(pair)) = (&mut self.nic, link.pairs.get_mut(usize::from(path))) else {
            return Ok(0);
        };
        let old = std::mem::replace(pair, nic.create_pair()?);
        nic.destroy_pair(old);
        if let Some(owner) = self.pairs.remove(&old) {
            self.pairs.insert(*pair, owner);
        }
        Ok(pair.0)
    }

    /// Stops the subflow's RDMA work. After this the device touches none of the subflow's buffers.
    pub(super) fn quiesce(&mut self, link: &mut Link) {
        let Some(nic) = &mut self.nic else { return };
        if let Some(peer) = link.peer {
            nic.recall(peer);
        }
        for pair in link.pairs.drain(..) {
            self.pairs.remove(&pair);
            nic.destroy_pair(pair);
        }
    }

    /// Frees all that a subflow had.
    pub(super) fn detach(&mut self, mut link: Link) {
        self.quiesce(&mut link);
        if let Some((nic, peer)) = self.nic.as_mut().zip(link.peer) {
            nic.remove_peer(peer);
        }
        if let Some(port) = link.socket {
            self.release_port(port);
        }
    }

    /// The RDMA device's latest fault, unless it is older than `span`.
    pub(super) fn fault_within(&self, span: Duration) -> Option<String> {
        self.context.device.as_ref()?.fault_within(span)
    }

    pub(super) fn has_room(&self) -> bool {
        self.nic.as_ref().is_none_or(|nic| nic.has_room())
    }

    /// The handshake goes by UDP on every data path.
    pub(super) fn send_udp(&self, link: &Link, path: usize, packet: &[u8]) -> std::io::Result<()> {
        let port = link.socket.unwrap_or_else(|| self.paths[path % self.paths.len()]);
        self.ports[port].socket.send(link.route, packet)
    }

    /// Sends on `path`, or for an incoming subflow back the way that its latest packet came.
    pub(super) fn send_control(&mut self, link: &Link, path: Option<u8>, packet: &[u8]) -> Result<()> {
        if self.drops() {
            return Ok(());
        }
        let path = path.unwrap_or_else(|| self.rng.u8(..)).into();
        match self.nic.as_mut().zip(link.peer) {
            Some((nic, peer)) => nic.send(peer, path, packet, None),
            // A full queue or a route that has gone is a loss like any other.
            None => self.send_udp(link, path, packet).or(Ok(())),
        }
    }

    pub(super) fn send_fence(&mut self, link: &Link, path: u8, immediate: u32) -> Result<()> {
        let dropped = self.drops();
        match self.nic.as_mut().zip(link.pairs.get(usize::from(path))) {
            Some((nic, &pair)) if !dropped => nic.write(pair, None, Target::default(), immediate),
            _ => Ok(()),
        }
    }

    pub(super) fn send_chunk(&mut self, link: &Link, chunk: &Chunk, buffer: &Buffer) -> Result<()> {
        let path = usize::from(chunk.path);
        let config = &self.context.config;
        let rng = &mut self.rng;
        let mut kept = || config.drop_rate == 0.0 || rng.f64() >= config.drop_rate;
        match self.nic.as_mut().zip(link.peer) {
            None => {
                let socket = &self.ports[self.paths[path]].socket;
                socket.send_chunk(
                    link.route,
                    buffer,
                    chunk.datagrams().filter(|_| kept()),
                    &mut self.staging,
                );
                Ok(())
            }
            Some((nic, peer)) if config.data_path == DataPath::Ud => {
                chunk.datagrams().filter(|_| kept()).try_for_each(|datagram| {
                    nic.send(
                        peer,
                        path,
                        datagram.header.as_bytes(),
                        buffer.span(datagram.offset, datagram.len),
                    )
                })
            }
            Some((nic, _)) if kept() => nic.write(
                link.pairs[path],
                buffer.span(chunk.offset, chunk.len),
                chunk.target,
                chunk.immediate(),
            ),
            Some(_) => Ok(()),
        }
    }

    /// Draws whether to drop a packet, under the `drop_rate` that tests set.
    fn drops(&mut self) -> bool {
        self.context.config.drop_rate > 0.0 && self.rng.f64() < self.context.config.drop_rate
    }

    fn bind(&mut self) -> Result<usize> {
        self.add_port(Socket::bind(SocketAddr::new(self.context.ip, 0))?, None)
    }
}
