//! A host as a receiver: writes land, messages complete, and grants and acknowledgements go out.

use super::{Body, Fault, Host, Notice, Timer, World};
use crate::protocol::ReceiverAction;
use crate::sim::fabric::{PICOS_PER_NANO, Packet};
use crate::sim::nic::Write;

impl World {
    pub(super) fn land(&mut self, index: u32, write: Write) -> Result<(), Fault> {
        let flow = &mut self.flows[index as usize];
        if !flow.pairs[usize::from(write.path)].1.accepts(&write) {
            return Ok(());
        }
        if let Some(memory) = flow.memory.as_mut()
            && write.source.len > 0
        {
            memory.write(write.address, write.source)?;
        }
        if let Some((immediate, len)) = write.completion {
            self.hosts[flow.to as usize]
                .completions
                .push_back((index, write.path, write.pair, immediate, len));
            let delay = self.rng.u64(self.details.completion_delay / 2..=self.details.completion_delay);
            self.fabric.set_timer(self.fabric.now + delay, Timer::Completion(flow.to));
        }
        Ok(())
    }

    /// Software sees the host's oldest completion, unless its queue pair has been destroyed since.
    pub(super) fn complete(&mut self, host: u32) -> Result<(), Fault> {
        let (index, path, pair, immediate, len) =
            self.hosts[host as usize].completions.pop_front().ok_or("a completion is missing")?;
        let now = self.nanos();
        let flow = &mut self.flows[index as usize];
        if flow.pairs[usize::from(path)].1.number == pair {
            let _ = flow.receiver.handle_write(now, path, immediate, len);
            self.drive_receiver(index)?;
        }
        Ok(())
    }

    pub(super) fn drive_receiver(&mut self, index: u32) -> Result<(), Fault> {
        let flow = &mut self.flows[index as usize];
        while let Some(len) = flow.receiver.poll_completed() {
            flow.memory.as_mut().map_or(Ok(()), |memory| memory.complete(len))?;
            flow.received += 1;
            self.notices.push_back(Notice::Received { flow: index as usize, len });
        }
        let host = flow.to;
        self.hosts[host as usize].grants.note(index, &mut flow.receiver);
        self.grant(host)?;
        self.reply(index)
    }

    pub(super) fn grant(&mut self, host: u32) -> Result<(), Fault> {
        let now = self.nanos();
        while let Some(index) = self.hosts[host as usize].grants.poll(now) {
            self.hosts[host as usize].grants.serve(now, index, &mut self.flows[index as usize].receiver);
            self.reply(index)?;
        }
        let Host { grants, grant_timer, .. } = &mut self.hosts[host as usize];
        let at = grants.deadline().saturating_mul(PICOS_PER_NANO);
        if at < *grant_timer {
            *grant_timer = at;
            self.fabric.set_timer(at, Timer::Grant(host));
        }
        Ok(())
    }

    fn reply(&mut self, index: u32) -> Result<(), Fault> {
        let now = self.nanos();
        let flow = &mut self.flows[index as usize];
        while let Some(action) = flow.receiver.poll(now, &mut self.packet) {
            match action {
                ReceiverAction::Control => self.fabric.send(Packet {
                    from: flow.to,
                    to: flow.from,
                    // Queue pairs have no way back, so an engine answers through any of its datagram pairs.
                    entropy: !if flow.pairs.is_empty() { flow.reply_path.into() } else { self.rng.u32(..16) },
                    payload: self.packet.len() as u32,
                    body: (index, Body::ToSender(self.packet[..].into())),
                }),
                ReceiverAction::Replace { path, .. } => {
                    let responder = &mut flow.pairs[usize::from(path)].1;
                    let pair = if self.details.skip_resets { responder.number } else { responder.replace() };
                    flow.receiver.replaced(path, pair);
                }
            }
        }
        if let Some(end) = flow.receiver.end() {
            return Err(format!("host {} lost its flow from host {} ({end:?})", flow.to, flow.from));
        }
        let deadline = flow.receiver.deadline();
        self.set_flow_timer(index, deadline);
        Ok(())
    }
}
