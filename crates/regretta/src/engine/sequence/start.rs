//! The state from which a solve of a game tree starts.

use fastrand::Rng;

use super::mirror;
use super::reference::{spread_reach, terminal_values};
use crate::Rule;
use crate::engine::normalise;
use crate::engine::sequence::State;
use crate::plan::sequence::SequencePlan;

/// A regret that makes an action be played, and that any regret which is really met outweighs.
const TOKEN_REGRET: f64 = 1e-30;
/// How many strategies of the others an action must be best against. With fewer, more decisions start with a pure
/// strategy that is wrong: at four, the built-in games take a tenth more iterations.
const TRIALS: usize = 8;
/// Values that differ by less than this share are equal but for rounding.
const TIE: f64 = 1e-12;

impl State {
    /// Returns the state of uniform play, with no regrets.
    pub(crate) fn uniform(plan: &SequencePlan) -> Self {
        let mut strategy = vec![1.0; plan.slots];
        for decision in &plan.decisions {
            strategy[decision.slots()].fill(1.0 / f64::from(decision.actions));
        }
        Self { iteration: 0, regrets: vec![0.0; plan.slots], strategy, sums: vec![0.0; plan.slots] }
    }

    /// Returns a state with no iterations that plays `strategy`, and whose average is that too. The decisions of a bucket all
    /// play as its first.
    pub(crate) fn playing(plan: &SequencePlan, rule: &Rule, strategy: &[f64]) -> Self {
        let mut state = Self::uniform(plan);
        for slot in plan.players..plan.slots {
            let probability = strategy[plan.leaders.as_ref().map_or(slot, |leaders| leaders[slot].index())];
            state.strategy[slot] = probability + rule.added_probability();
            state.sums[slot] = probability * TOKEN_REGRET;
            state.regrets[slot] = if rule.is_mirror_descent() {
                mirror::logit(probability)
            } else {
                probability * TOKEN_REGRET
            };
        }
        state
    }

    /// Returns the state before the first iteration of `rule`.
    ///
    /// From a uniform start, every action that beats the mean gets a regret, and keeps it for good if the others then
    /// stop coming there. So a rule that trembles starts with the dominant action wherever there seems to be one. If
    /// it really is dominant, no other action ever gets a regret.
    pub(super) fn initial(plan: &SequencePlan, rule: &Rule) -> Self {
        // The decisions of a bucket must start alike.
        if !rule.trembles() || plan.leaders.is_some() {
            return Self::uniform(plan);
        }
        let is_unbeaten = unbeaten_actions(plan);
        let mut state = Self::uniform(plan);
        for decision in &plan.decisions {
            for slot in decision.slots() {
                let weight = if is_unbeaten[slot] { 1.0 } else { 0.0 };
                state.regrets[slot] = weight * TOKEN_REGRET;
                state.strategy[slot] = weight;
            }
            normalise(&mut state.strategy[decision.slots()]);
            decision.slots().for_each(|slot| state.strategy[slot] += rule.added_probability());
        }
        state
    }
}

/// Returns, for each slot, whether its action is in a best response to each of [`TRIALS`] random strategies of the
/// others. A dominant action always is, and few others are.
fn unbeaten_actions(plan: &SequencePlan) -> Vec<bool> {
    let mut is_unbeaten = vec![true; plan.slots];
    let mut reach = vec![1.0; plan.slots];
    // This holds the random strategy until its reach is spread.
    let mut values = vec![0.0; plan.slots];
    let mut random = Rng::with_seed(0);
    for _ in 0..TRIALS {
        for decision in &plan.decisions {
            decision.slots().for_each(|slot| values[slot] = lopsided_weight(&mut random));
            normalise(&mut values[decision.slots()]);
        }
        spread_reach(plan, &values, &mut reach);
        terminal_values(plan, &(0..plan.players), &reach, &mut values);
        for decision in plan.decisions.iter().rev() {
            let best = decision.slots().map(|slot| values[slot]).fold(f64::NEG_INFINITY, f64::max);
            decision.slots().for_each(|slot| is_unbeaten[slot] &= best - values[slot] <= TIE * best.abs());
            values[decision.parent.index()] += best;
        }
        if !is_unbeaten[plan.players..].contains(&true) {
            break;
        }
    }
    is_unbeaten
}

/// Returns the eighth power of a uniform number. Strategies made of these are nearly pure, and so far apart.
fn lopsided_weight(random: &mut Rng) -> f64 {
    (0..3).fold(random.f64(), |weight, _| weight * weight)
}
