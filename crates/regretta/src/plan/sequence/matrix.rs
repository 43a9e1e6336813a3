//! The payoffs of a dense matrix game.
//!
//! The plan fixes the order of its sums too. One over a player's actions is split among [`LANES`] by the action's place, and
//! the lanes are then added in halves. One down a column goes in order within each [`BAND`] of rows, and then over the bands.

use std::ops::Range;
use std::sync::Arc;

use super::SequencePlan;
use crate::aligned::Aligned;
use crate::game::GameTree;
use crate::plan::Units;

/// A warp's width, and a multiple of every CPU's vector.
pub(crate) const LANES: usize = 32;
pub(crate) const BAND: usize = 64;

#[derive(Debug, Clone)]
pub(crate) struct Matrix {
    /// Each player's actions.
    pub shape: [usize; 2],
    /// Each player's payoffs, by the first player's action. A row is filled up with zeros to a multiple of [`LANES`]. Where the
    /// second table would be the negative of the first, there is none, so both products read the same memory.
    pub tables: Vec<Arc<Aligned<f64>>>,
}

impl Matrix {
    /// Returns `None` for any other game, and for a matrix that is small, mostly zeros or locked. With at least half of its
    /// payoffs, a matrix takes less memory than rows would.
    pub(super) fn of(game: &GameTree, units: &Units) -> Option<Self> {
        let tree = &*game.tree;
        let shape @ [rows, columns] = tree.matrix_shape()?;
        if rows.min(columns) < LANES || tree.counts.payoffs < (rows * columns) as u64 || game.locks() > 0 {
            return None;
        }
        let is_zero_sum = (0..rows).all(|row| tree.matrix_row(row).all(|[first, second]| first == -second));
        let width = columns.next_multiple_of(LANES);
        let table = |player: usize| {
            let mut table = Aligned::zeroed(rows * width);
            for (row, cells) in table.chunks_mut(width).enumerate() {
                cells
                    .iter_mut()
                    .zip(tree.matrix_row(row))
                    .for_each(|(cell, payoffs)| *cell = units.value(player, payoffs[player]));
            }
            Arc::new(table)
        };
        Some(Self { shape, tables: (0..if is_zero_sum { 1 } else { 2 }).map(table).collect() })
    }

    /// Returns each player's actions, filled up to a multiple of [`LANES`].
    pub(crate) fn widths(&self) -> [usize; 2] {
        self.shape.map(|actions| actions.next_multiple_of(LANES))
    }

    /// Returns the work of both products. An entry takes a quarter of the time of one in a sparse row.
    pub(super) fn work(&self) -> u64 {
        self.tables[0].len() as u64 / 2
    }

    /// Sets the value of each of a player's actions against the `other`'s strategy, by plain sums.
    pub(crate) fn values(&self, player: usize, other: &[f64], values: &mut [f64]) {
        let width = self.widths()[1];
        if player == 0 {
            for (value, row) in values.iter_mut().zip(self.tables[0].chunks(width)) {
                *value = row.iter().zip(other).map(|(payoff, probability)| payoff * probability).sum();
            }
            return;
        }
        let (table, sign) = self.tables.get(1).map_or((&self.tables[0], -1.0), |own| (own, 1.0));
        values.fill(0.0);
        for (row, probability) in table.chunks(width).zip(other) {
            values.iter_mut().zip(row).for_each(|(value, payoff)| *value += sign * probability * payoff);
        }
    }
}

impl SequencePlan {
    /// Returns the slots of a player's actions in a plan that has a matrix.
    pub(crate) fn matrix_slots(&self, player: usize) -> Range<usize> {
        let own = self.decisions.iter().find(|decision| decision.player().0 == player);
        own.map_or(0..0, |decision| decision.slots())
    }
}
