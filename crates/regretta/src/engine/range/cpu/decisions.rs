//! The operations on one decision, with a SIMD lane to each hand.

use fearless_simd::Simd;

use crate::engine::lanes::{Lanes, Widest};
use crate::engine::range::Factors;
use crate::engine::range::cell::Cell;
use crate::engine::real::Real;
use crate::plan::range::program::{Row, Target};

/// One player's rows on a board. `len` entries of each are in use, a multiple of every SIMD width.
pub(super) struct ScratchRows<'a, T> {
    pub items: &'a mut [T],
    pub stride: usize,
    pub len: usize,
}

impl<T> ScratchRows<'_, T> {
    #[inline(always)]
    fn start(&self, row: Row) -> usize {
        row.index * self.stride
    }
}

/// Sets or adds to a part of a row.
#[inline(always)]
pub(super) fn put<S: Simd, T: Real, L: Lanes<S, T>>(simd: S, value: L, fresh: bool, to: &mut [T], at: usize) {
    let sum = if fresh { value } else { L::load(simd, to, at) + value };
    sum.store(to, at);
}

/// Regret matching. It turns a decision's weights into probabilities: an action's is `weight.max(0) * scale + uniform`.
#[derive(Clone, Copy)]
struct Matching<L> {
    zero: L,
    /// The sum of the positive weights.
    total: L,
    scale: L,
    uniform: L,
}

impl<L> Matching<L> {
    /// `weights` holds a row of `len` for each of the `actions`.
    #[inline(always)]
    fn new<S: Simd, C: Cell>(simd: S, weights: &[C], actions: usize, len: usize, at: usize) -> Self
    where
        L: Lanes<S, C::Real>,
    {
        let zero = L::all(simd, C::Real::ZERO);
        let one = L::all(simd, C::Real::ONE);
        let mut total = zero;
        for action in 0..actions {
            let weight: L = C::load(simd, weights, action * len + at);
            total = total + weight.at_least(zero);
        }
        let least = L::all(simd, C::Real::NEGLIGIBLE);
        let inverse = one / total.if_above(least, total, L::all(simd, C::Real::narrow(actions as f64)));
        Self {
            zero,
            total,
            scale: total.if_above(least, inverse, zero),
            uniform: total.if_above(least, zero, inverse),
        }
    }

    #[inline(always)]
    fn probability<S: Simd, T: Real>(self, _: S, weight: L) -> L
    where
        L: Lanes<S, T>,
    {
        weight.at_least(self.zero) * self.scale + self.uniform
    }

    #[inline(always)]
    fn mean<S: Simd, C: Cell>(
        self,
        simd: S,
        weights: &[C],
        rows: &ScratchRows<C::Real>,
        values: &[Row],
        at: usize,
    ) -> L
    where
        L: Lanes<S, C::Real>,
    {
        let mut mean = self.zero;
        for (action, &row) in values.iter().enumerate() {
            let probability = self.probability(simd, C::load(simd, weights, action * rows.len + at));
            mean = mean + probability * L::load(simd, rows.items, rows.start(row) + at);
        }
        mean
    }
}

type Vector<S, C> = Widest<S, <C as Cell>::Real>;

/// Runs `$body` with the slice as an array if it has the usual two or three actions, so that its loops unroll.
macro_rules! unrolled {
    ($actions:ident, $body:expr) => {
        if let Ok($actions) = <&[_; 2]>::try_from($actions) {
            $body
        } else if let Ok($actions) = <&[_; 3]>::try_from($actions) {
            $body
        } else {
            $body
        }
    };
}

#[inline(always)]
pub(super) fn descend<S: Simd, C: Cell>(
    simd: S,
    weights: &[C],
    rows: ScratchRows<C::Real>,
    from: Row,
    to: &[Option<Target>],
    factors: &Factors,
) {
    unrolled!(to, descend_in::<S, C, Vector<S, C>>(simd, weights, rows, from, to, factors));
}

#[inline(always)]
pub(super) fn update<S: Simd, C: Cell>(
    simd: S,
    state: DecisionState<C>,
    rows: ScratchRows<C::Real>,
    UpdateRows { reach, values, to }: UpdateRows,
    factors: &Factors,
) {
    unrolled!(
        values,
        update_in::<S, C, Vector<S, C>>(simd, state, rows, UpdateRows { reach, values, to }, factors)
    );
}

#[inline(always)]
fn descend_in<S: Simd, C: Cell, L: Lanes<S, C::Real>>(
    simd: S,
    weights: &[C],
    rows: ScratchRows<C::Real>,
    from: Row,
    to: &[Option<Target>],
    factors: &Factors,
) {
    let trembles = factors.uniform_share > 0.0;
    for at in (0..rows.len).step_by(L::WIDTH) {
        let mut matching = Matching::<L>::new(simd, weights, to.len(), rows.len, at);
        if trembles {
            let kept = L::all(simd, C::Real::narrow(1.0 - factors.uniform_share));
            let even = L::all(simd, C::Real::narrow(factors.uniform_share / to.len() as f64));
            matching.scale = matching.scale * kept;
            matching.uniform = matching.uniform * kept + even;
        }
        let reach = L::load(simd, rows.items, rows.start(from) + at);
        for (action, to) in to.iter().enumerate() {
            let Some(to) = to else { continue };
            let start = rows.start(to.row);
            (reach * matching.probability(simd, C::load(simd, weights, action * rows.len + at)))
                .store(rows.items, start + at);
        }
    }
}

/// The rows of an [update](crate::plan::range::program::Operation::Update).
pub(super) struct UpdateRows<'a> {
    pub reach: Row,
    pub values: &'a [Row],
    pub to: Target,
}

/// A decision's state, from its first row on.
pub(super) struct DecisionState<'a, C> {
    pub regrets: &'a mut [C],
    pub sums: &'a mut [C],
    /// Empty unless the rule is predictive.
    pub predictions: &'a mut [C],
}

#[inline(always)]
fn update_in<S: Simd, C: Cell, L: Lanes<S, C::Real>>(
    simd: S,
    DecisionState { regrets, sums, predictions }: DecisionState<C>,
    rows: ScratchRows<C::Real>,
    UpdateRows { reach, values, to }: UpdateRows,
    factors: &Factors,
) {
    let [before, positive, negative, play, prediction] = factors.discounts.of_regrets().map(C::Real::narrow);
    let older_weight = C::Real::narrow(factors.discounts.sums);
    let new_weight = C::Real::narrow(factors.reach);
    let extra_reach = L::all(simd, C::Real::narrow(factors.extra_reach));
    let [damping, boost, lookahead] = factors.shaping.numbers().map(C::Real::narrow);
    let zero = L::all(simd, C::Real::ZERO);
    let predictive = !predictions.is_empty();
    let dither = factors.dither;
    let one = L::all(simd, C::Real::ONE);
    let least = L::all(simd, C::Real::NEGLIGIBLE);
    for at in (0..rows.len).step_by(L::WIDTH) {
        let weights = if predictive { &*predictions } else { &*regrets };
        let matching = Matching::<L>::new(simd, weights, values.len(), rows.len, at);
        let mean = matching.mean(simd, weights, &rows, values, at);
        let reach =
            L::load(simd, rows.items, rows.start(reach) + at) * L::all(simd, new_weight) + extra_reach;
        let mut rising = zero;
        for &row in values {
            rising = rising + (L::load(simd, rows.items, rows.start(row) + at) - mean).at_least(zero);
        }
        // In this form the weight is exactly 1 without damping.
        let damped = rising * L::all(simd, damping);
        let weight = one - damped / (matching.total + rising + damped).at_least(least);
        let boosted = weight + weight * L::all(simd, boost);
        let mut total = zero;
        let mut gain = zero;
        for (action, &row) in values.iter().enumerate() {
            let entry = action * rows.len + at;
            let old: L = C::load(simd, regrets, entry);
            let probability =
                matching.probability(simd, if predictive { C::load(simd, predictions, entry) } else { old });
            let sum: L = C::load(simd, sums, entry);
            C::store(sum * L::all(simd, older_weight) + reach * probability, sums, entry, dither);

            let new = L::load(simd, rows.items, rows.start(row) + at) - mean;
            let regret = old * L::all(simd, before) + new * new.if_above(zero, boosted, weight);
            let regret = regret * regret.if_above(zero, L::all(simd, positive), L::all(simd, negative));
            let regret = regret.magnitude().if_above(least, regret, zero);
            total = total + regret.at_least(zero);
            gain = gain + regret.at_least(zero) * new;
            C::store(regret, regrets, entry, dither);
            if predictive {
                C::store(
                    regret * L::all(simd, play) + new * L::all(simd, prediction),
                    predictions,
                    entry,
                    dither,
                );
            }
        }
        let start = rows.start(to.row);
        let value = mean + L::all(simd, lookahead) * (gain / total.at_least(least));
        put(simd, value, to.fresh, rows.items, start + at);
    }
}

#[inline(always)]
pub(super) fn mean<S: Simd, C: Cell>(
    simd: S,
    weights: &[C],
    rows: ScratchRows<C::Real>,
    values: &[Row],
    to: Target,
) {
    for at in (0..rows.len).step_by(<Vector<S, C> as Lanes<S, C::Real>>::WIDTH) {
        let mean = Matching::<Vector<S, C>>::new(simd, weights, values.len(), rows.len, at)
            .mean(simd, weights, &rows, values, at);
        let start = rows.start(to.row);
        put(simd, mean, to.fresh, rows.items, start + at);
    }
}

#[inline(always)]
pub(super) fn best<S: Simd, T: Real>(simd: S, rows: ScratchRows<T>, values: &[Row], to: Target) {
    for at in (0..rows.len).step_by(<Widest<S, T> as Lanes<S, T>>::WIDTH) {
        let mut best = <Widest<S, T>>::all(simd, T::narrow(f64::NEG_INFINITY));
        for &row in values {
            let value = <Widest<S, T>>::load(simd, rows.items, rows.start(row) + at);
            best = value.at_least(best);
        }
        let start = rows.start(to.row);
        put(simd, best, to.fresh, rows.items, start + at);
    }
}
