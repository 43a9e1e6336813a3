//! A connection each way between every two ranks.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use crate::cli::{Failure, Outcome};
use crate::{Buffer, Connecting, Listener, Receiver, Request, Result, Sender, Transport};

const LONGEST_INTRODUCTION: usize = 4096;

pub(super) struct Mesh {
    pub(super) rank: usize,
    pub(super) transport: Transport,
    senders: BTreeMap<usize, Sender>,
    receivers: BTreeMap<usize, Receiver>,
}

impl Mesh {
    /// Each rank tells the others who it is and what `plan` it has, which must be the same everywhere.
    pub(super) fn join(
        transport: Transport,
        listener: &Listener,
        rank: usize,
        peers: &[SocketAddr],
        plan: &str,
        timeout: Duration,
    ) -> Outcome<Self> {
        let others = || (0..peers.len()).filter(move |&other| other != rank);
        let attempts: Vec<Connecting> =
            others().map(|other| transport.start_connect(peers[other])).collect::<Result<_>>()?;
        let senders = others()
            .zip(attempts)
            .map(|(other, attempt)| Ok((other, attempt.wait()?)))
            .collect::<Result<_>>()?;
        let mut mesh = Self { rank, transport, senders, receivers: BTreeMap::new() };

        let introduction = format!("{rank} {plan}");
        let sent: Vec<Request> =
            others().map(|other| mesh.send_bytes(other, introduction.as_bytes())).collect::<Result<_>>()?;
        let mut disagreement = None;
        while let Some(missing) = others().find(|other| !mesh.receivers.contains_key(other)) {
            let absent = || {
                Failure::new(format!(
                    "rank {missing} has not joined in {timeout:?}; do all have the same --peers?"
                ))
            };
            let mut receiver = listener.accept_within(timeout)?.ok_or_else(absent)?;
            let request = receiver.receive(mesh.transport.allocate(LONGEST_INTRODUCTION)?);
            let said = request.is_done_within(timeout).then(|| request.wait()).ok_or_else(absent)??;
            let said = String::from_utf8_lossy(&said);
            let (other, theirs) = said.split_once(' ').unwrap_or_default();
            let other = other
                .parse()
                .ok()
                .filter(|other| mesh.senders.contains_key(other) && !mesh.receivers.contains_key(other));
            let other = other.ok_or_else(|| {
                Failure::bad_input(format!("{} is no rank that is still missing", receiver.peer().ip()))
            })?;
            if theirs != plan {
                disagreement =
                    Some(format!("rank {other} runs {}, and this one {plan}", theirs.escape_debug()));
            }
            mesh.receivers.insert(other, receiver);
        }
        // Even then the others are let to hear of it, so that each can name the cause.
        let delivered = sent.into_iter().try_for_each(|request| request.wait().map(drop));
        disagreement.map_or(Ok(()), |message| Err(Failure::bad_input(message)))?;
        delivered?;
        Ok(mesh)
    }

    pub(super) fn ranks(&self) -> usize {
        self.senders.len() + 1
    }

    /// The rank that is `steps` further round the ring.
    pub(super) fn after(&self, steps: usize) -> usize {
        (self.rank + steps) % self.ranks()
    }

    /// The rank that is `steps` back, for up to one round.
    pub(super) fn before(&self, steps: usize) -> usize {
        self.after(self.ranks() - steps)
    }

    pub(super) fn send(&mut self, to: usize, buffer: Buffer) -> Request {
        self.senders.get_mut(&to).expect("another rank").send(buffer)
    }

    pub(super) fn receive(&mut self, from: usize, buffer: Buffer) -> Request {
        self.receivers.get_mut(&from).expect("another rank").receive(buffer)
    }

    /// Gives every rank's two numbers, in no order. No rank returns before all have called it.
    pub(super) fn share(&mut self, own: [u64; 2]) -> Result<Vec<[u64; 2]>> {
        let bytes = own.map(u64::to_le_bytes);
        let mut requests = Vec::new();
        for step in 1..self.ranks() {
            let buffer = self.transport.allocate(size_of_val(&bytes))?;
            requests.push((
                self.receive(self.before(step), buffer),
                self.send_bytes(self.after(step), bytes.as_flattened())?,
            ));
        }
        let mut all = vec![own];
        for (received, sent) in requests {
            let received = received.wait()?;
            let _ = sent.wait()?;
            let numbers = received.as_chunks().0;
            all.push(std::array::from_fn(|index| numbers.get(index).copied().map_or(0, u64::from_le_bytes)));
        }
        Ok(all)
    }

    fn send_bytes(&mut self, to: usize, bytes: &[u8]) -> Result<Request> {
        let mut buffer = self.transport.allocate(bytes.len())?;
        buffer.copy_from_slice(bytes);
        Ok(self.send(to, buffer))
    }
}
