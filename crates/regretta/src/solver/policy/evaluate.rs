//! Evaluates a policy by putting it in the place of an engine's average strategy.

use super::Policy;
use crate::engine::Evaluation;
use crate::engine::range::Array;
use crate::engine::sequence::State;
use crate::holdem::{Decision, Scope, Spot};
use crate::mix::check;
use crate::plan::range::ROOT_REACH;
use crate::solver::compiled::Compiled;
use crate::solver::{Solvable, Solver};
use crate::{Error, GameTree, Infoset, Options, Result, Rule, Strategy};

impl GameTree {
    /// Does [`evaluate_policy`](Solvable::evaluate_policy) for a closure that gives the probability of each action.
    ///
    /// # Errors
    ///
    /// As for that.
    pub fn evaluate(
        &self,
        policy: impl FnMut(Infoset<'_>) -> Vec<f64>,
        options: &Options,
    ) -> Result<Evaluation> {
        self.evaluate_policy(policy, options)
    }
}

impl Spot {
    /// Does [`evaluate_policy`](Solvable::evaluate_policy) for a closure that gives, for each combo of a decision in
    /// turn, the probability of each action.
    ///
    /// # Errors
    ///
    /// As for that.
    pub fn evaluate(
        &self,
        policy: impl FnMut(&Decision) -> Vec<f64>,
        options: &Options,
    ) -> Result<Evaluation> {
        self.evaluate_policy(policy, options)
    }
}

impl Solvable for GameTree {
    type Choice<'a> = Infoset<'a>;

    fn evaluate_policy(&self, policy: impl Policy<Self>, options: &Options) -> Result<Evaluation> {
        // An abstraction only binds a solve.
        let solver = Solver::new(&Self { leaders: None, ..self.clone() }, &evaluating(options))?;
        solver.write_policy(policy, 0)?;
        solver.placement.engine.lock().evaluate()
    }
}

impl Solver<GameTree> {
    /// Forgets all that was learned, and starts from a policy: the first iteration plays it, and until then it is the average too.
    /// Regret matching has no regrets yet, and so moves on at once. Mirror descent goes on from there step by step.
    ///
    /// # Errors
    ///
    /// As for [`evaluate_policy`](Solvable::evaluate_policy), and the solver then stays as it was.
    pub fn start_from(&mut self, policy: impl Policy<GameTree>) -> Result<()> {
        let strategy = self.by_slot(policy)?;
        self.reset()?;
        self.has_own_start = true;
        let Compiled { plan, algorithm, .. } = &self.compiled;
        self.placement.engine.lock().set_state(&State::playing(plan, &algorithm.rule, &strategy))
    }

    /// Makes a policy the engine's average strategy after this `iteration`.
    pub(crate) fn write_policy(&self, policy: impl Policy<GameTree>, iteration: u64) -> Result<()> {
        let state = State { iteration, sums: self.by_slot(policy)?, ..State::uniform(&self.compiled.plan) };
        self.placement.engine.lock().set_state(&state)
    }

    fn by_slot(&self, mut policy: impl Policy<GameTree>) -> Result<Vec<f64>> {
        let Compiled { game, plan, .. } = &self.compiled;
        let mut by_slot = vec![1.0; plan.slots];
        let infosets = game.infosets().filter(|infoset| plan.is_choice(infoset.index()));
        for (infoset, (_, slots)) in infosets.zip(plan.choices(&game.tree)) {
            by_slot[slots].copy_from_slice(&checked_probabilities(&mut policy, infoset)?);
        }
        Ok(by_slot)
    }
}

pub(crate) fn checked_probabilities(
    policy: &mut impl Policy<GameTree>,
    infoset: Infoset,
) -> Result<Vec<f64>> {
    let located = |error: Error| error.at(format_args!("the policy at `{}`", infoset.name()));
    let probabilities = policy.probabilities(infoset).map_err(located)?;
    check(&probabilities, infoset.actions().len()).map_err(located)?;
    Ok(probabilities)
}

impl Solvable for Spot {
    type Choice<'a> = &'a Decision;

    fn evaluate_policy(&self, mut policy: impl Policy<Self>, options: &Options) -> Result<Evaluation> {
        // A policy may tell any suits apart.
        let spot = self.within(&Scope::least(self.board(), &self.data.ranges, false));
        let solver = Solver::new(&spot, &evaluating(options))?;
        let mut engine = solver.placement.engine.lock();
        Decision::for_each(&spot, |decision, rows| {
            let by_combo = checked_answer(&mut policy, decision)?;
            let actions = decision.actions.len();
            let by_action = (0..actions).flat_map(|action| by_combo.iter().skip(action).step_by(actions));
            let sums: Vec<f64> = by_action.map(|probability| probability * ROOT_REACH).collect();
            solver.compiled.translator().write(&mut **engine, Array::Sums, rows, &sums)
        })?;
        engine.evaluate()
    }
}

fn checked_answer(policy: &mut impl Policy<Spot>, decision: &Decision) -> Result<Vec<f64>> {
    let place = || decision.line.place();
    let located = |error: Error| error.at(format_args!("the policy {}", place()));
    let answer = policy.probabilities(decision).map_err(located)?;
    let actions = decision.actions.len();
    let combos = decision.combos.len();
    if answer.len() != combos * actions {
        let message =
            format!("it has {} probabilities for {combos} combos and {actions} actions", answer.len());
        return Err(located(Error::input(message)));
    }
    for (combo, own) in decision.combos.iter().zip(answer.chunks(actions)) {
        check(own, actions).map_err(|error| error.at(format_args!("the policy of {combo} {}", place())))?;
    }
    Ok(answer)
}

fn evaluating(options: &Options) -> Options {
    Options { rule: Some(Rule::CFR), strategy: Strategy::Average, ..options.clone() }
}
