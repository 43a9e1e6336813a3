//! The memory that a solve of a spot takes, and the refusal of one that would not fit.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::thread;

use bytesize::ByteSize;

use super::census::{Census, busiest};
use super::{Spot, SpotData};
use crate::holdem::Street;
use crate::holdem::cards::bits;
use crate::holdem::lock::Lock;
use crate::holdem::symmetry::Symmetry;
use crate::{Error, Limits, Options, Precision, Result, Rule};

/// The engines round the hands of each board up to a multiple of this.
const LANES: u64 = 16;
/// The most cards that can come on the turn and on the river.
const TURNS: u64 = 49;
const RIVERS: u64 = 48;
/// The rows that a port has on each board for its reach and its values, and on each board below for their values.
const PORT_ROWS: u64 = 6;
const VALUE_ROWS: u64 = 2;
/// The river boards of a flop that go down together, in a solve with few threads.
const LEAST_WAVE: u64 = 4 * RIVERS;

/// The counts on which the memory of a solve depends.
#[derive(Debug, Clone, Default)]
pub(super) struct Footprint {
    pub census: Census,
    /// By street and player, summed over one board of each suit class: the hands that the board leaves.
    hands: [[u64; 2]; 3],
    /// The same with the rounding of the engines.
    padded: [[u64; 2]; 3],
    /// By street, one for each suit class.
    boards: [u64; 3],
    /// The combos of the wider range.
    widest: u64,
    /// By street and player, the rows of state that locks add.
    pinned: [[u64; 2]; 3],
}

impl SpotData {
    /// Fills in what the summary says of sizes, which depend on the ranges, the scope, the locks and the tree's `census`.
    pub(super) fn measure(&mut self, census: Census) {
        self.summary.combos = self.ranges.each_ref().map(|range| range.combos().count());
        self.summary.decision_nodes = census.streets.map(|counts| counts.decisions);
        self.summary.footprint = Footprint::new(self, census);
        self.summary.entries = self.summary.footprint.entries();
        self.layout = OnceLock::new();
        let one_of_each: BTreeMap<_, _> = self.locks.iter().map(|lock| (lock.node, lock.clone())).collect();
        for lock in one_of_each.into_values() {
            self.measure_lock(&lock);
        }
    }

    /// Counts the first lock of a decision, which then has its rows twice, and two more.
    pub(super) fn measure_lock(&mut self, lock: &Lock) {
        let street = Street::of(&self.board).index() + lock.line.cards().count();
        let (player, actions) = lock.decision(&self.tree);
        self.summary.footprint.pinned[street][player.0] += actions.len() as u64 + 2;
    }
}

impl Spot {
    /// As [`memory_bytes`](Self::memory_bytes), on at most so many CPU threads rather than those of this machine.
    pub fn memory_bytes_on(&self, threads: usize, precision: Option<Precision>, rule: Option<Rule>) -> u64 {
        self.0.summary.footprint.bytes_with(threads, precision.unwrap_or(Precision::SPOT_DEFAULT), rule)
    }

    /// The most threads, of those that `options` allow, with which a solve of `fraction` of the later streets keeps
    /// within the memory limit. It is at least one.
    pub(crate) fn threads_within(
        &self,
        options: &Options,
        precision: Precision,
        rule: Option<Rule>,
        fraction: f64,
    ) -> usize {
        let footprint = self.0.summary.footprint.share(Street::of(self.board()), fraction);
        let fits =
            |&threads: &usize| footprint.bytes_with(threads, precision, rule) <= options.limits.memory_bytes;
        let most = options.max_threads();
        if fits(&most) {
            return most;
        }
        (1..most.min(footprint.useful_threads() as usize)).rev().find(fits).unwrap_or(1)
    }
}

impl Footprint {
    /// Reads all of `spot` but its locks and its tree, for which `census` stands.
    fn new(spot: &SpotData, census: Census) -> Self {
        let combos =
            spot.scope.hands.each_ref().map(|hands| hands.iter().map(|combo| combo.bits()).collect());
        let widest = combos.iter().map(Vec::len).max().unwrap_or(0) as u64;
        let mut footprint = Self { census, widest, ..Self::default() };
        footprint.add_board(&combos, Street::of(&spot.board), bits(&spot.board), &spot.scope.symmetry);
        footprint
    }

    fn add_board(&mut self, combos: &[Vec<u64>; 2], street: Street, board: u64, symmetry: &Symmetry) {
        self.boards[street.index()] += 1;
        for (player, combos) in combos.iter().enumerate() {
            let hands = combos.iter().filter(|&&combo| combo & board == 0).count() as u64;
            self.hands[street.index()][player] += hands;
            self.padded[street.index()][player] += hands.next_multiple_of(LANES);
        }
        let Some(next) = street.next() else { return };
        for (card, _) in symmetry.deals(board) {
            self.add_board(combos, next, board | card.bit(), &symmetry.after(card));
        }
    }

    /// That of a rank with `fraction` of the boards after the `root`'s.
    pub(super) fn share(&self, root: Street, fraction: f64) -> Self {
        let mut share = self.clone();
        for hands in [&mut share.hands, &mut share.padded] {
            let later = hands[root.index() + 1..].as_flattened_mut();
            later.iter_mut().for_each(|hands| *hands = (*hands as f64 * fraction) as u64);
        }
        share
    }

    fn entries(&self) -> u64 {
        Street::ALL
            .into_iter()
            .map(|street| self.entries_on(street, &self.hands))
            .fold(0, u64::saturating_add)
    }

    fn entries_on(&self, street: Street, hands: &[[u64; 2]; 3]) -> u64 {
        let choices = self.census.streets[street.index()].choices;
        let [oop, ip] = [0, 1].map(|player| choices[player].saturating_mul(hands[street.index()][player]));
        oop.saturating_add(ip)
    }

    /// The share of a street in the memory of a solve with few threads.
    ///
    /// The figures here and in `thread_bytes` are taken from the engines. `tests/memory.rs` holds them to the truth.
    fn bytes_on(&self, street: Street, precision: Precision, rule: Option<Rule>) -> u64 {
        const PER_HAND: u64 = 16;
        // The plan, and the programs of four sweeps.
        const PER_NODE: u64 = 1_500;
        const FIXED: u64 = 12_000_000;
        let numbers = if rule.is_some_and(|rule| rule.predicts()) { 3 } else { 2 };
        let [turns, wave] = if self.is_flop() { [TURNS, LEAST_WAVE] } else { [1, RIVERS] };
        let per_river_deal = (PORT_ROWS * turns + VALUE_ROWS * wave) * self.row_bytes(precision);
        let river = u64::from(street == Street::River);
        let pinned =
            [0, 1].map(|player| self.pinned[street.index()][player] * self.padded[street.index()][player]);
        let terms = [
            (pinned[0] + pinned[1], numbers * precision.bytes()),
            (self.entries_on(street, &self.padded), numbers * precision.bytes()),
            (self.hands[street.index()].iter().sum(), PER_HAND),
            (self.census.streets[street.index()].nodes, PER_NODE),
            (river * self.census.streets[Street::Turn.index()].deals, per_river_deal),
            (river, FIXED),
        ];
        terms.into_iter().map(|(count, each)| count.saturating_mul(each)).fold(0, u64::saturating_add)
    }

    fn is_flop(&self) -> bool {
        self.census.streets[Street::Flop.index()].nodes > 0
    }

    /// A row of reach or of values.
    fn row_bytes(&self, precision: Precision) -> u64 {
        self.widest.next_multiple_of(LANES) * precision.bytes().max(4)
    }

    /// The CPU engine starts no more threads than these, however many it may.
    fn useful_threads(&self) -> u64 {
        // The work of a thread and that of starting a row, in entries, and the most tasks of a level with few boards.
        const THREAD_WORK: u64 = 80_000;
        const ROW_WORK: u64 = 64;
        const PIECES: u64 = 64;
        let mut work = 0_u64;
        for (street, counts) in self.census.streets.iter().enumerate() {
            for player in 0..2 {
                let rows = counts.choices[player] + self.pinned[street][player];
                let row_work = self.hands[street][player] + ROW_WORK * self.boards[street];
                work = work.saturating_add(rows.saturating_mul(row_work));
            }
        }
        let tasks = if self.is_flop() { PIECES * TURNS } else { PIECES };
        (work / THREAD_WORK).clamp(1, tasks)
    }

    /// What so many CPU threads take beyond `bytes_on`: their scratch, and on a flop a wave that keeps them all busy.
    fn thread_bytes(&self, threads: usize, precision: Precision) -> u64 {
        // A thread has rows for the terminals that wait to be settled, and for each action on the way to a node.
        const SCRATCH_ROWS: u64 = 192;
        const ROWS_PER_ACTION: u64 = 3;
        // The part of a thread's stack that is used, and its queue.
        const PER_THREAD: u64 = 64_000;
        const TASKS_PER_THREAD: u64 = 8;
        // The fixed part of `bytes_on` has this much to spare.
        const SPARE: u64 = 3_000_000;
        let threads = self.useful_threads().min(threads as u64);
        let row = self.row_bytes(precision);
        let offered = self.census.streets.iter().map(|counts| counts.offered).max().unwrap_or(0);
        let scratch = (SCRATCH_ROWS + ROWS_PER_ACTION * offered) * row + PER_THREAD;
        let mut bytes = threads.saturating_sub(1) * scratch;
        if self.is_flop() {
            // A wave is a whole number of turn boards. Until it outgrows the least one, what that leaves unused holds
            // the ports of the flop.
            let [flop, turn, _] = self.census.streets;
            let wave = (TASKS_PER_THREAD * threads + RIVERS - 1).min(self.boards[Street::River.index()]);
            let rows = turn.deals.saturating_mul(VALUE_ROWS * wave);
            let rows = rows.saturating_add(flop.deals * (PORT_ROWS + VALUE_ROWS * TURNS));
            let more_rows = rows.saturating_sub(turn.deals.saturating_mul(VALUE_ROWS * LEAST_WAVE));
            bytes = bytes.saturating_add(more_rows.saturating_mul(row));
        }
        bytes.saturating_sub(SPARE)
    }

    fn bytes_with(&self, threads: usize, precision: Precision, rule: Option<Rule>) -> u64 {
        Street::ALL
            .into_iter()
            .map(|street| self.bytes_on(street, precision, rule))
            .fold(self.thread_bytes(threads, precision), u64::saturating_add)
    }

    /// With the threads of this machine.
    pub(super) fn bytes(&self, precision: Precision, rule: Option<Rule>) -> u64 {
        // Asking the system for its threads takes longer than measuring a small spot.
        let needs_threads = self.thread_bytes(usize::MAX, precision) > 0;
        let threads =
            if needs_threads { thread::available_parallelism().map_or(1, NonZeroUsize::get) } else { 1 };
        self.bytes_with(threads, precision, rule)
    }

    /// Refuses a solve that would not fit even on one thread.
    pub(super) fn check(&self, limits: &Limits, precision: Precision, rule: Option<Rule>) -> Result<()> {
        let bytes = self.bytes_with(1, precision, rule);
        if bytes <= limits.memory_bytes {
            return Ok(());
        }
        let street = busiest(|street| self.bytes_on(street, precision, rule));
        let share = 100.0 * self.bytes_on(street, precision, rule) as f64 / bytes as f64;
        // Each line of an earlier street has its own copy of the later ones.
        let earlier = self.census.streets[..street.index()].iter().any(|counts| counts.decisions > 0);
        let narrower = [Precision::F32, Precision::Bits16]
            .into_iter()
            .map(|narrower| (narrower, self.bytes_with(1, narrower, rule)))
            .find(|&(_, bytes)| bytes <= limits.memory_bytes);
        Err(Error::limit(format!(
            "the spot needs about {} of memory and the memory limit is {}; the {street} takes {share:.0}% of \
             it, so cut bet or raise sizes on the {street}{}, set `max_raises` or narrow the ranges; {}",
            size(bytes),
            size(limits.memory_bytes),
            if earlier { " or before it" } else { "" },
            match narrower {
                Some((narrower, bytes)) => format!("precision {narrower} would fit, with {}", size(bytes)),
                None => "no narrower precision would fit".into(),
            },
        )))
    }
}

pub(super) fn size(bytes: u64) -> impl std::fmt::Display {
    ByteSize(bytes).display().si()
}
