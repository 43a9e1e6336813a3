//! The algorithm, stated as plainly as we can, in `f64`. The other engines are tested against this one.
//!
//! With another [`Update`] it also runs what the fast engines cannot: `mirror.rs` and `pooled.rs`.

use std::ops::Range;
use std::sync::Arc;

use crate::Result;
use crate::engine::sequence::{SequenceEngine, State};
use crate::engine::{Algorithm, Engine, Evaluation, normalise};
use crate::plan::sequence::{Decision, SequencePlan};

pub(crate) struct ReferenceEngine {
    pub(super) plan: Arc<SequencePlan>,
    pub(super) algorithm: Algorithm,
    pub(super) state: State,
    /// How likely each slot's owner is to play the actions that lead to it.
    pub(super) reach: Vec<f64>,
    /// Each slot's counterfactual value.
    pub(super) values: Vec<f64>,
    update: Update,
}

/// Updates these players against the strategies as they stand.
pub(crate) type Update = fn(&mut ReferenceEngine, Range<usize>);

impl ReferenceEngine {
    pub(crate) fn new(plan: Arc<SequencePlan>, algorithm: Algorithm) -> Self {
        Self::with_update(plan, algorithm, Self::match_regrets)
    }

    pub(crate) fn with_update(plan: Arc<SequencePlan>, algorithm: Algorithm, update: Update) -> Self {
        let state = State::initial(&plan, &algorithm.rule);
        let reach = vec![1.0; plan.slots];
        let values = vec![0.0; plan.slots];
        Self { plan, algorithm, state, reach, values, update }
    }

    /// Begins an update: it adds the players' strategies to their sums, and gives their slots the values of their terminals.
    pub(super) fn play(&mut self, players: &Range<usize>) {
        let Self { plan, algorithm: Algorithm { rule, .. }, state, reach, values, .. } = self;
        let t = (state.iteration + 1) as f64;
        let older_weight = ((t - 1.0) / t).powf(rule.gamma);
        spread_reach(plan, &state.strategy, reach);
        terminal_values(plan, players, reach, values);
        for slot in decisions_of(plan, players).flat_map(Decision::slots) {
            let played = reach[slot] + rule.extra_reach(t) * state.strategy[slot];
            state.sums[slot] = state.sums[slot] * older_weight + played;
        }
    }

    fn match_regrets(&mut self, players: Range<usize>) {
        self.play(&players);
        let Self { plan, algorithm: Algorithm { rule, .. }, state, values, .. } = self;
        let t = (state.iteration + 1) as f64;
        for decision in decisions_of(plan, &players).rev() {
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

pub(super) fn decisions_of<'a>(
    plan: &'a SequencePlan,
    players: &'a Range<usize>,
) -> impl DoubleEndedIterator<Item = &'a Decision> {
    plan.decisions.iter().filter(|decision| players.contains(&decision.player().0))
}

/// Gives each slot of the players what the terminals that end its sequence pay, each weighed by how likely the others are to
/// go there.
pub(super) fn terminal_values(
    plan: &SequencePlan,
    players: &Range<usize>,
    reach: &[f64],
    values: &mut [f64],
) {
    for slot in players.clone().chain(decisions_of(plan, players).flat_map(Decision::slots)) {
        values[slot] = plan.row(slot).times(reach);
    }
    if let Some(matrix) = &plan.matrix {
        for player in players.clone() {
            matrix.values(
                player,
                &reach[plan.matrix_slots(1 - player)],
                &mut values[plan.matrix_slots(player)],
            );
        }
    }
}

impl Engine for ReferenceEngine {
    fn iteration(&self) -> u64 {
        self.state.iteration
    }

    fn iterate(&mut self, count: u64) -> Result<()> {
        for _ in 0..count {
            self.algorithm.passes(self.plan.players).for_each(|players| (self.update)(self, players));
            self.state.iteration += 1;
        }
        Ok(())
    }

    fn evaluate(&mut self) -> Result<Evaluation> {
        let plan = &self.plan;
        let strategy = self.state.clone().into_probabilities(plan, self.algorithm.strategy);
        spread_reach(plan, &strategy, &mut self.reach);
        let mut values = vec![0.0; plan.slots];
        terminal_values(plan, &(0..plan.players), &self.reach, &mut values);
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
