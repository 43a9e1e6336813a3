//! Puts the payoffs of another game into the rows of a plan.

use super::compile::{stand_ins, units, with_trembling_locks};
use super::matrix::Matrix;
use super::rows::for_each_entry;
use super::{SequencePlan, Slot};
use crate::game::{GameTree, Tree};

impl SequencePlan {
    /// Returns the plan of `old` with the payoffs and the chance of `new`, or why it has no place for them.
    pub(crate) fn retargeted(&self, old: &Tree, game: &GameTree) -> Result<Self, &'static str> {
        let GameTree { tree: new, locks, .. } = game;
        if !self.locks.keys().eq(locks.keys()) {
            return Err("other infosets are locked");
        }
        let shape = |tree: &'_ Tree, index: usize| {
            let infoset = &tree.infosets[index];
            (infoset.player(), infoset.actions.count, infoset.parent)
        };
        if (old.players(), old.infosets.len()) != (new.players(), new.infosets.len())
            || (0..old.infosets.len()).any(|index| shape(old, index) != shape(new, index))
        {
            return Err("the game has other players, infosets or actions");
        }
        if self.leaders.is_some() || game.leaders.is_some() {
            return Err("a game has an abstraction");
        }
        let units = units(new);
        match (&self.matrix, Matrix::of(game, &units)) {
            (Some(_), Some(matrix)) => return Ok(Self { units, matrix: Some(matrix), ..self.clone() }),
            (None, None) => {}
            _ => return Err("only one of the matrices is dense"),
        }
        let mut slot_of: Vec<usize> = (0..old.sequences as usize).collect();
        let mut sequence_of: Vec<u32> = (0..self.slots as u32).collect();
        for (sequence, slot) in self.choices(old).flat_map(|(sequences, slots)| sequences.zip(slots)) {
            slot_of[sequence] = slot;
            sequence_of[slot] = sequence as u32;
        }
        // What relays carry follows their parent's row in the arrays.
        let mut runs = self.rows.runs.clone();
        for relay in self.decisions.iter().filter(|decision| decision.actions == 1) {
            runs[relay.parent.index()].len += runs[relay.first.index()].len;
        }

        let mut plan = Self { units, locks: locks.clone(), ..self.clone() };
        plan.rows.payoffs.fill(0.0);
        let stand_ins = stand_ins(game);
        let width = self.opponents();
        let mut fits = true;
        let trembling = with_trembling_locks(game, self.lock_tremble);
        for_each_entry(&trembling, &plan.units, |own, [before, after], payoff| {
            // A row is sorted by the sequences of its columns.
            let wanted = before.iter().chain(after).map(|other| stand_ins[other.0 as usize]);
            let order = |entry: usize| {
                let columns: &[Slot] = &self.rows.columns[entry * width..][..width];
                columns.iter().map(|column| sequence_of[column.index()]).cmp(wanted.clone())
            };
            let run = runs[slot_of[stand_ins[own.0 as usize] as usize]];
            let mut low = run.start;
            let mut high = run.start + run.len;
            while low < high {
                let middle = low.midpoint(high);
                match order(middle) {
                    std::cmp::Ordering::Less => low = middle + 1,
                    std::cmp::Ordering::Greater => high = middle,
                    std::cmp::Ordering::Equal => return plan.rows.payoffs[middle] += payoff,
                }
            }
            fits = false;
        });
        if fits { Ok(plan) } else { Err("a payoff that was zero, and so was left out, is no longer zero") }
    }
}
