//! A host as a sender: its flows take turns on its link, and their chunks become packets.

use super::{Body, Fault, Flow, Notice, Timer, World};
use crate::protocol::wire::DATA_HEADER;
use crate::protocol::{Chunk, Mode, SenderAction};
use crate::sim::fabric::Packet;
use crate::sim::memory::Source;
use crate::sim::nic::Write;

impl World {
    pub(super) fn drive_sender(&mut self, index: u32) -> Result<(), Fault> {
        let now = self.nanos();
        while let Some(action) = self.flows[index as usize].sender.poll(now, &mut self.packet) {
            let flow = &mut self.flows[index as usize];
            match action {
                SenderAction::Control { path } => {
                    let body = Body::ToReceiver(path, self.packet[..].into());
                    self.transmit(index, path.into(), self.packet.len() as u32, body);
                }
                SenderAction::Fence { path, immediate } => {
                    self.write(index, path, 0, Source { message: 0, offset: 0, len: 0 }, immediate)?;
                }
                SenderAction::Replace { path } => {
                    flow.pairs[usize::from(path)].0.remote = None;
                    flow.sender.replaced(path, 0);
                }
                SenderAction::Join { path, remote } => flow.pairs[usize::from(path)].0.remote = Some(remote),
            }
        }
        let flow = &mut self.flows[index as usize];
        while flow.sender.poll_completed() {
            flow.sent += 1;
            self.notices.push_back(Notice::Sent { flow: index as usize });
        }
        if flow.sent > flow.received {
            return Err(format!("message {} was reported sent before it had arrived", flow.received));
        }
        if let Some(end) = flow.sender.end() {
            return Err(format!("host {} lost its flow to host {} ({end:?})", flow.from, flow.to));
        }
        if !std::mem::replace(&mut flow.ready, true) {
            self.hosts[flow.from as usize].ready.push_back(index);
        }
        let host = flow.from;
        let deadline = flow.sender.deadline();
        self.set_flow_timer(index, deadline);
        self.fill_link(host)
    }

    /// Takes chunks from the host's flows in turn, while less than one waits for the link.
    pub(super) fn fill_link(&mut self, host: u32) -> Result<(), Fault> {
        let slack = self.fabric.time(self.terms.chunk.into()) / 2;
        while let Some(&index) = self.hosts[host as usize].ready.front() {
            let room_at = self.fabric.busy_until(host).saturating_sub(slack);
            if room_at > self.fabric.now {
                if std::mem::replace(&mut self.hosts[host as usize].link_timer, room_at) != room_at {
                    self.fabric.set_timer(room_at, Timer::Link(host));
                }
                break;
            }
            let now = self.nanos();
            let flow = &mut self.flows[index as usize];
            let ready = &mut self.hosts[host as usize].ready;
            let chunk = flow.sender.poll_chunk(now);
            ready.pop_front();
            ready.extend(chunk.map(|_| index));
            flow.ready = chunk.is_some();
            let deadline = flow.sender.deadline();
            self.set_flow_timer(index, deadline);
            chunk.map_or(Ok(()), |chunk| self.launch(index, &chunk))?;
        }
        Ok(())
    }

    fn launch(&mut self, index: u32, chunk: &Chunk) -> Result<(), Fault> {
        let message = self.flows[index as usize].sent + chunk.buffer as u64;
        if self.terms.mode == Mode::Write {
            let source = Source { message, offset: chunk.offset, len: chunk.len };
            return self.write(index, chunk.path, chunk.target.address, source, chunk.immediate());
        }
        for datagram in chunk.datagrams() {
            let source = Source { message, offset: datagram.offset, len: datagram.len };
            let payload = DATA_HEADER as u32 + datagram.len;
            self.transmit(
                index,
                chunk.path.into(),
                payload,
                Body::Datagram(chunk.path, datagram.header, source),
            );
        }
        Ok(())
    }

    fn write(
        &mut self,
        index: u32,
        path: u8,
        address: u64,
        whole: Source,
        immediate: u32,
    ) -> Result<(), Fault> {
        let packets = whole.len.div_ceil(self.mtu).max(1);
        let requester = &mut self.flows[index as usize].pairs[usize::from(path)].0;
        let pair = requester.remote.ok_or("a write was posted to a queue pair that is not connected")?;
        let first_psn = requester.psn;
        requester.psn += packets;
        for packet in 0..packets {
            let within = u64::from(packet * self.mtu);
            let len = (whole.len - packet * self.mtu).min(self.mtu);
            let write = Write {
                path,
                pair,
                psn: first_psn + packet,
                first: packet == 0,
                address: address + within,
                source: Source { offset: whole.offset + within, len, ..whole },
                completion: (packet + 1 == packets).then_some((immediate, whole.len)),
            };
            // Each queue pair hashes on its own, and apart from the control packets.
            self.transmit(index, (pair + 1) << 8 | u32::from(path), len, Body::Write(write));
        }
        Ok(())
    }

    fn transmit(&mut self, index: u32, entropy: u32, payload: u32, body: Body) {
        let Flow { from, to, .. } = self.flows[index as usize];
        self.fabric.send(Packet { from, to, entropy, payload, body: (index, body) });
    }
}
