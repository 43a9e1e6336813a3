//! One subflow: it carries out what the protocol asks for, and holds the user's requests meanwhile.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use super::accept_queue::Position;
use super::command::{AcceptQueue, Siblings};
use super::hello::HelloSender;
use super::io::{Io, Link};
use crate::protocol::wire::Packet;
use crate::protocol::{End, NEVER, Nanos, Receiver, ReceiverAction, Sender, SenderAction, Terms};
use crate::request::Pending;
use crate::udp::Route;
use crate::{Error, Result, Stats};

pub(super) enum Role {
    Connecting(Box<HelloSender>),
    Sending(Box<Sender>),
    Receiving(Box<Incoming>),
    /// It failed before it was connected.
    Unconnected,
}

pub(super) struct Incoming {
    pub(super) receiver: Receiver,
    pub(super) terms: Terms,
    pub(super) writes: bool,
    pub(super) peer_token: u64,
    /// It is sent again for each hello.
    pub(super) welcome: crate::protocol::wire::Welcome,
    pub(super) accept_queue: Arc<AcceptQueue>,
    pub(super) position: Position,
    /// Whether a packet with our token has come, which a replayed hello cannot bring about.
    pub(super) confirmed: bool,
}

pub(super) struct Subflow {
    pub(super) token: u64,
    /// The address that errors name.
    pub(super) peer: SocketAddr,
    pub(super) role: Role,
    pub(super) link: Link,
    pub(super) timeout: Nanos,
    pub(super) siblings: Option<Siblings>,
    /// Whether a user or an accept queue owns it. An ended subflow stays while it is owned, for its error and its counters.
    pub(super) owned: bool,
    requests: VecDeque<Pending>,
    /// What its requests get once it has ended, and whether they have got it.
    error: Option<Error>,
    has_ended: bool,

    /// Its entry among the engine's timers, and whether it is in the engine's two queues.
    pub(super) timer: Nanos,
    pub(super) scheduled: bool,
    pub(super) sendable: bool,
}

impl Subflow {
    pub(super) fn new(token: u64, route: Route, timeout: Nanos) -> Self {
        Self {
            token,
            peer: route.remote,
            role: Role::Unconnected,
            link: Link::new(route),
            timeout,
            siblings: None,
            owned: false,
            requests: VecDeque::new(),
            error: None,
            has_ended: false,
            timer: NEVER,
            scheduled: false,
            sendable: false,
        }
    }

    pub(super) fn post(&mut self, mut pending: Pending) {
        match &mut self.role {
            _ if self.has_ended => return pending.finish(Err(self.error.clone().unwrap_or(Error::Closed))),
            Role::Sending(sender) => sender.push(pending.buffer().message_len() as u64),
            Role::Receiving(incoming) => incoming.receiver.post(pending.buffer().advert(incoming.writes)),
            Role::Connecting(_) | Role::Unconnected => return pending.finish(Err(Error::Closed)),
        }
        self.requests.push_back(pending);
    }

    /// Takes a packet with this subflow's token, and says whether it was of use.
    pub(super) fn handle(&mut self, now: Nanos, packet: &Packet<'_>) -> bool {
        match &mut self.role {
            Role::Sending(sender) => sender.handle(now, packet).is_ok(),
            Role::Receiving(incoming) => match (incoming.receiver.handle(now, packet), packet) {
                (Ok(Some(place)), Packet::Data(_, payload)) => {
                    self.requests[place.buffer].buffer().fill(place.offset, payload);
                    true
                }
                (result, _) => result.is_ok(),
            },
            Role::Connecting(_) | Role::Unconnected => false,
        }
    }

    /// Does all that is due, apart from sending chunks.
    pub(super) fn service(&mut self, now: Nanos, io: &mut Io, packet: &mut Vec<u8>) {
        if let Err(error) = self.act(now, io, packet) {
            self.close(now, error);
            // Only the close is left to send, and if that fails too the peer has its timeout.
            let _ = self.act(now, io, packet);
        }
        let end = match &mut self.role {
            Role::Sending(sender) => {
                while sender.poll_completed() {
                    if let Some(pending) = self.requests.pop_front() {
                        pending.finish(Ok(()));
                    }
                }
                sender.end()
            }
            Role::Receiving(incoming) => {
                while let Some(len) = incoming.receiver.poll_completed()
                    && let Some(mut pending) = self.requests.pop_front()
                {
                    let result = pending.buffer().set_len(len as usize);
                    pending.finish(result);
                }
                incoming.receiver.end()
            }
            Role::Connecting(_) => None,
            Role::Unconnected => Some(End::Failed),
        };
        if let Some(end) = end
            && !self.has_ended
        {
            self.tear_down(end, io);
        }
    }

    /// Sends a chunk if one may go, and says whether it did.
    pub(super) fn send_chunk(&mut self, now: Nanos, io: &mut Io) -> bool {
        let Role::Sending(sender) = &mut self.role else { return false };
        let Some(chunk) = sender.poll_chunk(now) else { return false };
        if let Err(error) = io.send_chunk(&self.link, &chunk, self.requests[chunk.buffer].buffer()) {
            self.close(now, error);
        }
        true
    }

    /// Ends it from this side. [`Error::Closed`] is the user's close, and any other a failure.
    pub(super) fn close(&mut self, now: Nanos, error: Error) {
        let end = match error {
            Error::Closed => End::Closed,
            Error::TooLong { length, capacity } => End::TooLong { length, capacity },
            Error::PeerLost { .. } => End::PeerLost,
            _ => End::Failed,
        };
        match &mut self.role {
            Role::Sending(sender) if sender.end().is_none() => sender.close(now, end),
            Role::Receiving(incoming) if incoming.receiver.end().is_none() => {
                incoming.receiver.close(now, end)
            }
            Role::Connecting(hellos) => {
                hellos.report(Err(error.clone()));
                self.role = Role::Unconnected;
            }
            _ => return,
        }
        self.error = Some(error);
    }

    pub(super) fn deadline(&self) -> Nanos {
        match &self.role {
            Role::Connecting(hellos) => hellos.deadline(),
            Role::Sending(sender) => sender.deadline(),
            Role::Receiving(incoming) => incoming.receiver.deadline(),
            Role::Unconnected => NEVER,
        }
    }

    pub(super) fn is_open(&self) -> bool {
        !self.has_ended
    }

    /// Says whether the table can drop it.
    pub(super) fn is_removable(&self) -> bool {
        let finished = match &self.role {
            Role::Connecting(_) => false,
            Role::Sending(sender) => sender.is_finished(),
            Role::Receiving(incoming) => incoming.receiver.is_finished(),
            Role::Unconnected => true,
        };
        finished && !self.owned
    }

    pub(super) fn stats(&self) -> Stats {
        match &self.role {
            Role::Sending(sender) => sender.stats(),
            Role::Receiving(incoming) => incoming.receiver.stats(),
            Role::Connecting(_) | Role::Unconnected => Stats::default(),
        }
    }

    /// Carries out every action that the protocol asks for now.
    fn act(&mut self, now: Nanos, io: &mut Io, packet: &mut Vec<u8>) -> Result<()> {
        let link = &mut self.link;
        match &mut self.role {
            Role::Connecting(hellos) => hellos.poll(now, io, link, packet)?,
            Role::Sending(sender) => {
                while let Some(action) = sender.poll(now, packet) {
                    match action {
                        SenderAction::Control { path } => io.send_control(link, Some(path), packet)?,
                        SenderAction::Fence { path, immediate } => io.send_fence(link, path, immediate)?,
                        SenderAction::Replace { path } => sender.replaced(path, io.replace_pair(link, path)?),
                        SenderAction::Join { path, remote } => io.connect_pair(link, path, remote)?,
                    }
                }
            }
            Role::Receiving(incoming) => {
                while let Some(action) = incoming.receiver.poll(now, packet) {
                    match action {
                        ReceiverAction::Control => io.send_control(link, None, packet)?,
                        ReceiverAction::Replace { path, remote } => {
                            let pair = io.replace_pair(link, path)?;
                            io.connect_pair(link, path, remote)?;
                            incoming.receiver.replaced(path, pair);
                        }
                    }
                }
            }
            Role::Unconnected => {}
        }
        Ok(())
    }

    /// Gives the buffers back with the error, once the device cannot touch them, and fails the siblings.
    fn tear_down(&mut self, end: End, io: &mut Io) {
        self.has_ended = true;
        io.quiesce(&mut self.link);
        let peer = self.peer;
        let waited = Duration::from_nanos(self.timeout);
        // The fault that began a silence comes a little before it.
        let device_fault = io.fault_within(2 * waited);
        let error = self.error.get_or_insert(match end {
            End::Closed => Error::Closed,
            End::TooLong { length, capacity } => Error::TooLong { length, capacity },
            End::Failed | End::PeerFailed => Error::PeerFailed { peer },
            End::PeerLost => Error::PeerLost { peer, waited, device_fault },
            End::Stalled => Error::Stalled { peer, waited, device_fault },
        });
        // After a plain close each subflow has its own last acknowledgement to wait for.
        if let Some(siblings) = self.siblings.take()
            && *error != Error::Closed
        {
            siblings.iter().for_each(|sibling| sibling.fail(error.clone()));
        }
        self.requests.drain(..).for_each(|pending| pending.finish(Err(error.clone())));
        if let Role::Receiving(incoming) = &self.role
            && incoming.confirmed
        {
            incoming.accept_queue.remove(incoming.position);
        }
    }
}
