//! The user's handle on a socket that an engine listens on.

use std::net::SocketAddr;
use std::sync::Arc;

use super::accept_queue::Arrivals;
use super::command::{AcceptQueue, Command, Mailbox, OwnedSubflow};
use crate::Result;
use crate::udp::Socket;

/// Dropping it stops the listening.
pub(crate) struct ListenHandle {
    pub(crate) address: SocketAddr,
    pub(crate) arrivals: Arrivals<OwnedSubflow>,
    /// The engine that has the socket, and the socket's number there.
    mailbox: Arc<Mailbox>,
    socket: usize,
}

impl ListenHandle {
    /// A new socket goes to the engine `turn`. A port that earlier connections have kept stays with its engine.
    pub(super) fn open(mailboxes: &[Arc<Mailbox>], turn: usize, address: SocketAddr) -> Result<Self> {
        let (accept_queue, arrivals) = AcceptQueue::new();
        let port = address.port();
        if port != 0 {
            for mailbox in mailboxes {
                let accept_queue = accept_queue.clone();
                if let Some(socket) = mailbox.ask(|reply| Command::Relisten { port, accept_queue, reply })? {
                    return Ok(Self { address, arrivals, mailbox: mailbox.clone(), socket });
                }
            }
        }
        let socket = Socket::bind(address)?;
        let address = socket.address;
        let mailbox = mailboxes[turn % mailboxes.len()].clone();
        let socket = mailbox.ask(|reply| Command::Listen { socket, accept_queue, reply })??;
        Ok(Self { address, arrivals, mailbox, socket })
    }
}

impl Drop for ListenHandle {
    fn drop(&mut self) {
        let _ = self.mailbox.ask(|reply| Command::Unlisten { socket: self.socket, reply });
    }
}
