//! Where a listener's incoming lanes wait for each other, and then for `accept`.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};

use super::mailbox::{Command, Lanes, Mailbox};
use crate::Result;
use crate::udp::Socket;

/// The most connections that may be waiting.
const BACKLOG: usize = 1024;

/// The engines' side of a listener.
pub(crate) struct Lobby {
    /// The connections of which some lanes have arrived, with the numbers of those lanes.
    forming: Mutex<BTreeMap<u64, (Lanes, Vec<u8>)>>,
    arrivals: mpsc::Sender<Lanes>,
    waiting: Arc<AtomicUsize>,
}

/// Which lane of which connection an incoming one is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub(super) connection: u64,
    pub(super) lane: u8,
    pub(super) lanes: u8,
}

impl Lobby {
    pub(super) fn is_full(&self) -> bool {
        self.waiting.load(Relaxed) + self.forming().len() >= BACKLOG
    }

    /// Takes the claim on a lane whose sender has shown that it got the welcome.
    pub(super) fn enter(&self, place: Place, peer: SocketAddr, member: (Arc<Mailbox>, u64)) {
        let mut forming = self.forming();
        let empty = || (Lanes { peer, members: Vec::new() }, Vec::new());
        let (lanes, numbers) = forming.entry(place.connection).or_insert_with(empty);
        let position = numbers.partition_point(|&number| number < place.lane);
        numbers.insert(position, place.lane);
        lanes.members.insert(position, member);
        if numbers.len() < place.lanes.into() {
            return;
        }
        let whole = numbers.iter().copied().eq(0..place.lanes);
        if let Some((lanes, _)) = forming.remove(&place.connection).filter(|_| whole) {
            let siblings = lanes.siblings();
            for &(ref mailbox, token) in siblings.iter() {
                mailbox.send(Command::Introduce { token, siblings: siblings.clone() });
            }
            self.waiting.fetch_add(1, Relaxed);
            // With the listener gone they are dropped, which closes them.
            let _ = self.arrivals.send(lanes);
        }
    }

    /// A lane has ended. If its connection is not whole yet, it never will be.
    pub(super) fn leave(&self, place: Place) {
        self.forming().remove(&place.connection);
    }

    fn forming(&self) -> MutexGuard<'_, BTreeMap<u64, (Lanes, Vec<u8>)>> {
        self.forming.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The user's side of a listener. Dropping it stops the listening.
pub(crate) struct Door {
    pub(crate) address: SocketAddr,
    pub(crate) arrivals: mpsc::Receiver<Lanes>,
    pub(crate) waiting: Arc<AtomicUsize>,
    mailbox: Arc<Mailbox>,
    socket: usize,
}

impl Door {
    /// A new socket goes to the engine `turn`. A port that earlier connections have kept stays with its engine.
    pub(super) fn open(mailboxes: &[Arc<Mailbox>], turn: usize, address: SocketAddr) -> Result<Self> {
        let (waiting, (sender, arrivals)) = (Arc::<AtomicUsize>::default(), mpsc::channel());
        let lobby = Arc::new(Lobby { forming: Mutex::default(), arrivals: sender, waiting: waiting.clone() });
        for mailbox in mailboxes.iter().filter(|_| address.port() != 0) {
            let (port, lobby) = (address.port(), lobby.clone());
            if let Some(socket) = mailbox.ask(|reply| Command::Relisten { port, lobby, reply })? {
                return Ok(Self { address, arrivals, waiting, mailbox: mailbox.clone(), socket });
            }
        }
        let (socket, mailbox) = (Socket::bind(address)?, mailboxes[turn % mailboxes.len()].clone());
        let address = socket.address;
        let socket = mailbox.ask(|reply| Command::Listen { socket, lobby, reply })??;
        Ok(Self { address, arrivals, waiting, mailbox, socket })
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        let _ = self.mailbox.ask(|reply| Command::Unlisten { socket: self.socket, reply });
    }
}
