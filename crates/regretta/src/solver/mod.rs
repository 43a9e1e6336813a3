//! Drives an engine until it is time to stop.

mod forecast;
mod placement;
pub(crate) mod recipe;
pub(crate) mod solvable;
mod stop;

use std::fmt;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use crate::engine::Evaluation;
use crate::{Device, GameTree, Options, Result, Solution};
use placement::Placement;
use recipe::{Plan, Recipe};
pub use solvable::Solvable;
use solvable::Source;
pub use stop::{Stop, StoppedBy, Target};

/// The solver works in stretches of about this long, between which it reports and can be interrupted.
const STRETCH_SECONDS: f64 = 0.05;
/// Without a target, the strategy is judged for the sake of reports no more often than this, and after no
/// fewer iterations. An evaluation costs about one.
const REPORT_EVERY: (Duration, u64) = (Duration::from_millis(250), 50);

/// Compiles a game and solves it.
///
/// # Errors
///
/// As for [`Solver::new`] and [`Solver::run`].
pub fn solve<G: Solvable>(game: &G, options: &Options, stop: &Stop) -> Result<Solution<G>> {
    Solver::new(game, options)?.run(stop)
}

/// A compiled game and what has been learned about it. Each run goes on from where the last one stopped.
pub struct Solver<G = GameTree> {
    game: G,
    /// Of a spot.
    equity: Vec<f64>,
    recipe: Recipe,
    placement: Placement,
}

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

impl<G: Solvable> Solver<G> {
    /// Compiles the game and readies the device.
    ///
    /// # Errors
    ///
    /// If the solve would be past the limits, or a GPU that was asked for cannot be used.
    pub fn new(game: &G, options: &Options) -> Result<Self> {
        let recipe = Recipe::compile(game.source(), options)?;
        let equity = if let Plan::Range(plan) = &recipe.plan { plan.equity().to_vec() } else { Vec::new() };
        Ok(Self { game: game.clone(), placement: Placement::new(&recipe, options.device)?, recipe, equity })
    }

    /// Iterates until a condition of `stop` holds, and judges the strategy.
    ///
    /// # Errors
    ///
    /// If the target is negative or not finite, or the GPU fails.
    pub fn run(&mut self, stop: &Stop) -> Result<Solution<G>> {
        self.run_with(stop, |_| ControlFlow::Continue(()))
    }

    /// As [`run`](Self::run), and calls `watch` about twenty times a second, or after each iteration if they
    /// take longer. When it breaks, the run ends with [`StoppedBy::Interrupt`].
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn run_with(
        &mut self,
        stop: &Stop,
        mut watch: impl FnMut(&Progress) -> ControlFlow<()>,
    ) -> Result<Solution<G>> {
        let target =
            stop.target.map(Target::checked).transpose()?.map(|target| target.in_payoff_units(&self.game));
        self.placement.consider(
            &self.recipe,
            stop,
            target.map(|target| 100.0 * target / self.game.target_base()),
        )?;
        let mut run = Run::new(stop, target, self.placement.engine.iteration());
        if target.is_some() {
            run.check = Some(self.placement.engine.evaluate()?);
        }
        let stopped_by = loop {
            if let Some(reason) = run.reason_to_stop() {
                break reason;
            }
            let (count, seconds) = run.stretch(&mut self.placement)?;
            let exploitability = run.check.as_ref().map(Evaluation::exploitability);
            let (iterations, device) = (run.done, self.placement.device);
            let flow =
                watch(&Progress { iterations, elapsed: run.started.elapsed(), exploitability, device });
            if run.reason_to_stop().is_none() {
                if flow.is_break() {
                    break StoppedBy::Interrupt;
                }
                self.placement.reconsider(
                    &self.recipe,
                    count,
                    seconds,
                    run.remaining(seconds / count as f64),
                )?;
            }
        };
        let engine = &mut self.placement.engine;
        let evaluation =
            run.check.filter(|check| check.iteration == run.done).map_or_else(|| engine.evaluate(), Ok)?;
        let met = stopped_by != StoppedBy::Interrupt
            && target.is_some_and(|target| evaluation.exploitability() <= target);
        let probabilities = match (&self.recipe.plan, self.game.source(), engine.probabilities()?) {
            (Plan::Sequence(plan), Source::Tree(game), by_slot) => plan.by_sequence(&game.0, &by_slot),
            (.., by_hand) => by_hand,
        };
        Ok(Solution {
            game: self.game.clone(),
            probabilities,
            equity: self.equity.clone(),
            evaluation,
            stopped_by: if met { StoppedBy::Target } else { stopped_by },
            algorithm: self.recipe.algorithm,
            precision: self.recipe.precision,
            device: self.placement.device,
            notices: self.placement.notice.iter().cloned().collect(),
        })
    }
}

impl<G: Solvable> fmt::Debug for Solver<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (iterations, device) = (self.placement.engine.iteration(), self.placement.device);
        f.debug_struct("Solver")
            .field("game", &self.game)
            .field("iterations", &iterations)
            .field("device", &device)
            .finish()
    }
}

/// One call of [`Solver::run_with`].
struct Run {
    started: Instant,
    target: Option<f64>,
    cap: u64,
    seconds_limit: f64,
    done: u64,
    /// The length of the next stretch.
    next: u64,
    /// The last evaluation.
    check: Option<Evaluation>,
    /// When there was last one for the sake of reports, and at which iteration.
    reported: (Instant, u64),
}

impl Run {
    fn new(stop: &Stop, target: Option<f64>, done: u64) -> Self {
        let (started, cap) = (Instant::now(), stop.iterations.unwrap_or(u64::MAX));
        let seconds_limit = stop.time_limit.map_or(f64::INFINITY, |limit| limit.as_secs_f64());
        Self { started, target, cap, seconds_limit, done, next: 1, check: None, reported: (started, done) }
    }

    fn seconds_left(&self) -> f64 {
        self.seconds_limit - self.started.elapsed().as_secs_f64()
    }

    fn reason_to_stop(&self) -> Option<StoppedBy> {
        if self
            .target
            .zip(self.check.as_ref())
            .is_some_and(|(target, check)| check.exploitability() <= target)
        {
            Some(StoppedBy::Target)
        } else if self.done >= self.cap {
            Some(StoppedBy::Iterations)
        } else {
            (self.seconds_left() <= 0.0).then_some(StoppedBy::Time)
        }
    }

    /// Runs one stretch, sizes the next by it, and returns its iterations and seconds.
    fn stretch(&mut self, placement: &mut Placement) -> Result<(u64, f64)> {
        let (engine, started) = (&mut placement.engine, Instant::now());
        let count = self.next.min(self.cap - self.done);
        match self.target.zip(self.check.as_mut()) {
            Some((target, last)) => engine.chase(target, self.done + count, last)?,
            None => engine.iterate(count)?,
        }
        let seconds = started.elapsed().as_secs_f64();
        self.done = engine.iteration();
        let due =
            self.reported.0.elapsed() >= REPORT_EVERY.0 && self.done >= self.reported.1 + REPORT_EVERY.1;
        if self.target.is_none() && due {
            self.check = Some(engine.evaluate()?);
            self.reported = (Instant::now(), self.done);
        }
        let fitting = STRETCH_SECONDS.min(self.seconds_left()) / seconds * count as f64;
        self.next = (fitting as u64).clamp(1, 8 * count);
        Ok((count, seconds))
    }

    /// How many more iterations there are likely to be, at `seconds` each.
    fn remaining(&self, seconds: f64) -> f64 {
        let to_target = self.target.zip(self.check.as_ref());
        let to_target = to_target.map(|(target, check)| forecast::iterations_to(target, check, self.done));
        ((self.cap - self.done) as f64)
            .min(self.seconds_left() / seconds)
            .min(to_target.unwrap_or(f64::INFINITY))
    }
}
