//! The sequence plan, for any game with perfect recall.
//!
//! Each player's choices form a tree of *decisions* and *slots*: a decision hangs under
//! a slot and has one slot for each action. Chance and payoffs are folded into one sparse *row* for each
//! slot. A slot's value is its row times the other players' reach, plus the values of the decisions under it.
//!
//! The plan also fixes the order of every sum, so that all engines round alike: a row from first entry to
//! last, then the decisions under the slot from last to first; a decision from first action to last.

mod compile;
pub(crate) mod matrix;
pub(crate) mod partition;
mod retarget;
mod rows;
pub(crate) mod slices;

use std::ops::Range;
use std::sync::Arc;

use super::Units;
use crate::game::{Locks, Player, Tree, TreeCounts};
use matrix::Matrix;
pub(crate) use rows::Rows;

/// No row is longer, so that a row is a small piece of work. What a longer one has beyond this hangs under
/// its slot in *relays*: decisions with a single action.
const MAX_ROW: usize = 64;
/// The work of updating a slot whose row is empty, in units of one entry of a row.
const SLOT_WORK: u64 = 6;

/// A game in sequence form. Slot `p` is the root of player `p`; the slots of the decisions follow in order.
#[derive(Debug, Clone)]
pub(crate) struct SequencePlan {
    pub players: usize,
    pub slots: usize,
    /// By depth, then by number of actions, so a decision comes after the one above it.
    pub decisions: Vec<Decision>,
    /// The units keep values near 1 in size.
    pub units: Units,
    /// The first slot of each infoset of the game. One with a single action or a lock is no decision and has none.
    first_slots: Vec<Option<Slot>>,
    locks: Arc<Locks>,
    /// The probability that the rows give to an action which a lock rules out.
    lock_tremble: f64,
    rows: Rows,
    /// The payoffs of a dense matrix game, whose rows are all empty.
    pub matrix: Option<Matrix>,
    /// Under an abstraction, the slot of the first decision in its bucket for each slot.
    pub leaders: Option<Vec<Slot>>,
}

/// A player's root, or one action of a decision.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot(pub u32);

impl Slot {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// An infoset with a choice, or a relay.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Decision {
    pub first: Slot,
    pub actions: u32,
    pub parent: Slot,
    /// How many decisions of the same player lie above it.
    pub depth: u32,
    player: u32,
}

impl Decision {
    pub(crate) fn slots(&self) -> Range<usize> {
        self.first.index()..self.first.index() + self.actions as usize
    }

    pub(crate) fn player(&self) -> Player {
        Player(self.player as usize)
    }
}

/// The terminals that end a slot's sequence.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Row<'a> {
    /// The owner's payoff times the probability of chance, for each entry.
    pub payoffs: &'a [f64],
    /// For each entry in turn, the slot of each other player.
    pub columns: &'a [Slot],
}

impl Row<'_> {
    /// Returns what the terminals pay, each weighed by how likely the others are to go there.
    pub(crate) fn times(self, reach: &[f64]) -> f64 {
        if self.columns.len() == self.payoffs.len() {
            return self
                .payoffs
                .iter()
                .zip(self.columns)
                .map(|(payoff, other)| payoff * reach[other.index()])
                .sum();
        }
        let opponents = self.columns.len() / self.payoffs.len();
        let weighed = self.payoffs.iter().enumerate().map(|(entry, &payoff)| {
            let others = &self.columns[entry * opponents..][..opponents];
            others.iter().fold(payoff, |value, other| value * reach[other.index()])
        });
        weighed.sum()
    }
}

impl SequencePlan {
    /// Estimates the host memory of the plan of a tree, with the most that compiling it takes.
    pub(crate) fn bytes(counts: &TreeCounts) -> f64 {
        let columns = size_of::<Slot>() as u64 * counts.players.saturating_sub(1);
        let terms = [
            // A payoff has its columns, and a share of a relay with its stub.
            (counts.payoffs, size_of::<f64>() as u64 + columns + 384 / MAX_ROW as u64),
            (counts.slots, size_of::<rows::RowRun>() as u64),
            // A decision is also in an engine, and an infoset in a solution.
            (counts.decisions, size_of::<Decision>() as u64 + 12),
            (counts.infosets, size_of::<Option<Slot>>() as u64 + 24),
            // The compiler walks the tree on a stack.
            (counts.depth, 48),
        ];
        terms.iter().map(|&(count, bytes)| count as f64 * bytes as f64).sum()
    }

    pub(crate) fn row(&self, slot: usize) -> Row<'_> {
        self.rows.get(slot)
    }

    /// Returns how many columns an entry of a row has.
    pub(crate) fn opponents(&self) -> usize {
        self.players - 1
    }

    /// Maps from the probability of each slot's action to that of the last action of each of the game's sequences.
    pub(crate) fn by_sequence(&self, tree: &Tree, by_slot: &[f64]) -> Vec<f64> {
        let mut by_sequence = vec![1.0; tree.sequences as usize];
        self.choices(tree)
            .for_each(|(sequences, slots)| by_sequence[sequences].copy_from_slice(&by_slot[slots]));
        for (&infoset, strategy) in self.locks.iter() {
            by_sequence[tree.infosets[infoset as usize].sequences()].copy_from_slice(strategy);
        }
        by_sequence
    }

    /// Returns whether an infoset of the game is a decision of the plan.
    pub(crate) fn is_choice(&self, infoset: usize) -> bool {
        self.first_slots[infoset].is_some()
    }

    /// Returns the sequences and the slots of each infoset that has a choice, in the game's order.
    pub(crate) fn choices<'a>(
        &'a self,
        tree: &'a Tree,
    ) -> impl Iterator<Item = (Range<usize>, Range<usize>)> + 'a {
        tree.infosets.iter().zip(&self.first_slots).filter_map(|(infoset, first)| {
            let first = first.as_ref()?.index();
            let sequences = infoset.sequences();
            Some((sequences.clone(), first..first + sequences.len()))
        })
    }

    /// Returns the work of updating one slot, in units of one entry of a row.
    fn slot_work(&self, slot: usize) -> u64 {
        SLOT_WORK + self.row(slot).payoffs.len() as u64
    }

    /// Returns the work of an iteration, in units of one entry of a row.
    pub(crate) fn work(&self) -> u64 {
        let rows: u64 = (0..self.slots).map(|slot| self.slot_work(slot)).sum();
        rows + self.matrix.as_ref().map_or(0, Matrix::work)
    }

    /// Returns the most decisions on one player's path.
    pub(crate) fn depth(&self) -> u32 {
        self.decisions.last().map_or(0, |deepest| deepest.depth + 1)
    }
}
