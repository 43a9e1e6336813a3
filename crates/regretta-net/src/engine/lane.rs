//! One lane: it carries out what the protocol asks for, and holds the user's requests meanwhile.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use super::handshake::Dialing;
use super::lobby::{Lobby, Place};
use super::mailbox::Siblings;
use super::wires::{Link, Wires};
use crate::protocol::wire::Packet;
use crate::protocol::{End, NEVER, Nanos, Receiver, ReceiverAction, Sender, SenderAction};
use crate::request::Pending;
use crate::udp::Route;
use crate::{Error, Result, Stats};

pub(super) enum Role {
    Dialing(Box<Dialing>),
    Sending(Box<Sender>),
    Receiving(Box<Incoming>),
    /// It failed before it was connected.
    Unconnected,
}

pub(super) struct Incoming {
    pub(super) receiver: Receiver,
    pub(super) writes: bool,
    pub(super) peer_token: u64,
    /// Sent again for each hello.
    pub(super) welcome: crate::protocol::wire::Welcome,
    pub(super) lobby: Arc<Lobby>,
    pub(super) place: Place,
    /// Whether a packet with our token has come, which a replayed hello cannot bring about.
    pub(super) confirmed: bool,
}

pub(super) struct Lane {
    pub(super) token: u64,
    /// For messages.
    pub(super) peer: SocketAddr,
    pub(super) role: Role,
    pub(super) link: Link,
    pub(super) timeout: Nanos,
    pub(super) siblings: Option<Siblings>,
    /// Whether a user or a lobby has a claim on it. An ended lane stays until then, for its error and its counters.
    pub(super) held: bool,
    requests: VecDeque<Pending>,
    /// What its requests get once it has ended, and whether they have got it.
    error: Option<Error>,
    wound_up: bool,

    /// Its entry among the engine's timers, and whether it is in the engine's two queues.
    pub(super) timer: Nanos,
    pub(super) stirred: bool,
    pub(super) ready: bool,
}

impl Lane {
    pub(super) fn new(token: u64, route: Route, timeout: Nanos) -> Self {
        Self {
            token,
            peer: route.remote,
            role: Role::Unconnected,
            link: Link::new(route),
            timeout,
            siblings: None,
            held: false,
            requests: VecDeque::new(),
            error: None,
            wound_up: false,
            timer: NEVER,
            stirred: false,
            ready: false,
        }
    }

    pub(super) fn post(&mut self, mut pending: Pending) {
        match &mut self.role {
            _ if self.wound_up => return pending.finish(Err(self.error.clone().unwrap_or(Error::Closed))),
            Role::Sending(sender) => sender.push(pending.buffer().message_len() as u64),
            Role::Receiving(incoming) => incoming.receiver.post(pending.buffer().advert(incoming.writes)),
            Role::Dialing(_) | Role::Unconnected => return pending.finish(Err(Error::Closed)),
        }
        self.requests.push_back(pending);
    }

    /// Takes a packet with this lane's token, and says whether it was of use.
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
            Role::Dialing(_) | Role::Unconnected => false,
        }
    }

    /// Does all that is due, apart from sending chunks.
    pub(super) fn service(&mut self, now: Nanos, wires: &mut Wires, packet: &mut Vec<u8>) {
        if let Err(error) = self.act(now, wires, packet) {
            self.close(now, error);
            // Only the close is left to send, and if that fails too the peer has its timeout.
            let _ = self.act(now, wires, packet);
        }
        let end = match &mut self.role {
            Role::Sending(sender) => {
                while sender.poll_completed() {
                    self.requests.pop_front().into_iter().for_each(|pending| pending.finish(Ok(())));
                }
                sender.end()
            }
            Role::Receiving(incoming) => {
                while let Some((len, mut pending)) =
                    incoming.receiver.poll_completed().and_then(|len| Some((len, self.requests.pop_front()?)))
                {
                    let result = pending.buffer().set_len(len as usize);
                    pending.finish(result);
                }
                incoming.receiver.end()
            }
            Role::Dialing(_) => None,
            Role::Unconnected => Some(End::Failed),
        };
        if let Some(end) = end.filter(|_| !self.wound_up) {
            self.wind_up(end, wires);
        }
    }

    /// Sends a chunk if one may go, and says whether it did.
    pub(super) fn send_chunk(&mut self, now: Nanos, wires: &mut Wires) -> bool {
        let Role::Sending(sender) = &mut self.role else { return false };
        let Some(chunk) = sender.poll_chunk(now) else { return false };
        if let Err(error) = wires.send_chunk(&self.link, &chunk, self.requests[chunk.buffer].buffer()) {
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
            Role::Dialing(dialing) => {
                dialing.report(Err(error.clone()));
                self.role = Role::Unconnected;
            }
            _ => return,
        }
        self.error = Some(error);
    }

    pub(super) fn deadline(&self) -> Nanos {
        match &self.role {
            Role::Dialing(dialing) => dialing.deadline(),
            Role::Sending(sender) => sender.deadline(),
            Role::Receiving(incoming) => incoming.receiver.deadline(),
            Role::Unconnected => NEVER,
        }
    }

    pub(super) fn is_open(&self) -> bool {
        !self.wound_up
    }

    /// Whether it can be forgotten.
    pub(super) fn is_over(&self) -> bool {
        let finished = match &self.role {
            Role::Dialing(_) => false,
            Role::Sending(sender) => sender.is_finished(),
            Role::Receiving(incoming) => incoming.receiver.is_finished(),
            Role::Unconnected => true,
        };
        finished && !self.held
    }

    pub(super) fn stats(&self) -> Stats {
        match &self.role {
            Role::Sending(sender) => sender.stats(),
            Role::Receiving(incoming) => incoming.receiver.stats(),
            Role::Dialing(_) | Role::Unconnected => Stats::default(),
        }
    }

    fn act(&mut self, now: Nanos, wires: &mut Wires, packet: &mut Vec<u8>) -> Result<()> {
        let link = &mut self.link;
        match &mut self.role {
            Role::Dialing(dialing) => dialing.poll(now, wires, link, packet)?,
            Role::Sending(sender) => {
                while let Some(action) = sender.poll(now, packet) {
                    match action {
                        SenderAction::Control { path } => wires.send_control(link, Some(path), packet)?,
                        SenderAction::Fence { path, immediate } => wires.send_fence(link, path, immediate)?,
                        SenderAction::Replace { path } => {
                            sender.replaced(path, wires.replace_pair(link, path)?)
                        }
                        SenderAction::Join { path, remote } => wires.join_pair(link, path, remote)?,
                    }
                }
            }
            Role::Receiving(incoming) => {
                while let Some(action) = incoming.receiver.poll(now, packet) {
                    match action {
                        ReceiverAction::Control => wires.send_control(link, None, packet)?,
                        ReceiverAction::Replace { path, remote } => {
                            let pair = wires.replace_pair(link, path)?;
                            wires.join_pair(link, path, remote)?;
                            incoming.receiver.replaced(path, pair);
                        }
                    }
                }
            }
            Role::Unconnected => {}
        }
        Ok(())
    }

    fn wind_up(&mut self, end: End, wires: &mut Wires) {
        self.wound_up = true;
        wires.silence(&mut self.link);
        let (peer, waited) = (self.peer, Duration::from_nanos(self.timeout));
        let error = self.error.get_or_insert(match end {
            End::Closed => Error::Closed,
            End::TooLong { length, capacity } => Error::TooLong { length, capacity },
            End::Failed | End::PeerFailed => Error::PeerFailed { peer },
            End::PeerLost => Error::PeerLost { peer, waited },
            End::Stalled => Error::Stalled { peer, waited },
        });
        // After a plain close each lane has its own last acknowledgement to wait for.
        if let Some(siblings) = self.siblings.take().filter(|_| *error != Error::Closed) {
            siblings.iter().for_each(|(mailbox, token)| mailbox.fail(*token, error.clone()));
        }
        self.requests.drain(..).for_each(|pending| pending.finish(Err(error.clone())));
        if let Role::Receiving(incoming) = &self.role
            && incoming.confirmed
        {
            incoming.lobby.leave(incoming.place);
        }
    }
}
