//! The size that a spot's plan will have, from the spot's counts alone. Engines estimate their memory from it.
//!
//! Sizes are `f64`, since a tree that is only counted can overflow any integer.

use super::matrices::Plane;
use super::{Hand, PAIRS_PER_ENTRY, ROW_WORK};
use crate::holdem::Street;
use crate::holdem::runouts::Runout;
use crate::holdem::spot::SpotCounts;

/// A [`Hand`], and as much again for the classes of strength and for what the allocator rounds up.
const BYTES_PER_HAND: usize = 2 * size_of::<Hand>();
/// What the classes of a board's matrices take for a hand.
const BYTES_PER_CLASS: usize = 32;
/// A node of the betting tree and of the plan, with its operations in the programs of four sweeps.
const BYTES_PER_NODE: f64 = 1_500.0;

/// The strengths of all hands on the run-outs of a flop, or what a product packs of its matrices.
const STRENGTHS_BYTES: f64 = 4e6;

pub(crate) struct PlanSize<'a> {
    /// One for each street. The cut of a river is too small to count.
    pub levels: Vec<LevelSize<'a>>,
    /// The hands of the wider range.
    pub most_hands: usize,
    pub has_locks: bool,
    /// What the weights of the folded players' cards take of the host's memory.
    pub bunching_bytes: f64,
}

/// Returns the matrices of a board on a street, if any of its terminals takes some.
pub(super) fn planes(counts: &SpotCounts, street: Street) -> Vec<Plane> {
    let has_bunching = counts.bunching_bytes > 0;
    let has_showdowns = !has_bunching || street == Street::River;
    let is_needed = |plane: &Plane| match plane {
        Plane::Dealt => has_bunching,
        Plane::Lead => has_showdowns,
        Plane::Ties => has_showdowns && counts.is_tournament,
    };
    Plane::ALL.into_iter().filter(is_needed).collect()
}

pub(crate) struct LevelSize<'a> {
    pub street: Street,
    /// The boards of all ranks.
    pub boards: &'a [Runout],
    /// The part of the boards that this process holds.
    pub share: f64,
    pub subtrees: f64,
    pub ports: f64,
    /// The ports that have products, and the numbers in the matrices of this process's boards.
    pub products: f64,
    pub matrix_numbers: f64,
    planes: usize,
    pub nodes: f64,
    pub decisions: f64,
    /// The most actions that are offered along one line, summed over its decisions.
    pub offered: f64,
    /// Each player's rows of state on a board, those of locks included.
    pub rows: [f64; 2],
}

impl<'a> PlanSize<'a> {
    /// Returns the size for a process that holds `share` of the boards after the root's.
    pub(crate) fn new(counts: &'a SpotCounts, share: f64) -> Self {
        Self::until(counts, share, Street::River)
    }

    /// Returns the same for a spot from before the flop, were it checked down after the `last` street.
    pub(crate) fn until(counts: &'a SpotCounts, share: f64, last: Street) -> Self {
        let mut levels = Vec::<LevelSize>::new();
        let mut subtrees = 1;
        for layer in counts.runouts.layers.iter().take_while(|layer| layer.street <= last) {
            let mut census = counts.census.streets[layer.street.index()];
            if layer.street == last {
                census.settled_deals += std::mem::take(&mut census.open_deals);
            }
            let locked = counts.locked[layer.street.index()];
            let share = if levels.is_empty() { 1.0 } else { share };
            let checkdowns =
                if counts.runouts.samples_flops && layer.street == Street::Flop { subtrees } else { 0 };
            let (ports, products) = if counts.bunching_bytes > 0 {
                let terminals = census.nodes - census.decisions - census.deals;
                (census.deals + terminals, terminals)
            } else if !counts.is_from_preflop {
                (census.deals, 0)
            } else if counts.runouts.samples_flops && layer.street == Street::Preflop {
                (census.deals, census.deals)
            } else {
                let settled = census.settled_deals;
                (census.open_deals + settled + checkdowns, settled + checkdowns)
            };
            let planes = if products > 0 { planes(counts, layer.street).len() } else { 0 };
            levels.push(LevelSize {
                street: layer.street,
                boards: &counts.runouts.all[layer.runouts.clone()],
                share,
                subtrees: subtrees as f64,
                ports: ports as f64,
                products: products as f64,
                matrix_numbers: share * planes as f64 * counts.pairs_of_classes[layer.street.index()] as f64,
                planes,
                nodes: census.nodes as f64,
                decisions: census.decisions as f64,
                offered: census.offered as f64,
                rows: [0, 1].map(|player| (census.choices[player] + locked[player].decisions) as f64),
            });
            subtrees = if counts.is_from_preflop { census.open_deals } else { census.deals };
        }
        let [oop, ip] = counts.runouts.all[0].hands;
        let has_locks = counts.locked.as_flattened().iter().any(|locked| locked.decisions > 0);
        Self { levels, most_hands: oop.max(ip), has_locks, bunching_bytes: counts.bunching_bytes as f64 }
    }

    /// Predicts [`RangePlan::work`](super::RangePlan::work).
    pub(crate) fn work(&self) -> f64 {
        let of_level = |level: &LevelSize| {
            let pairs = level.sum_over_boards(|board| level.planes * board.hands[0] * board.hands[1]);
            level.entries(|hands| hands + ROW_WORK)
                + (level.products * pairs / PAIRS_PER_ENTRY as f64).floor()
        };
        self.levels.iter().map(of_level).sum()
    }

    pub(crate) fn has_matrices(&self) -> bool {
        self.levels.iter().any(|level| level.products > 0.0)
    }

    /// Returns what some threads take while each makes the matrices of one board, or multiplies by them.
    pub(crate) fn matrix_scratch_bytes(&self, threads: usize) -> f64 {
        let hands = self.most_hands as f64;
        let of_level = |level: &LevelSize| {
            let numbers = level.planes as f64 * hands * hands + 2.0 * level.products * hands;
            let busy = if level.planes == 0 { 0 } else { threads.min(level.boards.len()) };
            busy as f64 * (numbers * size_of::<f64>() as f64 + STRENGTHS_BYTES)
        };
        self.levels.iter().map(of_level).fold(0.0, f64::max)
    }

    /// Returns the most actions that are offered along one line of any street.
    pub(crate) fn most_offered(&self) -> f64 {
        self.levels.iter().map(|level| level.offered).fold(0.0, f64::max)
    }
}

impl LevelSize<'_> {
    /// Returns the length of an array of state in which a row of so many hands takes `row_len`.
    pub(crate) fn entries(&self, row_len: impl Fn(usize) -> usize) -> f64 {
        (0..2)
            .map(|player| self.rows[player] * self.sum_over_boards(|board| row_len(board.hands[player])))
            .sum()
    }

    /// Returns the host memory of this level of the plan and of its programs.
    pub(crate) fn plan_bytes(&self) -> f64 {
        self.sum_over_boards(|board| BYTES_PER_HAND * (board.hands[0] + board.hands[1]))
            + BYTES_PER_NODE * self.nodes
            + self.sum_over_boards(|board| {
                self.planes.min(1) * BYTES_PER_CLASS * (board.hands[0] + board.hands[1])
            })
    }

    /// Returns about how many boards this process holds.
    pub(crate) fn own_boards(&self) -> f64 {
        (self.share * self.boards.len() as f64).ceil()
    }

    /// Sums something over the boards that this process holds.
    pub(crate) fn sum_over_boards(&self, amount: impl Fn(&Runout) -> usize) -> f64 {
        (self.share * self.boards.iter().map(amount).sum::<usize>() as f64).floor()
    }
}
