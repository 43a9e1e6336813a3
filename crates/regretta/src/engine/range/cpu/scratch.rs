//! The memory that a thread has to itself.

use super::decisions::NOTES;
use super::ports::SumScratch;
use super::probes::Columns;
use super::rows::Rows;
use super::tile::{Number, Tile};
use super::walk::Walk;
use crate::aligned::Aligned;
use crate::plan::range::program::{Ascent, Program, VALUE_CHANNELS};

pub(super) struct Scratch<T: Number> {
    pub reach: Rows<T>,
    pub values: Rows<T>,
    /// What passes between the two halves of an [update](super::decisions::Decide::update).
    pub notes: Aligned<Tile<T>>,
    pub columns: Columns<T>,
    pub sum: SumScratch<T>,
}

/// The most that any program or walk needs.
#[derive(Clone, Copy, Default)]
pub(super) struct ScratchSize {
    reach_rows: usize,
    value_rows: usize,
    actions: usize,
    columns: usize,
}

impl ScratchSize {
    pub(super) fn fit_program(&mut self, program: &Program) {
        let targets = program.value_rows - program.first_target_row;
        self.reach_rows = self.reach_rows.max(program.reach_rows);
        self.value_rows = self.value_rows.max(program.first_target_row + VALUE_CHANNELS * targets);
        for ascent in program.batches.iter().flat_map(|batch| &batch.ascents) {
            if let Ascent::Decide { actions, .. } = ascent {
                self.actions = self.actions.max(actions.len());
            }
        }
    }

    pub(super) fn fit_walk(&mut self, walk: &Walk) {
        self.columns = self.columns.max(walk.columns());
    }
}

impl<T: Number> Scratch<T> {
    /// No row has more `tiles`.
    pub(super) fn new(size: ScratchSize, tiles: usize) -> Self {
        Self {
            reach: Rows::new(size.reach_rows, tiles),
            values: Rows::new(size.value_rows, tiles),
            notes: Aligned::zeroed((size.actions + NOTES) * tiles),
            columns: Columns::new(size.columns),
            sum: SumScratch::new(tiles),
        }
    }
}
