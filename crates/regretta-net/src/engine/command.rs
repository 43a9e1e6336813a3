//! What other threads ask of an engine, and the handles through which they address a subflow on it.

use std::net::SocketAddr;
use std::sync::{Arc, mpsc};

use super::{accept_queue, mailbox};
use crate::protocol::wire::Hello;
use crate::request::Pending;
use crate::udp::{Route, Socket};
use crate::{Error, Result, Stats};

pub(super) type Mailbox = mailbox::Mailbox<Command>;
pub(super) type AcceptQueue = accept_queue::AcceptQueue<OwnedSubflow>;

pub(super) enum Command {
    /// Starts an outgoing subflow.
    Connect(Box<ConnectParams>),
    /// Starts an incoming subflow, whose hello came to a listener on another engine.
    Admit(Box<ConnectionRequest>),
    /// Listens on a new socket. The reply is the socket's number.
    Listen {
        socket: Socket,
        accept_queue: Arc<AcceptQueue>,
        reply: mpsc::Sender<Result<usize>>,
    },
    /// Listens again on the socket of an earlier listener on `port`, if the engine still has one.
    Relisten {
        port: u16,
        accept_queue: Arc<AcceptQueue>,
        reply: mpsc::Sender<Option<usize>>,
    },
    Unlisten {
        socket: usize,
        reply: mpsc::Sender<()>,
    },
    /// Queues a send or a receive.
    Post {
        token: u64,
        pending: Pending,
    },
    Stats {
        token: u64,
        reply: mpsc::Sender<Stats>,
    },
    /// Tells an incoming subflow of the others of its connection, once all have arrived.
    SetSiblings {
        token: u64,
        siblings: Siblings,
    },
    /// Fails a subflow, as when another of its connection has failed.
    Fail {
        token: u64,
        error: Error,
    },
    /// Closes a subflow that its owner has let go of. The reply comes when its requests are done.
    Release {
        token: u64,
        reply: Option<mpsc::Sender<()>>,
    },
    Stop,
}

/// Describes one subflow of an outgoing connection.
pub(super) struct ConnectParams {
    pub(super) peer: SocketAddr,
    /// Its position among the `siblings`.
    pub(super) index: usize,
    pub(super) token: u64,
    pub(super) connection: u64,
    pub(super) mtu: usize,
    pub(super) siblings: Siblings,
    /// Takes one report: that the subflow is connected, or why it is not.
    pub(super) outcome: mpsc::Sender<Result<()>>,
}

/// A hello that a listener has checked.
pub(super) struct ConnectionRequest {
    /// The sender's token.
    pub(super) token: u64,
    pub(super) hello: Hello,
    /// The numbers of the sender's queue pairs.
    pub(super) pairs: Vec<u32>,
    pub(super) route: Route,
    pub(super) accept_queue: Arc<AcceptQueue>,
}

/// Addresses a subflow by its engine and its token.
#[derive(Clone)]
pub(super) struct SubflowHandle {
    pub(super) mailbox: Arc<Mailbox>,
    pub(super) token: u64,
}

impl SubflowHandle {
    pub(super) fn fail(&self, error: Error) {
        self.mailbox.send(Command::Fail { token: self.token, error });
    }
}

/// All the subflows of one connection, so that one that fails can tell the others.
pub(super) type Siblings = Arc<[SubflowHandle]>;

pub(super) fn siblings_of(subflows: &[OwnedSubflow]) -> Siblings {
    subflows.iter().map(|subflow| subflow.handle.clone()).collect()
}

/// Gives each subflow of an incoming connection its siblings.
pub(super) fn link_siblings(subflows: &[OwnedSubflow]) {
    let siblings = siblings_of(subflows);
    for SubflowHandle { mailbox, token } in siblings.iter() {
        mailbox.send(Command::SetSiblings { token: *token, siblings: siblings.clone() });
    }
}

/// Owns a subflow, for a user or an accept queue. Dropping it closes the subflow without waiting.
pub(crate) struct OwnedSubflow {
    handle: SubflowHandle,
    released: bool,
}

impl OwnedSubflow {
    pub(super) fn new(handle: SubflowHandle) -> Self {
        Self { handle, released: false }
    }

    pub(crate) fn post(&self, pending: Pending) {
        self.handle.mailbox.send(Command::Post { token: self.handle.token, pending });
    }

    pub(crate) fn fail(&self, error: Error) {
        self.handle.fail(error);
    }

    pub(crate) fn stats(&self) -> Stats {
        self.handle
            .mailbox
            .ask(|reply| Command::Stats { token: self.handle.token, reply })
            .unwrap_or_default()
    }

    /// Closes the subflow, and waits until its requests are done. On an engine's own thread that would deadlock.
    pub(crate) fn release_and_wait(mut self) {
        self.released = true;
        let _ = self
            .handle
            .mailbox
            .ask(|reply| Command::Release { token: self.handle.token, reply: Some(reply) });
    }
}

impl Drop for OwnedSubflow {
    fn drop(&mut self) {
        if !self.released {
            self.handle.mailbox.send(Command::Release { token: self.handle.token, reply: None });
        }
    }
}
