//! The traffic patterns, and what is measured of them.

use std::time::Duration;

use super::fabric::mix;
use super::world::{Details, Fault, Notice, World};
use super::{Pattern, Report, Scenario};
use crate::{Config, Error, Result};

/// The most messages that a flow has posted at a time, as under NCCL.
const DEPTH: u64 = 32;

pub(super) fn run(scenario: &Scenario, config: &Config) -> Result<Report> {
    let mut run = Run {
        world: World::new(scenario, config, Details::default()),
        scenario,
        rng: fastrand::Rng::with_seed(mix(scenario.seed.wrapping_add(1))),
        flows: Vec::new(),
        hosts: vec![(0, Duration::ZERO); scenario.hosts()],
        start: Duration::ZERO,
        report: Report::default(),
    };
    let outcome = match scenario.pattern {
        Pattern::Permutation => run.permutation(),
        Pattern::AllToAll => run.all_to_all(),
        Pattern::AllReduce => run.all_reduce(),
        Pattern::Incast => run.incast(),
    };
    outcome.map_err(|problem| Error::Simulation { at: run.world.now(), problem })?;
    Ok(run.finish())
}

struct Run<'a> {
    world: World,
    scenario: &'a Scenario,
    rng: fastrand::Rng,
    /// The flows of long messages, which come first among the world's.
    flows: Vec<Flow>,
    /// The bytes that each host has received, and when the last came.
    hosts: Vec<(u64, Duration)>,
    start: Duration,
    report: Report,
}

/// How many of a flow's messages are yet to be sent, to be posted, and to arrive.
#[derive(Clone, Copy)]
struct Flow {
    unsent: u64,
    unposted: u64,
    awaited: u64,
}

impl Run<'_> {
    fn permutation(&mut self) -> Result<(), Fault> {
        for (from, to) in self.derangement().into_iter().enumerate() {
            self.connect(from, to, self.scenario.messages);
        }
        self.stream()
    }

    fn all_to_all(&mut self) -> Result<(), Fault> {
        let hosts = self.scenario.hosts();
        for (shift, from) in (1..hosts).flat_map(|shift| (0..hosts).map(move |from| (shift, from))) {
            self.connect(from, (from + shift) % hosts, self.scenario.messages);
        }
        self.stream()
    }

    /// A host passes a piece on when it has received the one of the step before.
    fn all_reduce(&mut self) -> Result<(), Fault> {
        let Scenario { leaves, hosts_per_leaf, messages, .. } = *self.scenario;
        let hosts = self.scenario.hosts();
        let host = |rank: usize| rank % leaves * hosts_per_leaf + rank % hosts / leaves;
        for rank in 0..hosts {
            self.connect(host(rank), host(rank + 1), 2 * (hosts as u64 - 1) * messages);
        }
        self.begin(messages)?;
        let mut left = hosts;
        while left > 0 {
            if let Notice::Received { flow, len } = self.world.next()? {
                left -= usize::from(self.receive(flow, len));
                self.send((flow + 1) % hosts);
            }
        }
        Ok(())
    }

    fn incast(&mut self) -> Result<(), Fault> {
        let Scenario { hosts_per_leaf, senders, short_size, base_rtt, messages, .. } = *self.scenario;
        let mut others: Vec<usize> = (hosts_per_leaf..self.scenario.hosts()).collect();
        self.rng.shuffle(&mut others);
        others[..senders].iter().for_each(|&from| self.connect(from, 0, messages));
        let short = self.world.connect(others[senders], 0);
        (0..DEPTH).for_each(|_| self.world.post(short, short_size));

        self.pause()?;
        let mut sent_at = self.world.now();
        self.world.send(short, short_size);
        while !matches!(self.world.next()?, Notice::Received { .. }) {}
        self.report.idle_latency = Some(self.world.now() - sent_at);
        while !matches!(self.world.next()?, Notice::Sent { .. }) {}

        self.begin(DEPTH)?;
        self.world.set_alarm(Duration::ZERO, 0);
        let mut left = senders;
        let mut short_is_out = false;
        while left > 0 || short_is_out {
            match self.world.next()? {
                Notice::Alarm(_) => {
                    sent_at = self.world.now();
                    short_is_out = true;
                    self.world.send(short, short_size);
                }
                Notice::Received { flow, .. } if flow == short => {
                    self.report.latencies.push(self.world.now() - sent_at);
                    self.world.post(short, short_size);
                    short_is_out = false;
                }
                // At random times, so that they do not fall in step with anything.
                Notice::Sent { flow } if flow == short => {
                    self.world.set_alarm(base_rtt.mul_f64(2.0 * self.rng.f64()), 0)
                }
                Notice::Received { flow, len } => left -= usize::from(self.receive(flow, len)),
                Notice::Sent { flow } => self.send(flow),
            }
        }
        Ok(())
    }

    /// A random pairing in which no host sends within its own leaf.
    fn derangement(&mut self) -> Vec<usize> {
        let hosts = self.scenario.hosts();
        let per_leaf = self.scenario.hosts_per_leaf;
        let mut to: Vec<usize> = (0..hosts).map(|from| (from + per_leaf) % hosts).collect();
        for _ in 0..16 * hosts {
            let a = self.rng.usize(..hosts);
            let b = self.rng.usize(..hosts);
            if to[a] / per_leaf != b / per_leaf && to[b] / per_leaf != a / per_leaf {
                to.swap(a, b);
            }
        }
        to
    }

    fn connect(&mut self, from: usize, to: usize, messages: u64) {
        let flow = self.world.connect(from, to);
        self.flows.push(Flow { unsent: messages, unposted: messages, awaited: messages });
        (0..DEPTH).for_each(|_| self.post(flow));
    }

    /// Lets the adverts arrive.
    fn pause(&mut self) -> Result<(), Fault> {
        self.world.set_alarm(4 * self.scenario.base_rtt, 0);
        while !matches!(self.world.next()?, Notice::Alarm(_)) {}
        Ok(())
    }

    fn begin(&mut self, depth: u64) -> Result<(), Fault> {
        self.pause()?;
        self.start = self.world.now();
        for flow in 0..self.flows.len() {
            (0..depth.min(self.flows[flow].unsent)).for_each(|_| self.send(flow));
        }
        Ok(())
    }

    /// Keeps every flow busy until all its messages have arrived.
    fn stream(&mut self) -> Result<(), Fault> {
        self.begin(DEPTH)?;
        let mut left = self.flows.len();
        while left > 0 {
            match self.world.next()? {
                Notice::Received { flow, len } => left -= usize::from(self.receive(flow, len)),
                Notice::Sent { flow } => self.send(flow),
                Notice::Alarm(_) => {}
            }
        }
        Ok(())
    }

    fn send(&mut self, flow: usize) {
        if let Some(unsent) = self.flows[flow].unsent.checked_sub(1) {
            self.flows[flow].unsent = unsent;
            self.world.send(flow, self.scenario.message_size);
        }
    }

    fn post(&mut self, flow: usize) {
        if let Some(unposted) = self.flows[flow].unposted.checked_sub(1) {
            self.flows[flow].unposted = unposted;
            self.world.post(flow, self.scenario.message_size);
        }
    }

    /// Says whether that was the flow's last message.
    fn receive(&mut self, flow: usize, len: u64) -> bool {
        let host = &mut self.hosts[self.world.receiver_of(flow)];
        *host = (host.0 + len, self.world.now());
        self.post(flow);
        self.flows[flow].awaited -= 1;
        self.flows[flow].awaited == 0
    }

    fn finish(mut self) -> Report {
        // An incast's short messages use the link too.
        self.hosts[0].0 += self.report.latencies.len() as u64 * self.scenario.short_size;
        let receivers =
            self.hosts.iter().filter(|host| host.0 > 0).map(|&(bytes, end)| (bytes, end - self.start));
        let mut report = self.report;
        report.elapsed = receivers.clone().map(|(_, time)| time).max().unwrap_or_default();
        report.goodputs = receivers.map(|(bytes, time)| 8.0 * bytes as f64 / time.as_secs_f64()).collect();
        report.goodputs.sort_by(f64::total_cmp);
        report.latencies.sort();
        Report { overflows: self.world.overflows(), stats: self.world.total_stats(), ..report }
    }
}
