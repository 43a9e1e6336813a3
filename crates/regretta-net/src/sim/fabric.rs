//! The links and switches, and the clock. It moves packets and knows nothing of what they hold.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use slab::Slab;

use super::Scenario;

/// Picoseconds: a short packet takes under two nanoseconds at 400 Gbit/s.
pub(super) type Picos = u64;

pub(super) const PICOS_PER_NANO: Picos = 1000;

/// Ethernet's preamble, gap and framing, IP, UDP and RoCE's header.
const HEADERS: u32 = 82;

#[derive(Clone, Debug)]
pub(super) struct Packet<B> {
    pub(super) from: u32,
    pub(super) to: u32,
    /// Stands for the addresses and ports that ECMP hashes.
    pub(super) entropy: u32,
    pub(super) payload: u32,
    pub(super) body: B,
}

/// What the hosts must deal with.
pub(super) enum Arrival<B, T> {
    Packet(Packet<B>),
    Timer(T),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Event<T> {
    /// The first packet on this port's link reaches the far end.
    Link(u32),
    /// A packet that was held back reaches its first switch.
    Held(u32),
    Timer(T),
}

/// A port with its queue and its link. The queue is implicit in the time up to which the port is busy.
struct Port<B> {
    busy_until: Picos,
    packets: VecDeque<(Picos, Packet<B>)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spine {
    pub(super) down: bool,
    /// The leaf whose link to it is down, both ways.
    pub(super) cut: Option<usize>,
    /// Added to its links' delay. Packets keep their order when it changes.
    pub(super) delay: Picos,
}

pub(super) struct Fabric<B, T> {
    pub(super) now: Picos,
    pub(super) spines: Vec<Spine>,
    pub(super) overflows: u64,
    scenario: Scenario,
    picos_per_byte: f64,
    link_delay: Picos,
    /// From the hosts, from the leaves up, from the spines, and from the leaves down.
    ports: Vec<Port<B>>,
    held: Slab<Packet<B>>,
    events: BinaryHeap<Reverse<(Picos, Event<T>)>>,
    rng: fastrand::Rng,
}

impl<B: Clone, T: Ord + Copy> Fabric<B, T> {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let ports = 2 * scenario.hosts() + 2 * scenario.leaves * scenario.spines;
        Self {
            now: 0,
            spines: vec![Spine::default(); scenario.spines],
            overflows: 0,
            scenario: scenario.clone(),
            picos_per_byte: 8e12 / scenario.link_rate as f64,
            link_delay: picos(scenario.base_rtt) / 8,
            ports: (0..ports).map(|_| Port { busy_until: 0, packets: VecDeque::new() }).collect(),
            held: Slab::new(),
            events: BinaryHeap::new(),
            rng: fastrand::Rng::with_seed(mix(scenario.seed)),
        }
    }

    /// The time that `bytes` take to leave a port.
    pub(super) fn time(&self, bytes: u64) -> Picos {
        (bytes as f64 * self.picos_per_byte) as Picos
    }

    /// When all that `host` has sent will have left it.
    pub(super) fn busy_until(&self, host: u32) -> Picos {
        self.ports[host as usize].busy_until
    }

    pub(super) fn send(&mut self, packet: Packet<B>) {
        self.transmit(packet.from as usize, packet, 0);
    }

    pub(super) fn set_timer(&mut self, at: Picos, timer: T) {
        self.events.push(Reverse((at.max(self.now), Event::Timer(timer))));
    }

    /// Moves the clock to the next thing that a host sees.
    pub(super) fn advance(&mut self) -> Option<Arrival<B, T>> {
        let hosts = self.scenario.hosts();
        let links = self.scenario.leaves * self.scenario.spines;
        loop {
            let event;
            Reverse((self.now, event)) = self.events.pop()?;
            let port = match event {
                Event::Timer(timer) => return Some(Arrival::Timer(timer)),
                Event::Held(index) => {
                    let packet = self.held.remove(index as usize);
                    self.enter_leaf(packet);
                    continue;
                }
                Event::Link(port) => port as usize,
            };
            let (_, packet) = self.ports[port].packets.pop_front()?;
            if let Some(&(at, _)) = self.ports[port].packets.front() {
                self.events.push(Reverse((at, event)));
            }
            if port < hosts {
                self.enter_fabric(packet);
            } else if port < hosts + links {
                let spine = (port - hosts) % self.scenario.spines;
                let Spine { down, cut, delay } = self.spines[spine];
                if !down && ![packet.from, packet.to].iter().any(|&host| cut == Some(self.leaf(host))) {
                    let port = hosts + links + spine * self.scenario.leaves + self.leaf(packet.to);
                    self.enqueue(port, packet, delay);
                }
            } else if port < hosts + 2 * links {
                self.enqueue(hosts + 2 * links + packet.to as usize, packet, 0);
            } else {
                return Some(Arrival::Packet(packet));
            }
        }
    }

    fn leaf(&self, host: u32) -> usize {
        host as usize / self.scenario.hosts_per_leaf
    }

    fn happens(&mut self, probability: f64) -> bool {
        probability > 0.0 && self.rng.f64() < probability
    }

    fn enter_fabric(&mut self, packet: Packet<B>) {
        if self.happens(self.scenario.duplication) {
            self.hold(packet.clone());
        }
        if self.happens(self.scenario.reordering) {
            self.hold(packet);
        } else if !self.happens(self.scenario.loss) {
            self.enter_leaf(packet);
        }
    }

    fn hold(&mut self, packet: Packet<B>) {
        let at = self.now + self.rng.u64(..=4 * picos(self.scenario.base_rtt));
        self.events.push(Reverse((at, Event::Held(self.held.insert(packet) as u32))));
    }

    fn enter_leaf(&mut self, packet: Packet<B>) {
        let leaf = self.leaf(packet.from);
        let spines = self.scenario.spines;
        let port = if leaf == self.leaf(packet.to) {
            self.scenario.hosts() + 2 * self.scenario.leaves * spines + packet.to as usize
        } else {
            let flow = u64::from(packet.from) << 48 ^ u64::from(packet.to) << 32 ^ u64::from(packet.entropy);
            self.scenario.hosts()
                + leaf * spines
                + (mix(flow ^ mix(self.scenario.seed)) % spines as u64) as usize
        };
        self.enqueue(port, packet, 0);
    }

    fn enqueue(&mut self, port: usize, packet: Packet<B>, delay: Picos) {
        let room = self.scenario.queue.saturating_sub((packet.payload + HEADERS).into());
        if self.ports[port].busy_until > self.now + self.time(room) {
            self.overflows += 1;
        } else {
            self.transmit(port, packet, delay);
        }
    }

    fn transmit(&mut self, index: usize, packet: Packet<B>, delay: Picos) {
        let time = self.time((packet.payload + HEADERS).into());
        let port = &mut self.ports[index];
        port.busy_until = port.busy_until.max(self.now) + time;
        let at = port.busy_until + self.link_delay + delay;
        match port.packets.back() {
            Some(&(last, _)) => port.packets.push_back((at.max(last), packet)),
            None => {
                port.packets.push_back((at, packet));
                self.events.push(Reverse((at, Event::Link(index as u32))));
            }
        }
    }
}

pub(super) fn picos(time: std::time::Duration) -> Picos {
    time.as_nanos() as Picos * PICOS_PER_NANO
}

/// A hash in which every bit depends on every other.
pub(super) fn mix(value: u64) -> u64 {
    fastrand::Rng::with_seed(value.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)).u64(..)
}
