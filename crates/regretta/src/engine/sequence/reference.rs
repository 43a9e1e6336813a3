//! The algorithm, stated as plainly as we can, in `f64`. The other engines are tested against this one.

use std::ops::Range;
use std::sync::Arc;

use crate::Result;
use crate::engine::sequence::{SequenceEngine, State};
use crate::engine::{Algorithm, Engine, Evaluation, normalise};
use crate::plan::sequence::SequencePlan;

pub(crate) struct ReferenceEngine {
    plan: Arc<SequencePlan>,
    algorithm: Algorithm,
    state: State,
    /// How likely each slot's owner is to play the actions that lead to it.
    reach: Vec<f64>,
    /// Each slot's counterfactual value.
    values: Vec<f64>,
}

impl ReferenceEngine {
    pub(crate) fn new(plan: Arc<SequencePlan>, algorithm: Algorithm) -> Self {
        let state = State::initial(&plan, &algorithm.rule);
        let reach = vec![1.0; plan.slots];
        let values = vec![0.0; plan.slots];
        Self { plan, algorithm, state, reach, values }
    }

    /// Updates these players against the strategies as they stand.
    fn update(&mut self, players: Range<usize>) {
        let Self { plan, algorithm: Algorithm { rule, .. }, state, reach, values } = self;
        let t = (state.iteration + 1) as f64;
        let older_weight = ((t - 1.0) / t).powf(rule.gamma);
        spread_reach(plan, &state.strategy, reach);
        let own = plan.decisions.iter().filter(|decision| players.contains(&decision.player().0));
        for slot in own.clone().flat_map(|decision| decision.slots()) {
            values[slot] = terminal_value(plan, slot, reach);
            let played = reach[slot] + rule.extra_reach(t) * state.strategy[slot];
            state.sums[slot] = state.sums[slot] * older_weight + played;
        }
        for decision in own.rev() {
            let value: f64 = decision.slots().map(|slot| state.strategy[slot] * values[slot]).sum();
            values[decision.parent.index()] += value;
            for slot in decision.slots() {
                let (stored, play_from) = rule.apply(t, state.regrets[slot], values[slot] - value);
                state.regrets[slot] = stored;
                state.strategy[slot] = play_from.max(0.0);
            }
            normalise(&mut state.strategy[decision.slots()]);
            decision.slots().for_each(|slot| state.strategy[slot] += rule.added_probability());
        }
    }
}

pub(super) fn spread_reach(plan: &SequencePlan, strategy: &[f64], reach: &mut [f64]) {
    for decision in &plan.decisions {
        for slot in decision.slots() {
            reach[slot] = reach[decision.parent.index()] * strategy[slot];
        }
    }
}

/// Returns what the terminals that end a slot's sequence pay, each weighed by how likely the others are to go there.
pub(super) fn terminal_value(plan: &SequencePlan, slot: usize, reach: &[f64]) -> f64 {
    let row = plan.row(slot);
    let opponents = plan.opponents();
    let weighed = row.payoffs.iter().enumerate().map(|(entry, &payoff)| {
        row.columns[entry * opponents..][..opponents]
            .iter()
            .fold(payoff, |value, other| value * reach[other.index()])
    });
    weighed.sum()
}

impl Engine for ReferenceEngine {
    fn iteration(&self) -> u64 {
        self.state.iteration
    }

    fn iterate(&mut self, count: u64) -> Result<()> {
        for _ in 0..count {
            self.algorithm.passes(self.plan.players).for_each(|players| self.update(players));
            self.state.iteration += 1;
        }
        Ok(())
    }

    fn evaluate(&mut self) -> Result<Evaluation> {
        let plan = &self.plan;
        let strategy = self.state.clone().into_probabilities(plan, self.algorithm.strategy);
        spread_reach(plan, &strategy, &mut self.reach);
        let mut values: Vec<f64> =
            (0..plan.slots).map(|slot| terminal_value(plan, slot, &self.reach)).collect();
        let mut best = values.clone();
        for decision in plan.decisions.iter().rev() {
            let parent = decision.parent.index();
            values[parent] += decision.slots().map(|slot| strategy[slot] * values[slot]).sum::<f64>();
            best[parent] += decision.slots().map(|slot| best[slot]).fold(f64::NEG_INFINITY, f64::max);
        }
        let roots: Vec<_> = (0..plan.players).map(|root| [values[root], best[root]]).collect();
        Ok(Evaluation::new(&plan.units, self.state.iteration, &roots))
    }

    fn iterate_to_target(&mut self, target: f64, until: u64, last: &mut Evaluation) -> Result<()> {
        super::iterate_to_target(self, target, until, last)
    }
}

impl SequenceEngine for ReferenceEngine {
    fn restart(&mut self, plan: &Arc<SequencePlan>) -> Result<()> {
        super::adopt(&mut self.plan, plan);
        self.set_state(&State::initial(&self.plan, &self.algorithm.rule))
    }

    fn state(&mut self) -> Result<State> {
        Ok(self.state.clone())
    }

    fn set_state(&mut self, state: &State) -> Result<()> {
        self.state.clone_from(state);
        Ok(())
    }
}
