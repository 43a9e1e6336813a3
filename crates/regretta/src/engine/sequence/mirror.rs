//! Mirror descent in the sequence form, with the dilated entropy.
//!
//! A step from the strategy b, with the size η and the temperature α, has a closed form from the deepest decisions up. With q
//! an action's terminal value times η, plus what the decisions under it pass up:
//!
//! ```text
//! new b(a) is in proportion to exp(z(a)), where z(a) = (q(a) + log b(a)) / (1 + ηα)
//! a decision passes up (1 + ηα) · log Σ exp(z(a))
//! ```
//!
//! The state keeps log b in the place of the regrets, since a probability would underflow and never return.

use std::ops::Range;

use super::reference::{ReferenceEngine, decisions_of};
use crate::plan::sequence::SequencePlan;
use crate::rule::{Family, Rule};

/// An action that a given strategy never takes starts with this probability, so that it can be learned.
const LEAST_PROBABILITY: f64 = 1e-12;

pub(super) fn logit(probability: f64) -> f64 {
    libm::log(probability.max(LEAST_PROBABILITY))
}

pub(crate) fn update(engine: &mut ReferenceEngine, players: Range<usize>) {
    engine.play(&players);
    let ReferenceEngine { plan, algorithm, state, reach, values, .. } = engine;
    let rule = &algorithm.rule;
    // The reach has done its work, and is spread again before its next use.
    let gains = &mut reach[..];
    let mut descend = |logits: &mut [f64]| {
        gains.iter_mut().zip(&*values).for_each(|(gain, value)| *gain = rule.eta * plan.units.scale * value);
        step(plan, rule, &players, gains, logits);
    };
    descend(&mut state.regrets);
    let slots = || decisions_of(plan, &players).flat_map(|decision| decision.slots());
    slots().for_each(|slot| state.strategy[slot] = state.regrets[slot]);
    if rule.family == Family::Domwu {
        descend(&mut state.strategy);
    }
    slots().for_each(|slot| state.strategy[slot] = libm::exp(state.strategy[slot]));
    reach[..plan.players].fill(1.0);
}

fn step(plan: &SequencePlan, rule: &Rule, players: &Range<usize>, gains: &mut [f64], logits: &mut [f64]) {
    let shrink = 1.0 + rule.eta * rule.alpha;
    for decision in decisions_of(plan, players).rev() {
        let logits = &mut logits[decision.slots()];
        // Those of a new solve are all 0.
        let old_total = log_sum(logits);
        logits
            .iter_mut()
            .zip(&gains[decision.slots()])
            .for_each(|(logit, gain)| *logit = (gain + *logit - old_total) / shrink);
        let total = log_sum(logits);
        logits.iter_mut().for_each(|logit| *logit -= total);
        gains[decision.parent.index()] += shrink * total;
    }
}

/// Computes log Σ exp.
fn log_sum(logits: &[f64]) -> f64 {
    let most = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    most + libm::log(logits.iter().map(|logit| libm::exp(logit - most)).sum())
}
