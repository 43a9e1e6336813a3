//! The sender's timers: fences after late flights, the failure and recovery of paths, and pings.

use std::collections::{BTreeMap, VecDeque};

use super::{Sender, SenderAction};
use crate::protocol::wire::{Body, Echo, Fence, Immediate, Ping, Reset};
use crate::protocol::{Mode, NEVER, Nanos};

/// A path that is down is tried at least this many times within the subflow's timeout.
const TRIES_PER_TIMEOUT: u64 = 32;

/// An idle subflow pings this many times within its timeout.
const KEEPALIVES_PER_TIMEOUT: u64 = 8;

#[derive(Debug)]
pub(super) struct Probes {
    /// The paths that owe an answer, and a time before which none of them is due.
    watches: BTreeMap<u8, Watch>,
    next_watch: Nanos,
    next_sweep: Nanos,
    due: VecDeque<Probe>,
    /// Path timeouts that have cost a flight since a chunk last arrived. Each doubles the next.
    timeouts_in_a_row: u32,
    /// Numbers the resets.
    epoch: u32,
    /// The stamps of the latest ping and the latest answer. A stamp is the time, made unique.
    stamp: Nanos,
    pong: Nanos,
    pings_since_chunk: u32,
}

#[derive(Clone, Copy, Debug)]
struct Watch {
    /// When the wait began.
    since: Nanos,
    /// An answer with this mark or a later one ends it.
    mark: u64,
    /// How many tries have gone unanswered.
    strikes: u32,
    next_try: Nanos,
    /// How often its path timeout has doubled.
    doublings: u32,
    stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// Flights are on it, and fences follow them.
    Late,
    /// The receiver is to replace its queue pair. Until then its flights may still land.
    Resetting { epoch: u32, pair: Option<u32> },
    /// Nothing is on it, and fences look for its recovery.
    Failed,
}

#[derive(Clone, Copy, Debug)]
enum Probe {
    Ping,
    Fence { path: u8 },
    Reset { path: u8, epoch: u32, pair: u32 },
    Driver(SenderAction),
}

impl Probes {
    pub(super) fn new(now: Nanos) -> Self {
        Self {
            watches: BTreeMap::new(),
            next_watch: NEVER,
            next_sweep: 0,
            // The first ping completes the handshake.
            due: VecDeque::from([Probe::Ping]),
            timeouts_in_a_row: 0,
            epoch: 0,
            stamp: now,
            pong: 0,
            pings_since_chunk: 0,
        }
    }

    pub(super) fn last_stamp(&self) -> Nanos {
        self.stamp
    }

    /// Whether the pong is news.
    pub(super) fn on_pong(&mut self, pong: Nanos) -> bool {
        let news = pong > self.pong;
        self.pong = self.pong.max(pong);
        news
    }

    pub(super) fn on_launch(&mut self) {
        self.pings_since_chunk = 0;
    }

    fn watch(&mut self, path: u8, watch: Watch) {
        self.next_watch = self.next_watch.min(watch.next_try);
        self.watches.insert(path, watch);
    }

    fn unwatch(&mut self, path: u8) {
        self.watches.remove(&path);
        if self.watches.is_empty() {
            self.next_watch = NEVER;
        }
    }
}

impl Sender {
    /// The driver has made `pair` the path's queue pair.
    pub(crate) fn replaced(&mut self, path: u8, pair: u32) {
        if let Some(Watch { stage: Stage::Resetting { epoch, pair: known }, .. }) =
            self.probes.watches.get_mut(&path)
        {
            *known = Some(pair);
            self.probes.due.push_back(Probe::Reset { path, epoch: *epoch, pair });
        }
    }

    /// The path is of no use as it is: its queue pair has failed, or it loses every chunk.
    pub(crate) fn path_broke(&mut self, now: Nanos, path: u8) {
        if !matches!(self.stage(path), Some(Stage::Resetting { .. })) {
            self.give_up_path(now, path);
        }
    }

    pub(super) fn on_chunk_delivered(&mut self) {
        self.probes.timeouts_in_a_row = 0;
    }

    /// Something that was sent on `path` after all flights before `mark` has arrived.
    pub(super) fn path_answered(&mut self, now: Nanos, path: u8, mark: u64) {
        let next_try = now + self.probe_timeout();
        if let Some(watch) = self.probes.watches.get_mut(&path) {
            match watch.stage {
                Stage::Late | Stage::Failed if mark >= watch.mark => self.probes.unwatch(path),
                // It is moving, and has more to deliver.
                Stage::Late => *watch = Watch { since: now, strikes: 0, next_try, ..*watch },
                Stage::Failed | Stage::Resetting { .. } => return self.drain(now, path, mark),
            }
            self.paths.set_up(path, true);
        }
        self.drain(now, path, mark);
    }

    pub(super) fn probe_deadline(&self) -> Nanos {
        if self.probes.due.is_empty() {
            self.late_at().min(self.probes.next_watch).min(self.ping_at())
        } else {
            0
        }
    }

    pub(super) fn poll_probes(&mut self, now: Nanos, out: &mut Vec<u8>) -> Option<SenderAction> {
        if self.probes.due.is_empty() {
            self.run_timers(now);
        }
        let token = self.terms.peer_token;
        let path = match self.probes.due.pop_front()? {
            Probe::Driver(action) => return Some(action),
            Probe::Fence { path } => {
                self.stats.probes += 1;
                let mark = self.flights.next();
                if self.terms.mode == Mode::Write {
                    return Some(SenderAction::Fence { path, immediate: Immediate::fence(token, mark).0 });
                }
                Fence { path, mark: (mark as u32).into() }.encode(token, out);
                path
            }
            Probe::Ping => {
                self.probes.stamp = now.max(self.probes.stamp + 1);
                self.probes.pings_since_chunk = self.probes.pings_since_chunk.saturating_add(1);
                Ping { stamp: self.probes.stamp.into() }.encode(token, out);
                self.paths.any()
            }
            Probe::Reset { path, epoch, pair } => {
                Reset { path, epoch: epoch.into(), pair: pair.into() }.encode(token, out);
                self.paths.any()
            }
        };
        Some(SenderAction::Control { path })
    }

    pub(super) fn handle_echo(&mut self, now: Nanos, echo: &Echo) {
        let path = echo.path;
        let next = self.flights.next();
        if echo.epoch.get() != 0 {
            if matches!(self.stage(path), Some(Stage::Resetting { epoch, pair: Some(_) }) if epoch == echo.epoch.get())
            {
                self.probes
                    .due
                    .push_back(Probe::Driver(SenderAction::Join { path, remote: echo.value.get() }));
                self.fail_path(now, path);
            }
            return;
        }
        if let Some(mark) =
            next.checked_sub(next.wrapping_sub(echo.value.get().into()) & Immediate::MARK_MASK)
        {
            self.path_answered(now, path, mark);
        }
    }

    fn stage(&self, path: u8) -> Option<Stage> {
        self.probes.watches.get(&path).map(|watch| watch.stage)
    }

    /// How long a flight may take before a fence follows it. A needless fence costs one small packet.
    pub(super) fn probe_timeout(&self) -> Nanos {
        self.rtt.smoothed + (4 * self.rtt.deviation).max(self.terms.tick)
    }

    /// How long a path may leave fences unanswered, while others answer, before it is given up.
    fn path_timeout(&self, doublings: u32) -> Nanos {
        let timeout = (3 * self.probe_timeout()).max(self.terms.min_path_timeout);
        doubled(timeout, doublings).min(self.terms.timeout / 4)
    }

    /// The wait after so many tries. With a spine down nearly half of them fail on one way or the other, and if each
    /// doubled the wait, its mean would have no bound.
    fn backoff(&self, tries: u32) -> Nanos {
        doubled(self.probe_timeout(), tries / 3)
    }

    fn longest_gap(&self) -> Nanos {
        self.terms.timeout / TRIES_PER_TIMEOUT
    }

    fn late_at(&self) -> Nanos {
        self.flights.oldest_unwatched().map_or(NEVER, |flight| flight.sent_at + self.probe_timeout())
    }

    fn ping_at(&self) -> Nanos {
        let probes = &self.probes;
        let unanswered = probes.pong < probes.stamp && self.progress_at <= probes.stamp;
        let waiting = self.flights.is_empty() && self.outbox.has_uncut();
        let backoff = || self.backoff(probes.pings_since_chunk);
        // The advert or the grant that it waits for may have been lost.
        let gap = if waiting && !self.outbox.can_cut() {
            backoff().min(self.path_timeout(0)).min(self.longest_gap())
        } else if waiting && self.lacks_credit() {
            self.path_timeout(0).min(self.longest_gap())
        } else if unanswered {
            backoff().min(self.longest_gap())
        } else {
            self.terms.timeout / KEEPALIVES_PER_TIMEOUT
        };
        // Adverts and grants show that the receiver lives, but only pings and chunks tell it of the sender.
        probes.stamp.max(self.progress_at) + gap
    }

    fn run_timers(&mut self, now: Nanos) {
        while now >= self.late_at() {
            let Some(&flight) = self.flights.oldest_unwatched() else { break };
            self.flights.watch_oldest();
            self.follow(now, flight.path);
        }
        let mut ping = false;
        if now >= self.probes.next_watch {
            let due = self.probes.watches.iter().filter(|(_, watch)| now >= watch.next_try);
            for (path, watch) in due.map(|(&path, &watch)| (path, watch)).collect::<Vec<_>>() {
                ping |= self.retry(now, path, watch);
            }
            self.probes.next_watch =
                self.probes.watches.values().map(|watch| watch.next_try).min().unwrap_or(NEVER);
        }
        if ping || now >= self.ping_at() {
            self.probes.due.push_back(Probe::Ping);
        }
    }

    /// Has a fence follow the path's flights, unless one is behind them already.
    fn follow(&mut self, now: Nanos, path: u8) {
        let mark = self.paths.newest(path) + 1;
        match self.probes.watches.get_mut(&path) {
            Some(watch) if watch.stage != Stage::Late || mark == watch.mark => return,
            Some(watch) => watch.mark = mark,
            None => {
                self.enter(now, path, Stage::Late, mark);
            }
        }
        self.probes.due.push_back(Probe::Fence { path });
    }

    /// Deals with a path that has not answered, and says whether a ping should find out if the peer is there at all.
    fn retry(&mut self, now: Nanos, path: u8, mut watch: Watch) -> bool {
        let timeout = self.path_timeout(watch.doublings);
        watch.strikes += 1;
        watch.next_try = now + self.backoff(watch.strikes).min(self.longest_gap());
        // A peer that is merely slow answers nothing, and then nothing is given up.
        let overdue = now >= watch.since + timeout && self.answered > watch.since + timeout / 2;
        match watch.stage {
            Stage::Late if overdue => {
                if self.flights.get(watch.mark - 1).is_some() {
                    // Paths that fail together count once.
                    self.probes.timeouts_in_a_row = self.probes.timeouts_in_a_row.max(watch.doublings + 1);
                }
                self.give_up_path(now, path);
                self.sweep(now);
                return false;
            }
            Stage::Late => {
                self.paths.set_up(path, false);
                let verdict_at = [timeout / 2 + 1, timeout].map(|wait| watch.since + wait);
                watch.next_try =
                    verdict_at.into_iter().filter(|&at| at > now).fold(watch.next_try, Nanos::min);
                self.probes.due.push_back(Probe::Fence { path });
            }
            // New queue pairs hash to another way through the network.
            Stage::Failed
                if self.terms.mode == Mode::Write && now >= watch.since + self.terms.timeout / 4 =>
            {
                self.give_up_path(now, path);
                return false;
            }
            Stage::Failed => self.probes.due.push_back(Probe::Fence { path }),
            Stage::Resetting { epoch, pair } => {
                self.probes.due.extend(pair.map(|pair| Probe::Reset { path, epoch, pair }));
            }
        }
        self.probes.watch(path, watch);
        watch.stage == Stage::Late && self.answered <= watch.since + timeout / 2
    }

    /// A path seldom fails alone, since many share a link. Fences find the others at once, and at no chunk's cost.
    fn sweep(&mut self, now: Nanos) {
        if now >= self.probes.next_sweep {
            self.probes.next_sweep = now + self.longest_gap();
            (0..self.terms.paths).for_each(|path| self.follow(now, path as u8));
        }
    }

    fn give_up_path(&mut self, now: Nanos, path: u8) {
        self.stats.path_failures += u64::from(self.stage(path) != Some(Stage::Failed));
        self.paths.set_up(path, false);
        if self.terms.mode != Mode::Write {
            return self.fail_path(now, path);
        }
        self.probes.epoch = self.probes.epoch.saturating_add(1);
        self.enter(now, path, Stage::Resetting { epoch: self.probes.epoch, pair: None }, self.flights.next());
        // A fence that was meant for the old queue pair must not go out on the new one before it is connected.
        self.probes.due.retain(|probe| !matches!(*probe, Probe::Fence { path: fenced } if fenced == path));
        self.probes.due.push_back(Probe::Driver(SenderAction::Replace { path }));
    }

    /// Gives a path up, and counts all that is in flight on it as lost.
    fn fail_path(&mut self, now: Nanos, path: u8) {
        self.enter(now, path, Stage::Failed, self.flights.next());
        self.drain(now, path, self.flights.next());
        self.paths.reset_loss_streak(path);
        self.flights.drop_closed();
    }

    fn enter(&mut self, now: Nanos, path: u8, stage: Stage, mark: u64) {
        let next_try = now + self.probe_timeout().min(self.longest_gap());
        let doublings = self.probes.timeouts_in_a_row;
        self.probes.watch(path, Watch { since: now, mark, strikes: 0, next_try, doublings, stage });
    }
}

fn doubled(time: Nanos, times: u32) -> Nanos {
    time.saturating_mul(1 << times.min(32))
}
