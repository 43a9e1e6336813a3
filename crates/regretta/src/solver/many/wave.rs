//! Drives a wave of river spots. Each is checked, and stops, exactly where a [`Run`](crate::Run) of its own would.
//! One that would widen there leaves the wave unsolved, and gets a solver of its own.

use std::sync::Weak;
use std::time::Instant;

use super::crew::Ledger;
use crate::engine::range::cuda::wave::{Member, Waves};
use crate::engine::{Engine, Evaluation, range};
use crate::plan::Plan;
use crate::plan::range::Cut;
use crate::solver::placement::Placement;
use crate::solver::recipe::Recipe;
use crate::solver::widening::{self, Rounding};
use crate::{Options, Result, Solution, Solvable, Solver, Stop, StoppedBy};

/// The most iterations between two looks at the clock and at the interrupt.
const STRETCH: u64 = 16;

/// A river spot that is compiled for a wave.
pub(super) struct River {
    /// Its place in the batch.
    pub game: usize,
    pub recipe: Recipe,
    pub member: Member,
}

impl River {
    pub(super) fn compile(game: usize, spot: &impl Solvable, options: &Options) -> Result<Self> {
        let recipe = Recipe::compile_with(spot.source(), options, Cut::NEVER)?;
        let Plan::Range(plan) = &recipe.plan else { unreachable!("a spot has a range plan") };
        Ok(Self { game, member: Member::new(plan.clone(), recipe.precision), recipe })
    }
}

/// What all the waves of a batch share. The device is the GPU, and the target is valid.
pub(super) struct Errand<'a, G> {
    pub games: &'a [G],
    pub options: &'a Options,
    pub stop: &'a Stop,
    pub ledger: &'a Ledger<G>,
}

/// How one member is doing.
struct Course {
    /// In payoff units.
    target: Option<f64>,
    history: Vec<Evaluation>,
    /// The next iteration that belongs in the history.
    milestone: u64,
    /// Set if its precision is one that widens.
    rounding: Option<Rounding>,
}

/// What becomes of a member after a check.
enum Verdict {
    GoOn,
    Stop(StoppedBy),
    Widen,
}

impl<G: Solvable> Errand<'_, G> {
    /// Enters each river's solution as it comes. An error leaves the rest open.
    pub(super) fn run(&self, waves: &mut dyn Waves, rivers: &[&River]) -> Result<()> {
        waves.begin(&rivers.iter().map(|river| &river.member).collect::<Vec<_>>())?;
        let course = |river: &&River| {
            let target = self.stop.target.map(|target| target.in_payoff_units(&self.games[river.game]));
            let milestone = if target.is_some() { 0 } else { range::next_milestone(0, None) };
            Course { target, history: Vec::new(), milestone, rounding: Rounding::of(&river.recipe) }
        };
        let mut courses: Vec<_> = rivers.iter().map(course).collect();
        let (mut members, mut done, started) = (Vec::from_iter(0..rivers.len()), 0, Instant::now());
        loop {
            let ending = self.ending(done, started);
            let is_due = |member: &usize| ending.is_some() || courses[*member].is_due(done);
            let due: Vec<_> = members.iter().copied().filter(is_due).collect();
            let evaluations = if due.is_empty() { Vec::new() } else { waves.evaluate(&due)? };
            for (member, evaluation) in due.into_iter().zip(evaluations) {
                match courses[member].take(&evaluation, ending) {
                    Verdict::GoOn => continue,
                    Verdict::Widen => {}
                    Verdict::Stop(stopped_by) => {
                        let engine = waves.finish(member)?;
                        let history = std::mem::take(&mut courses[member].history);
                        let solution = self.solution(rivers[member], engine, history, evaluation, stopped_by);
                        self.ledger.enter(rivers[member].game, solution);
                    }
                }
                members.retain(|&other| other != member);
            }
            let Some(milestone) = members.iter().map(|&member| courses[member].milestone).min() else {
                return Ok(());
            };
            let pause = milestone.min(widening::next_review(done));
            let count = (pause.min(self.stop.iterations.unwrap_or(u64::MAX)) - done).min(STRETCH);
            waves.iterate(&members, count)?;
            done += count;
        }
    }

    /// Why all the members must stop, if they must.
    fn ending(&self, done: u64, started: Instant) -> Option<StoppedBy> {
        if self.stop.iterations.is_some_and(|cap| done >= cap) {
            Some(StoppedBy::Iterations)
        } else if self.stop.time_limit.is_some_and(|limit| started.elapsed() >= limit) {
            Some(StoppedBy::Time)
        } else {
            self.ledger.is_interrupted().then_some(StoppedBy::Interrupt)
        }
    }

    fn solution(
        &self,
        river: &River,
        engine: Box<dyn Engine>,
        history: Vec<Evaluation>,
        evaluation: Evaluation,
        stopped_by: StoppedBy,
    ) -> Result<Solution<G>> {
        let placement = Placement::fixed(engine, self.options.device);
        let mut solver =
            Solver::placed(&self.games[river.game], self.options, river.recipe.clone(), placement);
        solver.history = history;
        let solution = solver.lend(evaluation, *self.stop, stopped_by);
        // The engine is a copy already, so the solution needs none when the solver goes.
        solver.lent = Weak::new();
        solution
    }
}

impl Course {
    fn is_due(&self, done: u64) -> bool {
        self.milestone == done || (self.rounding.is_some() && widening::is_review(done))
    }

    /// Takes in an evaluation.
    fn take(&mut self, evaluation: &Evaluation, ending: Option<StoppedBy>) -> Verdict {
        let is_milestone = evaluation.iteration == self.milestone;
        if is_milestone {
            self.history.push(evaluation.clone());
            self.milestone =
                range::next_milestone(evaluation.iteration, self.target.map(|target| (target, evaluation)));
        }
        let is_check = is_milestone || ending.is_some_and(|ending| ending != StoppedBy::Interrupt);
        let met = self.target.filter(|&target| is_check && evaluation.exploitability() <= target);
        if met.is_some_and(|target| self.rounding.is_none_or(|rounding| rounding.resolves(target))) {
            return Verdict::Stop(StoppedBy::Target);
        }
        if let Some(ending) = ending {
            return Verdict::Stop(ending);
        }
        let may_stall = widening::is_review(evaluation.iteration)
            && self.rounding.is_some_and(|rounding| rounding.may_stall(evaluation));
        if met.is_some() || may_stall { Verdict::Widen } else { Verdict::GoOn }
    }
}
