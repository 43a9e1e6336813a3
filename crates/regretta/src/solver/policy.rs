//! Judges a policy that comes from outside, by putting it in place of an engine's average strategy.

use super::Solver;
use crate::engine::range::Array;
use crate::engine::{Evaluation, State};
use crate::holdem::{Decision, Scope, Spot};
use crate::mix::check;
use crate::plan::range::ROOT_REACH;
use crate::{Error, GameTree, Infoset, Options, Result, Rule, Strategy};

impl GameTree {
    /// The values and exact best responses of any policy. `policy` is asked once for each infoset that has a
    /// choice and no lock, and gives the probability of each action. Of `options`, the hardware and the precision count.
    ///
    /// # Errors
    ///
    /// At the first answer that is no distribution over the actions, or as for [`Solver::new`].
    pub fn evaluate(
        &self,
        mut policy: impl FnMut(Infoset<'_>) -> Vec<f64>,
        options: &Options,
    ) -> Result<Evaluation> {
        let solver = Solver::new(self, &judging(options))?;
        let plan = &solver.compiled.plan;
        let mut state = State::uniform(plan);
        for (infoset, (_, slots)) in
            self.infosets().filter(|i| plan.is_choice(i.index())).zip(plan.choices(&self.0))
        {
            let probabilities = policy(infoset);
            check(&probabilities, slots.len())
                .map_err(|error| error.at(format_args!("the policy at `{}`", infoset.name())))?;
            state.sums[slots].copy_from_slice(&probabilities);
        }
        let mut engine = solver.placement.engine.lock();
        engine.set_state(&state)?;
        engine.evaluate()
    }
}

impl Spot {
    /// The values and exact best responses of any policy. `policy` is asked once for each decision that has a
    /// choice and a hand that is not locked, on every board, and gives for each of its combos in turn the probability
    /// of each action. Locks hold against it. Of `options`, the hardware and the precision count.
    ///
    /// # Errors
    ///
    /// At the first answer that is no distribution over the actions for each combo, or as for [`Solver::new`].
    pub fn evaluate(
        &self,
        mut policy: impl FnMut(&Decision) -> Vec<f64>,
        options: &Options,
    ) -> Result<Evaluation> {
        // A policy may tell any suits apart.
        let spot = self.within(&Scope::least(self.board(), &self.0.ranges, false));
        let solver = Solver::new(&spot, &judging(options))?;
        let mut engine = solver.placement.engine.lock();
        Decision::for_each(&spot, |decision, rows| {
            let (answer, actions, hands) = (policy(decision), decision.actions.len(), decision.combos.len());
            let place = || {
                if decision.line.is_empty() {
                    "at the root".into()
                } else {
                    format!("after `{}`", decision.line)
                }
            };
            if answer.len() != hands * actions {
                let message =
                    format!("it has {} probabilities for {hands} combos and {actions} actions", answer.len());
                return Err(Error::input(message).at(format_args!("the policy {}", place())));
            }
            for (combo, own) in decision.combos.iter().zip(answer.chunks(actions)) {
                check(own, actions)
                    .map_err(|error| error.at(format_args!("the policy of {combo} {}", place())))?;
            }
            let by_action = (0..actions).flat_map(|action| answer.iter().skip(action).step_by(actions));
            let sums: Vec<f64> = by_action.map(|probability| probability * ROOT_REACH).collect();
            solver.compiled.translator().write(&mut **engine, Array::Sums, rows, &sums)
        })?;
        engine.evaluate()
    }
}

fn judging(options: &Options) -> Options {
    Options { rule: Some(Rule::CFR), strategy: Strategy::Average, ..options.clone() }
}
