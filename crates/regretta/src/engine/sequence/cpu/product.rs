//! The sparse product of a tile's rows with the other players' reach, a SIMD lane to a row.

use fearless_simd::Simd;

use crate::engine::lanes::{Lanes, Widest};
use crate::engine::real::Real;
use crate::plan::sequence::slices::{self, Slices};
use crate::plan::sequence::{SequencePlan, Slot};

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
        slices.targets.truncate(slices.filled.len());
        slices.targets.shrink_to_fit();
        let columns_end = slices.columns.iter().max().map_or(0, |&last| last as usize + 1);
        Self { slices, opponents: plan.opponents(), columns_end }
    }

    pub(super) fn set_payoffs(&mut self, plan: &SequencePlan) {
        self.slices.payoffs = slices::payoffs(plan, &self.slices.filled, WIDTH, T::narrow);
    }

    /// Sets each of `values` to its row times `reach`.
    #[inline(always)]
    pub(super) fn multiply<S: Simd>(&self, simd: S, reach: &[T], values: &mut [T]) {
        values.fill(T::ZERO);
        assert!(self.columns_end <= reach.len());
        let Slices { targets, steps, payoffs, columns, .. } = &self.slices;
        let payoffs = payoffs.as_chunks::<WIDTH>().0;
        let columns = columns.as_chunks::<WIDTH>().0;
        for (targets, steps) in targets.chunks(WIDTH).zip(steps.windows(2)) {
            let first = steps[0] as usize;
            let end = steps[1] as usize;
            let payoffs = &payoffs[first..end];
            let columns = &columns[first * self.opponents..end * self.opponents];
            let mut sums = [T::ZERO; WIDTH];
            for lane in (0..WIDTH)
                .step_by(<Widest<S, T> as Lanes<S, T>>::WIDTH)
                .take_while(|&lane| lane < targets.len())
            {
                // SAFETY: every column is below `columns_end`, which is within `reach` as asserted.
                let sum: Widest<S, T> = unsafe { sum_rows(simd, payoffs, columns, lane, reach) };
                sum.store(&mut sums, lane);
            }
            targets.iter().zip(sums).for_each(|(&target, sum)| values[target as usize] = sum);
        }
    }
}

/// Returns the rows of one slice from `lane` on, times `reach`.
///
/// # Safety
///
/// Every column must lie within `reach`.
#[inline(always)]
unsafe fn sum_rows<S: Simd, T: Real, L: Lanes<S, T>>(
    simd: S,
    payoffs: &[[T; WIDTH]],
    columns: &[[u32; WIDTH]],
    lane: usize,
    reach: &[T],
) -> L {
    // SAFETY: the caller vouches for the columns.
    let reach_of = |column: u32| unsafe { *reach.get_unchecked(column as usize) };
    let mut sum = L::all(simd, T::ZERO);
    if columns.len() == payoffs.len() {
        for (payoffs, columns) in payoffs.iter().zip(columns) {
            let columns = &columns[lane..][..L::WIDTH];
            sum = sum + L::load(simd, payoffs, lane) * L::build(simd, |i| reach_of(columns[i]));
        }
        return sum;
    }
    let opponents = columns.len() / payoffs.len();
    for (step, payoffs) in payoffs.iter().enumerate() {
        let mut term = L::load(simd, payoffs, lane);
        for columns in &columns[step * opponents..][..opponents] {
            let columns = &columns[lane..][..L::WIDTH];
            term = term * L::build(simd, |i| reach_of(columns[i]));
        }
        sum = sum + term;
    }
    sum
}
