//! Small runs under every fault at once, with every byte checked. The seed picks all the settings.

use std::collections::VecDeque;
use std::time::Duration;

use super::fabric::{mix, picos};
use super::world::{Details, Fault, Notice, World};
use super::{Pattern, Scenario};
use crate::{Config, DataPath, Error, Result, Stats};

/// Each flow's messages: over five times round the 7 bits of an immediate.
const MESSAGES: usize = 700;

/// Two flows share a sender, two a receiver, and two run against each other.
const FLOWS: [(usize, usize); 4] = [(0, 2), (0, 3), (1, 2), (2, 0)];

/// Alarms below this are a flow's receiver posting, then its sender sending, then a spine changing.
const SENDS: usize = FLOWS.len();
const FAULTS: usize = 2 * FLOWS.len();

/// The flows hang if none sends a chunk for this long. One that sends and gets nowhere fails by its own timeout. A whole
/// run has no limit, since under this much jitter Swift may send one chunk in a hundred round trips.
const HANG: Duration = Duration::from_secs(10);

/// Gives the senders' counters, or the first thing that went wrong.
pub(crate) fn run(seed: u64) -> Result<Stats> {
    run_with(seed, false)
}

pub(super) fn run_with(seed: u64, skip_resets: bool) -> Result<Stats> {
    let mut rng = fastrand::Rng::with_seed(mix(seed));
    let scenario = scenario(&mut rng, seed);
    let config = config(&mut rng)?;
    let details = Details {
        verify: true,
        // Every counter on the wire, of 7, 8, 23 or 32 bits, wraps early in the run.
        first: (rng.u64(2..1000) << 32) - rng.u64(1..300),
        completion_delay: picos(scenario.base_rtt) * pick(&mut rng, &[0, 1, 4, 16]) / 4,
        skip_resets,
    };
    let chunk = config.chunk_for(scenario.mtu as usize);
    let mut stress =
        Stress { world: World::new(&scenario, &config, details), scenario, rng, flows: Vec::new() };
    stress.run(chunk.into()).map_err(|problem| Error::Simulation {
        at: stress.world.now(),
        problem: format!("with seed {seed}, {problem}"),
    })?;
    Ok(stress.world.total_stats())
}

fn pick<T: Copy>(rng: &mut fastrand::Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

fn scenario(rng: &mut fastrand::Rng, seed: u64) -> Scenario {
    Scenario {
        leaves: 2,
        hosts_per_leaf: 2,
        spines: pick(rng, &[2, 4]),
        link_rate: pick(rng, &[1, 10, 100]) * 1_000_000_000,
        queue: pick(rng, &[4_000, 20_000, 200_000]),
        // Far below any real one, so that few bytes make many packets.
        mtu: pick(rng, &[100, 162, 600]),
        loss: pick(rng, &[0.0, 0.002, 0.02, 0.1]),
        duplication: pick(rng, &[0.0, 0.02, 0.2]),
        reordering: pick(rng, &[0.0, 0.002, 0.05]),
        seed,
        ..Scenario::new(Pattern::Permutation)
    }
}

fn config(rng: &mut fastrand::Rng) -> Result<Config> {
    Config::default()
        .data_path(pick(rng, &[DataPath::Udp, DataPath::Uc]))
        .paths(pick(rng, &[1, 2, 7, 64, 256]))
        .chunk_size(pick(rng, &[256, 300, 512]))
        .congestion_control_named(pick(rng, &["cubic", "swift", "eqds"]))?
        .path_choice_named(pick(rng, &["two-choices", "two-choices", "round-robin", "single"]))
}

struct Stress {
    world: World,
    scenario: Scenario,
    rng: fastrand::Rng,
    flows: Vec<Remaining>,
}

/// The messages that a flow has yet to send, and the buffers that it has yet to post.
struct Remaining {
    lens: VecDeque<u64>,
    capacities: VecDeque<u64>,
}

impl Stress {
    fn run(&mut self, chunk: u64) -> Result<(), Fault> {
        for (from, to) in FLOWS {
            let flow = self.world.connect(from, to);
            let lens: VecDeque<u64> = (0..MESSAGES).map(|_| self.length(chunk)).collect();
            let capacities = lens.iter().map(|len| len + pick(&mut self.rng, &[0, 0, 1, chunk])).collect();
            self.flows.push(Remaining { lens, capacities });
            for alarm in [flow, SENDS + flow] {
                (0..pick(&mut self.rng, &[1, 4, 32, 200])).for_each(|_| self.later(alarm));
            }
        }
        self.world.set_alarm(self.scenario.base_rtt, FAULTS);
        let mut checked_at = Duration::ZERO;
        let mut chunks = 0;
        let mut left = 2 * FLOWS.len() * MESSAGES;
        while left > 0 {
            let notice = self.world.next()?;
            left -= usize::from(!matches!(notice, Notice::Alarm(_)));
            match notice {
                Notice::Received { flow, .. } => self.later(flow),
                Notice::Sent { flow } => self.later(SENDS + flow),
                Notice::Alarm(FAULTS) => {
                    if self.world.now() > checked_at + HANG {
                        let before = std::mem::replace(&mut chunks, self.world.total_stats().chunks);
                        if chunks == before {
                            return Err("the flows hang".into());
                        }
                        checked_at = self.world.now();
                    }
                    self.change_faults();
                }
                Notice::Alarm(flow @ ..SENDS) => {
                    if let Some(capacity) = self.flows[flow].capacities.pop_front() {
                        self.world.post(flow, capacity);
                    }
                }
                Notice::Alarm(alarm) => {
                    let flow = alarm - SENDS;
                    if let Some(len) = self.flows[flow].lens.pop_front() {
                        self.world.send(flow, len);
                    }
                }
            }
        }
        match self.world.total_stats().malformed_packets {
            0 => Ok(()),
            count => Err(format!("{count} honest packets were taken for malformed")),
        }
    }

    fn length(&mut self, chunk: u64) -> u64 {
        match self.rng.u32(..100) {
            0 => self.rng.u64(..300 * chunk),
            1..10 => 0,
            10..40 => (self.rng.u64(1..4) * chunk + self.rng.u64(..3)) - 1,
            _ => self.rng.u64(..5 * chunk),
        }
    }

    /// An application is mostly prompt, and now and then very slow.
    fn later(&mut self, alarm: usize) {
        let round_trips = if self.rng.u32(..200) == 0 { 300.0 } else { 0.5 };
        self.world.set_alarm(self.scenario.base_rtt.mul_f64(round_trips * self.rng.f64()), alarm);
    }

    /// Mends all spines, and breaks one: it drops everything, or holds packets for up to several path timeouts.
    fn change_faults(&mut self) {
        let queue_time =
            Duration::from_secs_f64(8.0 * self.scenario.queue as f64 / self.scenario.link_rate as f64);
        let scale = 10 * self.scenario.base_rtt + 6 * queue_time;
        (0..self.scenario.spines).for_each(|spine| *self.world.spine(spine) = Default::default());
        let spine = self.world.spine(self.rng.usize(..self.scenario.spines));
        match self.rng.u32(..4) {
            0 => spine.down = true,
            1 => spine.delay = picos(scale.mul_f64(4.0 * self.rng.f64())),
            2 => spine.delay = picos(self.scenario.base_rtt.mul_f64(4.0 * self.rng.f64())),
            _ => {}
        }
        self.world.set_alarm(scale.mul_f64(8.0 * self.rng.f64()), FAULTS);
    }
}
