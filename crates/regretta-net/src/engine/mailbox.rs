//! A channel to an engine that wakes the engine if it sleeps.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, mpsc};

use crate::{Error, Result};

/// The waker's token in the engine's poll.
const WAKER: mio::Token = mio::Token(usize::MAX);

pub(super) struct Mailbox<C> {
    commands: mpsc::Sender<C>,
    waker: mio::Waker,
    /// Waking costs a system call, which a busy engine does not need.
    pub(super) asleep: AtomicBool,
}

/// The engine's end of a [`Mailbox`].
pub(super) struct Inbox<C> {
    pub(super) commands: mpsc::Receiver<C>,
    pub(super) poll: mio::Poll,
}

impl<C> Mailbox<C> {
    pub(super) fn new() -> io::Result<(Arc<Self>, Inbox<C>)> {
        let poll = mio::Poll::new()?;
        let (sender, commands) = mpsc::channel();
        let mailbox =
            Self { commands: sender, waker: mio::Waker::new(poll.registry(), WAKER)?, asleep: false.into() };
        Ok((Arc::new(mailbox), Inbox { commands, poll }))
    }

    /// If the engine has panicked the command is dropped, which ends the request or the wait that it holds.
    pub(super) fn send(&self, command: C) {
        if self.commands.send(command).is_ok() && self.asleep.swap(false, SeqCst) {
            let _ = self.waker.wake();
        }
    }

    /// Sends a command that holds a reply channel, and waits for the reply.
    pub(super) fn ask<T>(&self, command: impl FnOnce(mpsc::Sender<T>) -> C) -> Result<T> {
        let (reply, answer) = mpsc::channel();
        self.send(command(reply));
        answer.recv().map_err(|_| Error::Panicked)
    }
}
