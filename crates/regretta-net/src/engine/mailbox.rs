//! How other threads reach an engine.

use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, mpsc};

use super::handshake::{Dial, Knock};
use super::lobby::Lobby;
use super::wires::WAKER;
use crate::request::Pending;
use crate::udp::Socket;
use crate::{Error, Result, Stats};

pub(crate) enum Command {
    Dial(Box<Dial>),
    /// A hello that another engine's listener got, for a lane that is to run here.
    Knock(Box<Knock>),
    /// The reply is the socket's number.
    Listen {
        socket: Socket,
        lobby: Arc<Lobby>,
        reply: mpsc::Sender<Result<usize>>,
    },
    /// The same with a socket that the engine still has, if it does.
    Relisten {
        port: u16,
        lobby: Arc<Lobby>,
        reply: mpsc::Sender<Option<usize>>,
    },
    Unlisten {
        socket: usize,
        reply: mpsc::Sender<()>,
    },
    Post {
        token: u64,
        pending: Pending,
    },
    Stats {
        token: u64,
        reply: mpsc::Sender<Stats>,
    },
    /// All lanes of its connection have arrived.
    Introduce {
        token: u64,
        siblings: Siblings,
    },
    /// Another lane of its connection has failed.
    Fail {
        token: u64,
        error: Error,
    },
    /// The user has let go of the lane. The reply comes when its requests are done.
    Release {
        token: u64,
        reply: Option<mpsc::Sender<()>>,
    },
    Stop,
}

pub(crate) struct Mailbox {
    commands: mpsc::Sender<Command>,
    waker: mio::Waker,
    /// Waking costs a system call, which a busy engine does not need.
    pub(super) asleep: AtomicBool,
}

/// The engine's end of a [`Mailbox`].
pub(super) struct Inbox {
    pub(super) commands: mpsc::Receiver<Command>,
    pub(super) poll: mio::Poll,
}

impl Mailbox {
    pub(super) fn new() -> io::Result<(Arc<Self>, Inbox)> {
        let poll = mio::Poll::new()?;
        let (sender, commands) = mpsc::channel();
        let mailbox =
            Self { commands: sender, waker: mio::Waker::new(poll.registry(), WAKER)?, asleep: false.into() };
        Ok((Arc::new(mailbox), Inbox { commands, poll }))
    }

    /// If the engine has panicked the command is dropped, which ends the request or the wait that it holds.
    pub(crate) fn send(&self, command: Command) {
        if self.commands.send(command).is_ok() && self.asleep.swap(false, SeqCst) {
            let _ = self.waker.wake();
        }
    }

    pub(crate) fn ask<T>(&self, command: impl FnOnce(mpsc::Sender<T>) -> Command) -> Result<T> {
        let (reply, answer) = mpsc::channel();
        self.send(command(reply));
        answer.recv().map_err(|_| Error::Panicked)
    }

    pub(crate) fn fail(&self, token: u64, error: Error) {
        self.send(Command::Fail { token, error });
    }
}

/// The lanes of one connection, so that one that fails can tell the others.
pub(crate) type Siblings = Arc<[(Arc<Mailbox>, u64)]>;

/// The claim on a connection's lanes: each one's engine and token. Dropping it closes them.
pub(crate) struct Lanes {
    pub(crate) peer: SocketAddr,
    pub(crate) members: Vec<(Arc<Mailbox>, u64)>,
}

impl Lanes {
    pub(super) fn siblings(&self) -> Siblings {
        self.members.as_slice().into()
    }

    /// Not for an engine's own thread.
    pub(crate) fn release_and_wait(&mut self) {
        for (mailbox, token) in self.members.drain(..) {
            let _ = mailbox.ask(|reply| Command::Release { token, reply: Some(reply) });
        }
    }
}

impl Drop for Lanes {
    fn drop(&mut self) {
        for (mailbox, token) in self.members.drain(..) {
            mailbox.send(Command::Release { token, reply: None });
        }
    }
}
