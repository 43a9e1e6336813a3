//! The defaults for a solve's method, and the choices that a kind of game refuses.

use crate::engine::Algorithm;
use crate::footprint::SpotMemory;
use crate::holdem::{Combo, Spot};
use crate::plan::range::{CARDS, Weights};
use crate::solution::kind::GameRef;
use crate::{Device, Error, Options, Precision, Result, Rule, Updates};

/// As a share of the stack. The plan's units give the stack at least about the size of a usual payoff, which leaves such a
/// regret far above the smallest normal half.
const LEAST_REGRET_IN_16_BITS: f64 = 1.0 / 4096.0;

/// Returns the rule for a game if none is named.
pub(crate) fn default_rule(game: GameRef, updates: Updates) -> Rule {
    match game {
        GameRef::Tree(_) => Rule::tree_default(updates),
        GameRef::Spot(_) => Rule::SPOT_DEFAULT,
    }
}

/// Resolves the choices that decide the result, other than the precision.
pub(super) fn algorithm(game: GameRef, options: &Options) -> Result<Algorithm> {
    if options.device == Device::Reference
        && let Some(precision) = options.precision
        && precision != Precision::F64
    {
        return Err(Error::input(format!("the reference engine works in f64 only, not in {precision}")));
    }
    let rule = options.rule.unwrap_or(default_rule(game, options.updates));
    if rule.is_mirror_descent() && matches!(game, GameRef::Spot(_)) {
        return Err(Error::input(format!("the rule `{}` is not for hold'em spots; try `dcfr`", rule.name())));
    }
    Ok(Algorithm { rule, updates: options.updates, strategy: options.strategy })
}

/// The precision of a game tree, or why it cannot have the one that is `asked` for.
pub(crate) fn tree_precision(asked: Option<Precision>) -> Result<Precision> {
    match asked.unwrap_or(Precision::DEFAULT) {
        Precision::Bits16 => Err(Precision::only_for_spots()),
        precision => Ok(precision),
    }
}

/// The precision in which a new solve of a spot starts, or why it cannot have the one that is asked for. Ranges that
/// block each other almost wholly leave a small mass, and need more digits.
pub(super) fn spot_precision(spot: &Spot, weights: &Weights, options: &Options) -> Result<Precision> {
    let mass = weights.mass;
    let least = |precision| if precision == Precision::F64 { 1e-10 } else { 1e-3 };
    let precision = options.precision.unwrap_or_else(|| {
        if options.device == Device::Reference || mass < least(Precision::F32) {
            return Precision::F64;
        }
        match SpotMemory::new(spot.counts(), options.rule).default_precision() {
            Precision::Bits16 if !fits_in_halves(spot, weights) => Precision::F32,
            precision => precision,
        }
    });
    if mass >= least(precision) {
        return Ok(precision);
    }
    Err(Error::input(format!(
        "the ranges block each other so much that under {:e} of their pairs, by weight, can be dealt, which \
         precision {precision} cannot resolve; {}",
        least(precision),
        if mass >= least(Precision::F64) {
            "use f64"
        } else {
            "raise the weights of the combos that can meet"
        },
    )))
}

/// Whether every hand's regrets stay clear of the smallest half. A regret may be as small as the pot times what the
/// cards leave of the opponent's range, while the scale of the payoffs follows the stack once that is 64 pots or more.
fn fits_in_halves(spot: &Spot, weights: &Weights) -> bool {
    let hands = &spot.data.scope.hands;
    let least_reach = (0..2).map(|player| least_reach(&hands[player], &weights.hands[player]));
    let reach = least_reach.fold(weights.mass, f64::min);
    reach * spot.pot_value() >= LEAST_REGRET_IN_16_BITS * spot.data.stack_value()
}

/// Returns a lower bound on what the opponent's hand and two more cards leave of a range, if they leave anything. The
/// `weights` of its `combos` add up to 1.
fn least_reach(combos: &[Combo], weights: &[f64]) -> f64 {
    let mut by_card = [0.0; CARDS];
    for (combo, weight) in combos.iter().zip(weights) {
        combo.cards().iter().for_each(|card| by_card[card.index()] += weight);
    }
    by_card.sort_by(|a, b| b.total_cmp(a));
    let most_blocked: f64 = by_card[..4].iter().sum();
    let lightest = weights.iter().copied().filter(|&weight| weight > 0.0).fold(1.0, f64::min);
    lightest.max(1.0 - most_blocked)
}
