//! A dense matrix game on the CPU. Threads share the bands of rows.

use std::sync::Arc;

use fearless_simd::{Simd, dispatch};

use crate::Result;
use crate::aligned::{Aligned, CACHE_LINE, prefetch};
use crate::engine::Algorithm;
use crate::engine::lanes::{Lanes, Widest};
use crate::engine::real::Real;
use crate::engine::sequence::dense::{Processor, Side, narrowed};
use crate::engine::workers::{Pool, Workers};
use crate::plan::sequence::matrix::{BAND, LANES, Matrix};
use crate::rule::Discounts;

/// The rows that a product reads side by side, and how many bytes ahead it asks for them. Both keep more of the memory's
/// requests in flight.
const ROWS: usize = 4;
const AHEAD: usize = 1024;

pub(super) struct Dense<T> {
    algorithm: Algorithm,
    products: Products<T>,
    sides: [Side<T>; 2],
    pool: Pool,
}

struct Products<T> {
    shape: [usize; 2],
    tables: Vec<Arc<Aligned<T>>>,
    /// Each player's result.
    values: [Vec<T>; 2],
    /// Each band's share of the second player's values.
    shares: Vec<T>,
    /// How many bands a thread takes. It keeps the same for both products, since they may be in its own cache.
    bands_each: usize,
}

impl<T: Real> Dense<T> {
    pub(super) fn new(matrix: &Matrix, algorithm: Algorithm, pool: Pool) -> Self {
        let sides = [(); 2].map(|()| Side { regrets: Vec::new(), strategy: Vec::new(), sums: Vec::new() });
        Self { algorithm, products: Products::new(matrix, pool.threads()), sides, pool }
    }
}

impl<T: Real> Processor for Dense<T> {
    type Number = T;

    fn set_matrix(&mut self, matrix: &Matrix) -> Result<()> {
        self.products = Products::new(matrix, self.pool.threads());
        Ok(())
    }

    fn sides(&self) -> Result<[Side<T>; 2]> {
        Ok(self.sides.clone())
    }

    fn set_sides(&mut self, sides: [Side<T>; 2]) -> Result<()> {
        self.sides = sides;
        Ok(())
    }

    fn iterate(&mut self, done: u64, count: u64) -> Result<()> {
        let Self { algorithm, products, sides, pool } = self;
        pool.run(|workers| {
            for iteration in done + 1..=done + count {
                let discounts = algorithm.rule.discounts(iteration);
                for players in algorithm.passes(2) {
                    players.clone().for_each(|player| products.multiply(workers, player, &sides[1 - player].strategy));
                    for player in players {
                        let (side, values) = (&mut sides[player], &products.values[player]);
                        dispatch!(workers.level, simd => update(simd, side, values, products.shape[player], &discounts));
                    }
                }
            }
        });
        Ok(())
    }

    fn values(&mut self, strategies: &[Vec<T>; 2]) -> Result<[Vec<T>; 2]> {
        self.pool.run(|workers| {
            (0..2).for_each(|player| self.products.multiply(workers, player, &strategies[1 - player]))
        });
        Ok(self.products.values.clone())
    }
}

impl<T: Real> Products<T> {
    fn new(matrix: &Matrix, threads: usize) -> Self {
        let widths = matrix.widths();
        Self {
            shape: matrix.shape,
            tables: matrix.tables.iter().map(narrowed).collect(),
            values: widths.map(|width| vec![T::ZERO; width]),
            shares: vec![T::ZERO; matrix.shape[0].div_ceil(BAND) * widths[1]],
            bands_each: matrix.shape[0].div_ceil(BAND * threads),
        }
    }

    /// Sets a player's values against the `other`'s strategy.
    fn multiply(&mut self, workers: Workers, player: usize, other: &[T]) {
        let width = self.values[1].len();
        let table = self.tables.get(player).unwrap_or(&self.tables[0]);
        let band = |band: usize| &table[band * BAND * width..table.len().min((band + 1) * BAND * width)];
        let each = self.bands_each;
        if player == 0 {
            return workers.chunks(&mut self.values[0], each * BAND, &|part, values| {
                for (index, values) in values.chunks_mut(BAND).enumerate() {
                    dispatch!(workers.level, simd => multiply_rows(simd, band(part * each + index), other, values));
                }
            });
        }
        workers.chunks(&mut self.shares, each * width, &|part, shares| {
            // It starts with the bands that the other product has read last.
            for (index, share) in shares.chunks_mut(width).enumerate().rev() {
                let index = part * each + index;
                dispatch!(workers.level, simd => add_rows(simd, band(index), &other[index * BAND..], share));
            }
        });
        let values = &mut self.values[1];
        values.fill(T::ZERO);
        for share in self.shares.chunks(width) {
            values.iter_mut().zip(share).for_each(|(value, &share)| *value += share);
        }
        if self.tables.len() == 1 {
            values.iter_mut().for_each(|value| *value = T::ZERO - *value);
        }
    }
}

/// Cuts [`ROWS`] rows into their groups of lanes. A missing row is the first again.
#[inline(always)]
fn side_by_side<T>(rows: &[T], width: usize) -> [&[[T; LANES]]; ROWS] {
    std::array::from_fn(|row| {
        &rows.get(row * width..(row + 1) * width).unwrap_or(rows).as_chunks().0[..width / LANES]
    })
}

#[inline(always)]
fn ask_ahead<T>(lanes: &[T; LANES]) {
    (0..size_of_val(lanes) / CACHE_LINE)
        .for_each(|line| prefetch(lanes.as_ptr().addr() + AHEAD + line * CACHE_LINE));
}

/// Sets each value to its row times the `other` strategy.
#[inline(always)]
fn multiply_rows<S: Simd, T: Real>(simd: S, rows: &[T], other: &[T], values: &mut [T]) {
    let width = other.len();
    for (some, values) in rows.chunks(ROWS * width).zip(values.chunks_mut(ROWS)) {
        let groups = side_by_side(some, width);
        let mut sums = [[T::ZERO; LANES]; ROWS];
        for (index, other) in other.as_chunks::<LANES>().0.iter().enumerate() {
            for (sums, row) in sums.iter_mut().zip(groups) {
                ask_ahead(&row[index]);
                add_products(simd, sums, &row[index], other);
            }
        }
        values[..some.len() / width]
            .iter_mut()
            .zip(sums)
            .for_each(|(value, sums)| *value = add_in_halves(sums));
    }
}

/// Sets `sums` to the rows times their probabilities, added in order. The probability of a missing row is 0.
#[inline(always)]
fn add_rows<S: Simd, T: Real>(simd: S, rows: &[T], probabilities: &[T], sums: &mut [T]) {
    let width = sums.len();
    sums.fill(T::ZERO);
    for (some, weights) in rows.chunks(ROWS * width).zip(probabilities.as_chunks::<ROWS>().0) {
        let groups = side_by_side(some, width);
        for (index, sums) in sums.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            let mut own = *sums;
            for (row, &weight) in groups.iter().zip(weights) {
                ask_ahead(&row[index]);
                add_products(simd, &mut own, &row[index], &[weight; LANES]);
            }
            *sums = own;
        }
    }
}

#[inline(always)]
fn add_products<S: Simd, T: Real>(simd: S, sums: &mut [T; LANES], left: &[T; LANES], right: &[T; LANES]) {
    for lane in (0..LANES).step_by(<Widest<S, T> as Lanes<S, T>>::WIDTH) {
        let load = |from: &[T]| <Widest<S, T> as Lanes<S, T>>::load(simd, from, lane);
        Lanes::<S, T>::store(load(sums) + load(left) * load(right), sums, lane);
    }
}

#[inline(always)]
fn dot<S: Simd, T: Real>(simd: S, left: &[T], right: &[T]) -> T {
    let mut lanes = [T::ZERO; LANES];
    for (left, right) in left.as_chunks::<LANES>().0.iter().zip(right.as_chunks::<LANES>().0) {
        add_products(simd, &mut lanes, left, right);
    }
    add_in_halves(lanes)
}

#[inline(always)]
fn sum<T: Real>(terms: &[T]) -> T {
    let mut lanes = [T::ZERO; LANES];
    for terms in terms.as_chunks::<LANES>().0 {
        for lane in 0..LANES {
            lanes[lane] += terms[lane];
        }
    }
    add_in_halves(lanes)
}

fn add_in_halves<T: Real>(mut lanes: [T; LANES]) -> T {
    for half in [16, 8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] += lanes[lane + half];
        }
    }
    lanes[0]
}

/// The arithmetic on one action is that of `sweeps.rs`.
#[inline(always)]
fn update<S: Simd, T: Real>(
    simd: S,
    side: &mut Side<T>,
    values: &[T],
    actions: usize,
    discounts: &Discounts,
) {
    let [before, positive, negative, play, prediction] = discounts.of_regrets().map(T::narrow);
    let value = dot(simd, &side.strategy, values);
    for (action, &own) in values[..actions].iter().enumerate() {
        let played = side.strategy[action].widen();
        side.sums[action] = side.sums[action] * discounts.sums + (played + discounts.extra_reach * played);
        let new = own - value;
        let regret = side.regrets[action] * before + new;
        let regret = regret * if regret > T::ZERO { positive } else { negative };
        let regret = if regret.widen().abs() > T::NEGLIGIBLE.widen() { regret } else { T::ZERO };
        side.regrets[action] = regret;
        let weight = regret * play + new * prediction;
        side.strategy[action] = if weight > T::ZERO { weight } else { T::ZERO };
    }
    let total = sum(&side.strategy);
    let uniform = T::ONE / T::narrow(actions as f64);
    for weight in &mut side.strategy[..actions] {
        *weight =
            if total > T::ZERO { *weight / total } else { uniform } + T::narrow(discounts.added_probability);
    }
}
