//! Drives an engine until it is time to stop.

use std::time::{Duration, Instant};

use super::{Solvable, Solver, Stop, StoppedBy, Target, forecast};
use crate::engine::Evaluation;
use crate::{Device, Error, GameTree, Result, Solution};

/// The solver works in stretches of about this long, between which it reports and can be interrupted.
const STRETCH_SECONDS: f64 = 0.05;
/// Without a target, the strategy is judged for the sake of reports no more often than this, and after no
/// fewer iterations. An evaluation costs about one.
const REPORT_EVERY: (Duration, u64) = (Duration::from_millis(250), 50);

/// How far a run has come.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Progress {
    /// The iterations done in all.
    pub iterations: u64,
    /// The time that this run has taken.
    pub elapsed: Duration,
    /// The exploitability when the strategy was last judged, if it has been.
    pub exploitability: Option<f64>,
    /// Where the solve is running. It is never [`Device::Auto`].
    pub device: Device,
}

/// A run that its caller drives, to watch it or to save it on the way. Neither changes its result.
#[derive(Debug)]
pub struct Run<'a, G: Solvable = GameTree> {
    solver: &'a mut Solver<G>,
    stop: Stop,
    started: Instant,
    /// In payoff units.
    target: Option<f64>,
    done: u64,
    /// Whether the solver's pace is from this run.
    is_under_way: bool,
    /// The last evaluation.
    check: Option<Evaluation>,
    /// When there was last one for the sake of reports, and at which iteration.
    reported: (Instant, u64),
    /// Why the solve could not be widened, once its precision has stalled it.
    stall: Option<Error>,
}

impl<G: Solvable> Solver<G> {
    /// Begins a run towards `stop`.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn start(&mut self, stop: &Stop) -> Result<Run<'_, G>> {
        let target =
            stop.target.map(Target::checked).transpose()?.map(|target| target.in_payoff_units(&self.game));
        self.placement.consider(
            &self.recipe,
            stop,
            target.map(|target| 100.0 * target / self.game.target_base()),
        )?;
        let (started, done) = (Instant::now(), self.iterations());
        let check = target.map(|_| self.placement.engine.lock().evaluate()).transpose()?;
        if self.history.is_empty() {
            self.history.extend(check.clone());
        }
        Ok(Run {
            solver: self,
            stop: *stop,
            started,
            target,
            done,
            is_under_way: false,
            check,
            reported: (started, done),
            stall: None,
        })
    }
}

impl<G: Solvable> Run<'_, G> {
    /// Iterates for at most about a twentieth of a second, or once if that takes longer. When a condition to stop
    /// holds already, it does nothing and returns `None`.
    ///
    /// # Errors
    ///
    /// As for [`Solver::run`].
    pub fn advance(&mut self) -> Result<Option<Progress>> {
        if self.reason_to_stop().is_some() {
            return Ok(None);
        }
        self.solver.reclaim()?;
        if let Some((count, seconds)) = self.solver.pace.filter(|_| self.is_under_way) {
            let remaining = self.remaining(seconds / count as f64);
            self.solver.placement.reconsider(&self.solver.recipe, count, seconds, remaining)?;
        }
        if self.chase().is_some_and(|(target, check)| check.exploitability() <= target) {
            self.check_again_in_f64()?;
        } else {
            self.stall = self.solver.review()?;
            if self.stall.is_none() {
                self.stretch()?;
            }
        }
        Ok(Some(Progress {
            iterations: self.done,
            elapsed: self.started.elapsed(),
            exploitability: self.check.as_ref().map(Evaluation::exploitability),
            device: self.solver.placement.device,
        }))
    }

    /// What [`finish`](Self::finish) would give now. The run can go on.
    ///
    /// # Errors
    ///
    /// If the GPU fails.
    pub fn solution(&mut self) -> Result<Solution<G>> {
        let reason = self.reason_to_stop();
        let check = self.check.clone().filter(|check| check.iteration == self.done);
        let evaluation = check.map_or_else(|| self.solver.placement.engine.lock().evaluate(), Ok)?;
        let met = self.meets_target(&evaluation);
        let stopped_by =
            reason.map_or(StoppedBy::Interrupt, |reason| if met { StoppedBy::Target } else { reason });
        let mut solution = self.solver.lend(evaluation, self.stop, stopped_by)?;
        solution.warnings.extend(self.stall.as_ref().map(Error::to_string));
        Ok(solution)
    }

    /// Ends the run and judges the strategy. If no condition to stop holds, that is [`StoppedBy::Interrupt`].
    ///
    /// # Errors
    ///
    /// If the GPU fails.
    pub fn finish(mut self) -> Result<Solution<G>> {
        self.solution()
    }

    fn seconds_left(&self) -> f64 {
        self.stop
            .time_limit
            .map_or(f64::INFINITY, |limit| limit.as_secs_f64() - self.started.elapsed().as_secs_f64())
    }

    fn iterations_left(&self) -> u64 {
        self.stop.iterations.unwrap_or(u64::MAX).saturating_sub(self.done)
    }

    fn chase(&self) -> Option<(f64, &Evaluation)> {
        self.target.zip(self.check.as_ref())
    }

    fn meets_target(&self, check: &Evaluation) -> bool {
        self.target.is_some_and(|target| check.exploitability() <= target && self.solver.resolves(target))
    }

    /// Repeats a check that met a target which is finer than `f32` resolves.
    fn check_again_in_f64(&mut self) -> Result<()> {
        self.stall = self.solver.widen().err();
        let check = self.solver.placement.engine.lock().evaluate()?;
        if let Some(last) = self.solver.history.last_mut().filter(|last| last.iteration == check.iteration) {
            last.clone_from(&check);
        }
        self.check = Some(check);
        Ok(())
    }

    fn reason_to_stop(&self) -> Option<StoppedBy> {
        if self.check.as_ref().is_some_and(|check| self.meets_target(check)) {
            Some(StoppedBy::Target)
        } else if self.stall.is_some() {
            Some(StoppedBy::Precision)
        } else if self.iterations_left() == 0 {
            Some(StoppedBy::Iterations)
        } else {
            (self.seconds_left() <= 0.0).then_some(StoppedBy::Time)
        }
    }

    /// A stretch ends at each milestone and each review, so that neither the history nor the precision depends on a clock.
    fn stretch(&mut self) -> Result<()> {
        let shared = self.solver.placement.engine.clone();
        let mut engine = shared.lock();
        let milestone = engine.next_milestone(self.chase());
        let fitting = self.solver.pace.map_or(1, |(count, seconds)| {
            ((STRETCH_SECONDS.min(self.seconds_left()) / seconds * count as f64) as u64).clamp(1, 8 * count)
        });
        let pause = milestone.min(self.solver.next_review(self.done));
        let count = fitting.min(self.iterations_left()).min(pause - self.done);
        let started = Instant::now();
        match self.target.zip(self.check.as_mut()) {
            Some((target, last)) => engine.chase(target, self.done + count, last)?,
            None => engine.iterate(count)?,
        }
        (self.solver.pace, self.is_under_way) = (Some((count, started.elapsed().as_secs_f64())), true);
        self.done = engine.iteration();
        let due =
            self.reported.0.elapsed() >= REPORT_EVERY.0 && self.done >= self.reported.1 + REPORT_EVERY.1;
        if self.target.is_none() && (due || self.done == milestone) {
            self.check = Some(engine.evaluate()?);
            self.reported = (Instant::now(), self.done);
        }
        self.solver.history.extend(self.check.iter().filter(|check| check.iteration == milestone).cloned());
        Ok(())
    }

    /// How many more iterations there are likely to be, at `seconds` each.
    fn remaining(&self, seconds: f64) -> f64 {
        let to_target = self.chase().map(|(target, check)| forecast::iterations_to(target, check, self.done));
        (self.iterations_left() as f64)
            .min(self.seconds_left() / seconds)
            .min(to_target.unwrap_or(f64::INFINITY))
    }
}
