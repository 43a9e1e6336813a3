//! The hosts: it drives each flow's sender and receiver as an engine would, and puts their packets on the fabric.

use std::collections::VecDeque;
use std::time::Duration;

use super::Scenario;
use super::fabric::{Arrival, Fabric, PICOS_PER_NANO, Packet, Picos, mix, picos};
use super::memory::{Memory, Source};
use super::nic::{Requester, Responder, Write};
use crate::congestion::Setup;
use crate::protocol::wire::{self, DATA_HEADER, DataHeader};
use crate::protocol::{
    Advert, Chunk, Downlink, Grants, Mode, NEVER, Nanos, Receiver, ReceiverAction, Sender, SenderAction,
    Terms,
};
use crate::rdma::Target;
use crate::{Config, Stats};

/// What went wrong in a run.
pub(super) type Fault = String;

/// What a workload sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Notice {
    Received { flow: usize, len: u64 },
    Sent { flow: usize },
    Alarm(usize),
}

#[derive(Clone, Debug)]
enum Body {
    ToSender(Box<[u8]>),
    ToReceiver(u8, Box<[u8]>),
    Datagram(u8, DataHeader, Source),
    Write(Write),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Timer {
    Flow(u32),
    /// The host's link has room, or its next grant is due.
    Link(u32),
    Grant(u32),
    /// Software sees the host's oldest completion.
    Completion(u32),
    SpineFailure,
    Alarm(u32),
}

struct Flow {
    from: u32,
    to: u32,
    sender: Sender,
    receiver: Receiver,
    /// Each path's queue pairs, if chunks are writes.
    pairs: Vec<(Requester, Responder)>,
    memory: Option<Memory>,
    /// The messages that each end has completed.
    sent: u64,
    received: u64,
    /// The path of the latest packet to the receiver, by whose reverse it answers.
    reply_path: u8,
    /// Whether it waits for its turn on the link.
    ready: bool,
    timer: Picos,
}

struct Host {
    ready: VecDeque<u32>,
    grants: Grants<u32>,
    /// Writes that have landed: flow, path, queue pair, immediate and length.
    completions: VecDeque<(u32, u8, u32, u32, u32)>,
    link_timer: Picos,
    grant_timer: Picos,
}

/// What a stress run varies beyond its scenario.
#[derive(Clone, Copy, Debug)]
pub(super) struct Details {
    /// Whether buffers have real bytes.
    pub(super) verify: bool,
    pub(super) first: u64,
    /// The longest time between a write's landing and software's seeing it.
    pub(super) completion_delay: Picos,
    /// Keeps a queue pair that should be destroyed, to show that the checks can fail.
    pub(super) skip_resets: bool,
}

impl Default for Details {
    fn default() -> Self {
        Self { verify: false, first: 1 << 32, completion_delay: 200 * PICOS_PER_NANO, skip_resets: false }
    }
}

pub(super) struct World {
    fabric: Fabric<(u32, Body), Timer>,
    config: Config,
    details: Details,
    terms: Terms,
    mtu: u32,
    link_rate: u64,
    base_rtt: Nanos,
    hosts: Vec<Host>,
    flows: Vec<Flow>,
    notices: VecDeque<Notice>,
    packet: Vec<u8>,
    rng: fastrand::Rng,
}

impl World {
    pub(super) fn new(scenario: &Scenario, config: &Config, details: Details) -> Self {
        let mut fabric = Fabric::new(scenario);
        let (mode, chunk) = Mode::fit(config.data_path.writes(), scenario.mtu, config.chunk_size as u32);
        let base_rtt = picos(scenario.base_rtt) / PICOS_PER_NANO;
        let nanos = |bytes| fabric.time(bytes) / PICOS_PER_NANO;
        let tick = (base_rtt / 4).max(nanos(chunk.into()));
        let terms = Terms {
            own_token: 0,
            peer_token: 0,
            first: details.first,
            mode,
            chunk,
            paths: config.paths,
            credited: false,
            buffer: u64::MAX,
            timeout: config.timeout.as_nanos() as Nanos,
            tick,
            // Longer than a round trip through full queues.
            min_path_timeout: 2 * base_rtt + 6 * nanos(scenario.queue),
        };
        let link_rate = config.link_rate.unwrap_or(scenario.link_rate);
        let host = |_| Host {
            ready: VecDeque::new(),
            grants: Grants::new(Downlink::new(link_rate, tick)),
            completions: VecDeque::new(),
            link_timer: NEVER,
            grant_timer: NEVER,
        };
        if let Some(at) = scenario.spine_failure {
            fabric.set_timer(picos(at), Timer::SpineFailure);
        }
        Self {
            fabric,
            config: config.clone(),
            details,
            terms,
            mtu: scenario.mtu,
            link_rate,
            base_rtt,
            hosts: (0..scenario.hosts()).map(host).collect(),
            flows: Vec::new(),
            notices: VecDeque::new(),
            packet: Vec::new(),
            rng: fastrand::Rng::with_seed(mix(!scenario.seed)),
        }
    }

    pub(super) fn now(&self) -> Duration {
        Duration::from_nanos(self.nanos())
    }

    pub(super) fn overflows(&self) -> u64 {
        self.fabric.overflows
    }

    pub(super) fn spine(&mut self, spine: usize) -> &mut super::fabric::Spine {
        &mut self.fabric.spines[spine]
    }

    pub(super) fn sender_stats(&self, flow: usize) -> Stats {
        self.flows[flow].sender.stats()
    }

    /// All senders' counters, without those of the paths.
    pub(super) fn total_stats(&self) -> Stats {
        let mut total = Stats::default();
        (0..self.flows.len())
            .for_each(|flow| total.add(Stats { paths: Vec::new(), ..self.sender_stats(flow) }));
        total
    }

    pub(super) fn receiver_of(&self, flow: usize) -> usize {
        self.flows[flow].to as usize
    }

    /// Adds a flow whose handshake is done. Flows are numbered from zero.
    pub(super) fn connect(&mut self, from: usize, to: usize) -> usize {
        let control =
            (self.config.control)(&Setup { chunk_size: self.terms.chunk.into(), link_rate: self.link_rate });
        let (own_token, peer_token) = (self.rng.u64(..), self.rng.u64(..));
        let terms = Terms { own_token, peer_token, credited: control.is_receiver_driven(), ..self.terms };
        let pairs = if terms.mode == Mode::Write { terms.paths } else { 0 };
        self.flows.push(Flow {
            from: from as u32,
            to: to as u32,
            sender: Sender::new(self.nanos(), terms, self.base_rtt, control, (self.config.choice)()),
            receiver: Receiver::new(
                self.nanos(),
                Terms { own_token: peer_token, peer_token: own_token, ..terms },
            ),
            pairs: vec![(Requester { remote: Some(0), psn: 0 }, Responder::default()); pairs],
            memory: self.details.verify.then(Memory::default),
            sent: 0,
            received: 0,
            reply_path: 0,
            ready: false,
            timer: NEVER,
        });
        self.wake(self.flows.len() - 1);
        self.flows.len() - 1
    }

    pub(super) fn send(&mut self, index: usize, len: u64) {
        let flow = &mut self.flows[index];
        flow.memory.iter_mut().for_each(|memory| memory.send(len));
        flow.sender.push(len);
        self.wake(index);
    }

    pub(super) fn post(&mut self, index: usize, capacity: u64) {
        let flow = &mut self.flows[index];
        let address = flow.memory.as_mut().map_or(0, |memory| memory.post(capacity));
        flow.receiver.post(Advert { capacity, target: Target { address, key: 0 } });
        self.wake(index);
    }

    pub(super) fn set_alarm(&mut self, after: Duration, alarm: usize) {
        self.fabric.set_timer(self.fabric.now + picos(after), Timer::Alarm(alarm as u32));
    }

    /// Runs until the workload has something to see.
    pub(super) fn next(&mut self) -> Result<Notice, Fault> {
        loop {
            if let Some(notice) = self.notices.pop_front() {
                return Ok(notice);
            }
            match self.fabric.advance().ok_or("nothing is left to happen")? {
                Arrival::Packet(packet) => self.deliver(packet.body.0, packet.body.1)?,
                Arrival::Timer(timer) => self.fire(timer)?,
            }
        }
    }

    fn nanos(&self) -> Nanos {
        self.fabric.now / PICOS_PER_NANO
    }

    fn wake(&mut self, flow: usize) {
        self.set_flow_timer(flow as u32, 0);
    }

    /// A timer that is superseded still fires, and is then told apart by its time.
    fn set_flow_timer(&mut self, index: u32, deadline: Nanos) {
        let at = deadline.saturating_mul(PICOS_PER_NANO).max(self.fabric.now);
        if at < self.flows[index as usize].timer {
            self.flows[index as usize].timer = at;
            self.fabric.set_timer(at, Timer::Flow(index));
        }
    }

    fn fire(&mut self, timer: Timer) -> Result<(), Fault> {
        let now = self.fabric.now;
        match timer {
            Timer::Flow(index) if self.flows[index as usize].timer == now => {
                self.flows[index as usize].timer = NEVER;
                self.drive_receiver(index)?;
                self.drive_sender(index)?;
            }
            Timer::Link(host) if self.hosts[host as usize].link_timer == now => {
                self.hosts[host as usize].link_timer = NEVER;
                self.fill_link(host)?;
            }
            Timer::Grant(host) if self.hosts[host as usize].grant_timer == now => {
                self.hosts[host as usize].grant_timer = NEVER;
                self.grant(host)?;
            }
            Timer::Completion(host) => {
                let (index, path, pair, immediate, len) =
                    self.hosts[host as usize].completions.pop_front().ok_or("a completion is missing")?;
                let (now, flow) = (self.nanos(), &mut self.flows[index as usize]);
                if flow.pairs[usize::from(path)].1.number == pair {
                    let _ = flow.receiver.handle_write(now, path, immediate, len);
                    self.drive_receiver(index)?;
                }
            }
            Timer::SpineFailure => self.spine(0).down = true,
            Timer::Alarm(alarm) => self.notices.push_back(Notice::Alarm(alarm as usize)),
            Timer::Flow(_) | Timer::Link(_) | Timer::Grant(_) => {}
        }
        Ok(())
    }

    fn deliver(&mut self, index: u32, body: Body) -> Result<(), Fault> {
        static PAYLOAD: [u8; 1 << 16] = [0; 1 << 16];
        fn parse(bytes: &[u8]) -> Result<wire::Packet<'_>, Fault> {
            Ok(wire::parse(bytes).ok_or("a packet does not parse")?.1)
        }
        let (now, flow) = (self.nanos(), &mut self.flows[index as usize]);
        match body {
            Body::ToSender(bytes) => {
                let _ = flow.sender.handle(now, &parse(&bytes)?);
                return self.drive_sender(index);
            }
            Body::ToReceiver(path, bytes) => {
                flow.reply_path = path;
                let _ = flow.receiver.handle(now, &parse(&bytes)?);
            }
            Body::Datagram(path, header, source) => {
                flow.reply_path = path;
                let packet = wire::Packet::Data(&header.data, &PAYLOAD[..source.len as usize]);
                if let (Ok(Some(place)), Some(memory)) =
                    (flow.receiver.handle(now, &packet), &mut flow.memory)
                {
                    memory.write(memory.address(place.buffer) + place.offset, source)?;
                }
            }
            Body::Write(write) => return self.land(index, write),
        }
        self.drive_receiver(index)
    }

    fn land(&mut self, index: u32, write: Write) -> Result<(), Fault> {
        let flow = &mut self.flows[index as usize];
        if !flow.pairs[usize::from(write.path)].1.accepts(&write) {
            return Ok(());
        }
        if let Some(memory) = flow.memory.as_mut().filter(|_| write.source.len > 0) {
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

    fn drive_receiver(&mut self, index: u32) -> Result<(), Fault> {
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

    fn grant(&mut self, host: u32) -> Result<(), Fault> {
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
        let (now, flow) = (self.nanos(), &mut self.flows[index as usize]);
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

    fn drive_sender(&mut self, index: u32) -> Result<(), Fault> {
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
        let (host, deadline) = (flow.from, flow.sender.deadline());
        self.set_flow_timer(index, deadline);
        self.fill_link(host)
    }

    /// Takes chunks from the host's flows in turn, while less than one waits for the link.
    fn fill_link(&mut self, host: u32) -> Result<(), Fault> {
        let slack = self.fabric.time(self.terms.chunk.into()) / 2;
        while let Some(&index) = self.hosts[host as usize].ready.front() {
            let room_at = self.fabric.busy_until(host).saturating_sub(slack);
            if room_at > self.fabric.now {
                if std::mem::replace(&mut self.hosts[host as usize].link_timer, room_at) != room_at {
                    self.fabric.set_timer(room_at, Timer::Link(host));
                }
                break;
            }
            let (now, flow, ready) =
                (self.nanos(), &mut self.flows[index as usize], &mut self.hosts[host as usize].ready);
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
            let (within, len) = (u64::from(packet * self.mtu), (whole.len - packet * self.mtu).min(self.mtu));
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
