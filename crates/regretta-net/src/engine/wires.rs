//! An engine's sockets and queue pairs, and the ways to put a lane's packets on them.

use std::net::SocketAddr;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use slab::Slab;
use zerocopy::IntoBytes;

use super::Context;
use super::lobby::Lobby;
use crate::protocol::Chunk;
use crate::rdma::{Nic, NicAddress, Pair, Peer, Target};
use crate::udp::{Route, Socket, Staging};
use crate::{Buffer, DataPath, Error, Result};

/// A socket's token in the poll is its number.
pub(super) const WAKER: mio::Token = mio::Token(usize::MAX);
pub(super) const NIC: mio::Token = mio::Token(usize::MAX - 1);

pub(super) struct Port {
    pub(super) socket: Socket,
    /// Set while a listener has it.
    pub(super) lobby: Option<Arc<Lobby>>,
    /// Whether one has had it.
    listened: bool,
    /// The listener, the lanes, or the engine itself.
    users: usize,
}

/// How one lane reaches its peer.
pub(super) struct Link {
    pub(super) route: Route,
    /// The socket that an incoming lane answers from. An outgoing one has a socket for each path.
    pub(super) socket: Option<usize>,
    pub(super) peer: Option<Peer>,
    /// One for each path, if chunks are writes.
    pub(super) pairs: Vec<Pair>,
}

impl Link {
    pub(super) fn new(route: Route) -> Self {
        Self { route, socket: None, peer: None, pairs: Vec::new() }
    }
}

pub(super) struct Wires {
    pub(super) nic: Option<Box<dyn Nic>>,
    /// The lane and the path of each connected queue pair.
    pub(super) pairs: FxHashMap<Pair, (usize, u8)>,
    pub(super) ports: Slab<Port>,
    pub(super) staging: Staging,
    pub(super) poll: mio::Poll,
    /// The sockets that outgoing lanes share, one for each path.
    paths: Vec<usize>,
    /// The socket for incoming lanes whose listener is on another engine.
    annex: Option<usize>,
    context: Arc<Context>,
    rng: fastrand::Rng,
}

impl Wires {
    pub(super) fn new(context: Arc<Context>, poll: mio::Poll) -> Result<Self> {
        let nic = context.device.as_ref().zip(context.config.data_path.service());
        let nic = nic.map(|(device, service)| device.nic(service, context.paths(0))).transpose()?;
        nic.as_ref().map_or(Ok(()), |nic| nic.watch(poll.registry(), NIC))?;
        Ok(Self {
            nic,
            pairs: FxHashMap::default(),
            ports: Slab::new(),
            staging: Staging::new(),
            poll,
            paths: Vec::new(),
            annex: None,
            context,
            rng: fastrand::Rng::new(),
        })
    }

    pub(super) fn add_port(&mut self, mut socket: Socket, lobby: Option<Arc<Lobby>>) -> Result<usize> {
        let token = mio::Token(self.ports.vacant_key());
        let watched = self.poll.registry().register(&mut socket.inner, token, mio::Interest::READABLE);
        watched.map_err(|error| Error::system("watch a socket", &error))?;
        Ok(self.ports.insert(Port { socket, listened: lobby.is_some(), lobby, users: 1 }))
    }

    /// Listens again on a port that the connections of an earlier listener have kept.
    pub(super) fn reopen_port(&mut self, number: u16, lobby: Arc<Lobby>) -> Option<usize> {
        let vacant =
            |port: &Port| port.listened && port.lobby.is_none() && port.socket.address.port() == number;
        let (index, port) = self.ports.iter_mut().find(|(_, port)| vacant(port))?;
        (port.lobby, port.users) = (Some(lobby), port.users + 1);
        Some(index)
    }

    pub(super) fn release_port(&mut self, port: usize) {
        self.ports[port].users -= 1;
        if self.ports[port].users == 0 {
            let _ = self.poll.registry().deregister(&mut self.ports.remove(port).socket.inner);
        }
    }

    /// Gives an incoming lane the listener's socket, or else the engine's own.
    pub(super) fn attach(&mut self, link: &mut Link, listener: Option<usize>) -> Result<&Socket> {
        let port = match listener.or(self.annex) {
            Some(port) => port,
            None => {
                let port = self.bind()?;
                *self.annex.insert(port)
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

    /// Makes a lane's queue pairs, if chunks are writes.
    pub(super) fn create_pairs(&mut self, link: &mut Link, lane: usize, paths: usize) -> Result<()> {
        if let Some(nic) = self.nic.as_mut().filter(|_| self.context.config.data_path.writes()) {
            for path in 0..paths {
                link.pairs.push(nic.create_pair()?);
                self.pairs.insert(link.pairs[path], (lane, path as u8));
            }
        }
        Ok(())
    }

    /// Connects a lane to the device that the handshake told of, if it runs on RDMA.
    pub(super) fn join(&mut self, link: &mut Link, address: &NicAddress, remotes: &[u32]) -> Result<()> {
        if let Some(nic) = &mut self.nic {
            link.peer = Some(nic.add_peer(address)?);
        }
        remotes.iter().enumerate().try_for_each(|(path, &remote)| self.join_pair(link, path as u8, remote))
    }

    pub(super) fn join_pair(&mut self, link: &Link, path: u8, remote: u32) -> Result<()> {
        match (&mut self.nic, link.peer, link.pairs.get(usize::from(path))) {
            (Some(nic), Some(peer), Some(&pair)) => nic.connect_pair(pair, peer, Pair(remote)),
            _ => Ok(()),
        }
    }

    /// Gives the new pair's number.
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

    /// After this the device touches none of the lane's buffers.
    pub(super) fn silence(&mut self, link: &mut Link) {
        self.nic.as_mut().zip(link.peer).into_iter().for_each(|(nic, peer)| nic.recall(peer));
        for pair in link.pairs.drain(..) {
            self.pairs.remove(&pair);
            self.nic.iter_mut().for_each(|nic| nic.destroy_pair(pair));
        }
    }

    pub(super) fn detach(&mut self, mut link: Link) {
        self.silence(&mut link);
        self.nic.as_mut().zip(link.peer).into_iter().for_each(|(nic, peer)| nic.remove_peer(peer));
        link.socket.into_iter().for_each(|port| self.release_port(port));
    }

    pub(super) fn has_room(&self) -> bool {
        self.nic.as_ref().is_none_or(|nic| nic.has_room())
    }

    /// The handshake goes by UDP on every data path.
    pub(super) fn send_udp(&self, link: &Link, path: usize, packet: &[u8]) -> std::io::Result<()> {
        let port = link.socket.unwrap_or_else(|| self.paths[path % self.paths.len()]);
        self.ports[port].socket.send(link.route, packet)
    }

    /// Sends on `path`, or for an incoming lane back the way that its latest packet came.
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
        let (path, config, rng) = (usize::from(chunk.path), &self.context.config, &mut self.rng);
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

    fn drops(&mut self) -> bool {
        self.context.config.drop_rate > 0.0 && self.rng.f64() < self.context.config.drop_rate
    }

    fn bind(&mut self) -> Result<usize> {
        self.add_port(Socket::bind(SocketAddr::new(self.context.ip, 0))?, None)
    }
}
