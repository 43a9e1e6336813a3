//! The sparse product of a tile's rows with the other players' reach, a SIMD lane to a row.

use fearless_simd::Simd;

use super::lanes::{Lanes, Widest};
use crate::engine::real::Real;
use crate::plan::slices::Slices;
use crate::plan::{SequencePlan, Slot};

/// Rows in a slice: a multiple of every vector width.
const WIDTH: usize = 16;

pub(super) struct Product<T> {
    slices: Slices<T>,
    opponents: usize,
    /// Every column is below this.
    columns_end: usize,
}

impl<T: Real> Product<T> {
    pub(super) fn new(plan: &SequencePlan, slots: &[Option<Slot>], places: &[u32]) -> Self {
        let mut slices = Slices::new(plan, slots, places, WIDTH, T::narrow);
        slices.targets.truncate(slices.filled);
        slices.targets.shrink_to_fit();
        let columns_end = slices.columns.iter().max().map_or(0, |&last| last as usize + 1);
        Self { slices, opponents: plan.opponents(), columns_end }
    }

    /// Sets each of `values` to its row times `reach`.
    #[inline(always)]
    pub(super) fn multiply<S: Simd>(&self, simd: S, reach: &[T], values: &mut [T]) {
        values.fill(T::ZERO);
        // With a constant count the loop over opponents disappears.
        match self.opponents {
            1 => self.multiply_in::<S, Widest<S, T>>(simd, 1, reach, values),
            opponents => self.multiply_in::<S, Widest<S, T>>(simd, opponents, reach, values),
        }
    }

    #[inline(always)]
    fn multiply_in<S: Simd, L: Lanes<S, T>>(&self, simd: S, opponents: usize, reach: &[T], values: &mut [T]) {
        assert!(self.columns_end <= reach.len());
        let Slices { targets, steps, payoffs, columns, .. } = &self.slices;
        for (targets, steps) in targets.chunks(WIDTH).zip(steps.windows(2)) {
            for (targets, lane) in targets.chunks(L::WIDTH).zip((0..).step_by(L::WIDTH)) {
                let mut sum = L::all(simd, T::ZERO);
                for step in steps[0] as usize..steps[1] as usize {
                    let mut term = L::load(simd, payoffs, step * WIDTH + lane);
                    for opponent in 0..opponents {
                        let columns = &columns[(step * opponents + opponent) * WIDTH + lane..][..L::WIDTH];
                        // SAFETY: every column is below `columns_end`, which is within `reach` as asserted.
                        term =
                            term * L::build(simd, |i| unsafe { *reach.get_unchecked(columns[i] as usize) });
                    }
                    sum = sum + term;
                }
                for (&target, &sum) in targets.iter().zip(sum.lanes()) {
                    values[target as usize] = sum;
                }
            }
        }
    }
}
