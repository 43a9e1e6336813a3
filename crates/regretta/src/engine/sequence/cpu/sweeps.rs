//! The sweeps up and down a [`Forest`], a SIMD lane to a decision.

use fearless_simd::Simd;

use super::forest::{Band, Forest};
use crate::Strategy;
use crate::engine::lanes::{Lanes, Vector, Widest};
use crate::engine::real::Real;
use crate::rule::Discounts;

/// Calls `$step::<S, T, Lanes>(simd, band, first lane, ...)` on a band's decisions from last to first, with the
/// widest lanes that still fit.
macro_rules! across {
    ($step:ident($simd:expr, $band:expr $(, $argument:expr)*)) => {{
        let mut lane = $band.decisions;
        across!(lane, Widest<S, T>, $step($simd, $band $(, $argument)*));
        across!(lane, Vector<T::Four<S>>, $step($simd, $band $(, $argument)*));
        across!(lane, T, $step($simd, $band $(, $argument)*));
    }};
    ($lane:ident, $lanes:ty, $step:ident($simd:expr, $band:expr $(, $argument:expr)*)) => {
        while let Some(first) = $lane.checked_sub(<$lanes as Lanes<S, T>>::WIDTH) {
            $lane = first;
            $step::<S, T, $lanes>($simd, $band, first $(, $argument)*);
        }
    };
}

/// The arrays of a forest as slices, whose addresses and lengths the compiler can keep in registers.
struct Arrays<'a, T> {
    parents: &'a [u32],
    regrets: &'a mut [T],
    strategy: &'a mut [T],
    values: &'a mut [T],
}

impl<T: Real> Forest<T> {
    /// Carries `values` up to the ports, and updates the regrets and the strategy on the way.
    #[inline(always)]
    pub(super) fn update<S: Simd>(&mut self, simd: S, discounts: &Discounts) {
        let slots = self.len();
        let mut arrays = Arrays {
            parents: &self.parents,
            regrets: &mut self.regrets[..slots],
            strategy: &mut self.strategy[..slots],
            values: &mut self.values[..slots],
        };
        let added = T::narrow(discounts.added_probability);
        let discounts = discounts.of_regrets().map(T::narrow);
        for &band in self.bands.iter().rev() {
            across!(update(simd, band, &mut arrays, discounts, added));
        }
    }

    /// Adds the reach of the strategy that was just played to the sums. It must come before the update.
    #[inline(always)]
    pub(super) fn accumulate(&mut self, reach: &[T], discounts: &Discounts) {
        let older_weight = discounts.sums;
        let extra_reach = discounts.extra_reach;
        for ((sum, reach), probability) in self.sums.iter_mut().zip(reach).zip(&self.strategy) {
            *sum = *sum * older_weight + (reach.widen() + extra_reach * probability.widen());
        }
    }

    /// Carries `reach` down from the ports by one of the two strategies.
    #[inline(always)]
    pub(super) fn spread<S: Simd>(&mut self, simd: S, strategy: Strategy, reach: &mut [T]) {
        let probabilities = match strategy {
            Strategy::Current => &self.strategy,
            Strategy::Average => {
                self.values.iter_mut().zip(&self.sums).for_each(|(weight, &sum)| *weight = T::narrow(sum));
                for &band in &self.bands {
                    across!(average(simd, band, &mut self.values));
                }
                &self.values
            }
        };
        for &band in &self.bands {
            across!(spread(simd, band, &self.parents, probabilities, reach));
        }
    }

    /// Carries `shares` up to the ports by summing, and `values` by taking the best action.
    #[inline(always)]
    pub(super) fn evaluate<S: Simd>(&mut self, simd: S) {
        for &band in self.bands.iter().rev() {
            across!(evaluate(simd, band, &self.parents, &mut self.values, &mut self.shares));
        }
    }
}

#[inline(always)]
fn update<S: Simd, T: Real, L: Lanes<S, T>>(
    simd: S,
    band: Band,
    lane: usize,
    to: &mut Arrays<T>,
    discounts: [T; 5],
    added: T,
) {
    let zero = L::all(simd, T::ZERO);
    let [before, positive, negative, play, prediction] = discounts;
    let mut value = zero;
    for slot in band.slots(lane) {
        value = value + L::load(simd, to.strategy, slot) * L::load(simd, to.values, slot);
    }
    let mut total = zero;
    for slot in band.slots(lane) {
        let new = L::load(simd, to.values, slot) - value;
        let regret = L::load(simd, to.regrets, slot) * L::all(simd, before) + new;
        let regret = regret * regret.if_above(zero, L::all(simd, positive), L::all(simd, negative));
        let regret = regret.magnitude().if_above(L::all(simd, T::NEGLIGIBLE), regret, zero);
        regret.store(to.regrets, slot);
        let weight = regret * L::all(simd, play) + new * L::all(simd, prediction);
        let weight = weight.at_least(zero);
        weight.store(to.strategy, slot);
        total = total + weight;
    }
    normalise(simd, band, lane, total, added, to.strategy);
    add_to_parents(band, lane, to.parents, value, to.values);
}

#[inline(always)]
fn average<S: Simd, T: Real, L: Lanes<S, T>>(simd: S, band: Band, lane: usize, weights: &mut [T]) {
    let mut total = L::all(simd, T::ZERO);
    for slot in band.slots(lane) {
        total = total + L::load(simd, weights, slot);
    }
    normalise(simd, band, lane, total, T::ZERO, weights);
}

/// Divides weights by their `total`, or makes them uniform where it is zero, and then gives each `added` more.
#[inline(always)]
fn normalise<S: Simd, T: Real, L: Lanes<S, T>>(
    simd: S,
    band: Band,
    lane: usize,
    total: L,
    added: T,
    weights: &mut [T],
) {
    let zero = L::all(simd, T::ZERO);
    let one = L::all(simd, T::ONE);
    let divisor = total.if_above(zero, total, L::all(simd, T::narrow(band.actions as f64)));
    for slot in band.slots(lane) {
        let probability = total.if_above(zero, L::load(simd, weights, slot), one) / divisor;
        (probability + L::all(simd, added)).store(weights, slot);
    }
}

#[inline(always)]
fn spread<S: Simd, T: Real, L: Lanes<S, T>>(
    simd: S,
    band: Band,
    lane: usize,
    parents: &[u32],
    probabilities: &[T],
    reach: &mut [T],
) {
    let parents = &parents[band.first_decision + lane..][..L::WIDTH];
    let above = L::build(simd, |index| reach[parents[index] as usize]);
    for slot in band.slots(lane) {
        (above * L::load(simd, probabilities, slot)).store(reach, slot);
    }
}

#[inline(always)]
fn evaluate<S: Simd, T: Real, L: Lanes<S, T>>(
    simd: S,
    band: Band,
    lane: usize,
    parents: &[u32],
    values: &mut [T],
    shares: &mut [T],
) {
    let mut best = L::all(simd, T::narrow(f64::NEG_INFINITY));
    let mut share = L::all(simd, T::ZERO);
    for slot in band.slots(lane) {
        let value = L::load(simd, values, slot);
        best = value.at_least(best);
        share = share + L::load(simd, shares, slot);
    }
    add_to_parents(band, lane, parents, best, values);
    add_to_parents(band, lane, parents, share, shares);
}

/// Adds from the last lane to the first, which is the plan's order of sums.
#[inline(always)]
fn add_to_parents<S: Simd, T: Real, L: Lanes<S, T>>(
    band: Band,
    lane: usize,
    parents: &[u32],
    value: L,
    to: &mut [T],
) {
    let parents = &parents[band.first_decision + lane..][..L::WIDTH];
    for (&parent, &value) in parents.iter().zip(value.lanes()).rev() {
        to[parent as usize] += value;
    }
}
