//! Drives an engine until it is time to stop.

use std::marker::PhantomData;
use std::ops::Deref;
use std::time::{Duration, Instant};

use super::placement::Pace;
use super::stopping::{Next, StopMachine};
use super::{Solvable, Solver, forecast};
use crate::engine::{Engine, Evaluation};
use crate::solution::Ending;
use crate::{Device, Error, GameTree, Result, Solution, Stop, Target};

/// The solver works in stretches of about this long, between which it reports and can be interrupted.
const STRETCH_SECONDS: f64 = 0.05;
/// Without a target, the strategy is evaluated for the sake of [`Progress`] no more often than this, and after no fewer
/// iterations than these. An evaluation costs about one iteration.
const PROGRESS_EVERY: Duration = Duration::from_millis(250);
const PROGRESS_ITERATIONS: u64 = 50;

/// How far a run has come.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Progress {
    /// The iterations done in all.
    pub iterations: u64,
    /// The time that this run has taken.
    pub elapsed: Duration,
    /// The exploitability when the strategy was last evaluated, if it has been.
    pub exploitability: Option<f64>,
    /// Where the solve is running. It is never [`Device::Auto`].
    pub device: Device,
}

/// A run that its caller drives, to watch it or to save it on the way. Neither changes its result.
#[derive(Debug)]
pub struct Run<'a, G: Solvable = GameTree> {
    solver: &'a mut Solver<G>,
    machine: StopMachine,
    started: Instant,
    /// Whether the solver's pace is from this run.
    is_under_way: bool,
    /// When the strategy was last evaluated.
    last_evaluated: Instant,
    /// Why the solve could not be widened, once its precision has stalled it.
    stall: Option<Error>,
}

/// The strategy of a [`Run`] as it stands, read in the solver's own memory. It dereferences to a [`Solution`].
///
/// The run waits while the view exists. A clone of its solution, or a cursor over it, does not keep the state: once the
/// view is dropped, a query that needs the state is an error.
#[derive(Debug)]
pub struct RunView<'a, G: Solvable> {
    solution: Solution<G>,
    run: PhantomData<&'a mut ()>,
}

impl<G: Solvable> Deref for RunView<'_, G> {
    type Target = Solution<G>;

    fn deref(&self) -> &Solution<G> {
        &self.solution
    }
}

impl<G: Solvable> Drop for RunView<'_, G> {
    fn drop(&mut self) {
        self.solution.store.expire();
    }
}

impl<G: Solvable> Solver<G> {
    /// Begins a run towards `stop`.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn start(&mut self, stop: &Stop) -> Result<Run<'_, G>> {
        stop.target.map(Target::checked).transpose()?;
        self.suit_precision(stop)?;
        let machine = StopMachine::new(&self.compiled, stop, self.iterations(), &self.history)?;
        self.placement.before_run(&self.compiled, stop)?;
        let started = Instant::now();
        let mut run =
            Run { solver: self, machine, started, is_under_way: false, last_evaluated: started, stall: None };
        if run.next() == Next::Check {
            run.check()?;
        }
        Ok(run)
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
        match self.next() {
            Next::Stop(_) => return Ok(None),
            Next::Check => self.check()?,
            Next::Iterate { until } => self.stretch(until)?,
            Next::Review => {
                self.review()?;
                if let Next::Iterate { until } = self.next() {
                    self.stretch(until)?;
                }
            }
            Next::Widen => self.widen_and_check_again()?,
        }
        Ok(Some(Progress {
            iterations: self.machine.done,
            elapsed: self.started.elapsed(),
            exploitability: self.machine.last_check.as_ref().map(Evaluation::exploitability),
            device: self.solver.placement.device,
        }))
    }

    /// Evaluates the strategy as it stands. Unless the run has just done so, that costs about one iteration.
    ///
    /// # Errors
    ///
    /// If the GPU fails.
    pub fn evaluation(&mut self) -> Result<Evaluation> {
        match self.machine.current_check() {
            Some(check) => Ok(check.clone()),
            None => self.solver.placement.engine.lock().evaluate(),
        }
    }

    /// Reads the strategy as it stands, and never copies the solver's state. It costs about one iteration.
    ///
    /// # Errors
    ///
    /// If the GPU fails.
    pub fn view(&mut self) -> Result<RunView<'_, G>> {
        let ending = self.ending()?;
        let solution = self.solver.solution_in(self.solver.new_store(), ending)?;
        Ok(RunView { solution: self.with_stall(solution), run: PhantomData })
    }

    /// Returns what [`finish`](Self::finish) would give now. The run can go on, and first copies its state if the
    /// solution is still there.
    ///
    /// # Errors
    ///
    /// If the GPU fails.
    pub fn solution(&mut self) -> Result<Solution<G>> {
        let ending = self.ending()?;
        let store = self.solver.shared_store();
        let solution = self.solver.solution_in(store, ending)?;
        Ok(self.with_stall(solution))
    }

    /// Ends the run and evaluates the strategy. If no condition to stop holds, that is
    /// [`StoppedBy::Interrupt`](crate::StoppedBy::Interrupt).
    ///
    /// # Errors
    ///
    /// If the GPU fails.
    pub fn finish(mut self) -> Result<Solution<G>> {
        self.solution()
    }

    fn next(&self) -> Next {
        self.machine.next(self.started.elapsed())
    }

    fn ending(&mut self) -> Result<Ending> {
        let elapsed = self.started.elapsed();
        let evaluation = self.evaluation()?;
        let stopped_by = self.machine.stopped_by(elapsed, &evaluation);
        let Solver { compiled, history, placement, equity, .. } = &mut *self.solver;
        let equity = equity.get_or_insert_with(|| G::equity(compiled)).clone();
        let history = history.clone();
        Ok(Ending {
            evaluation,
            history,
            equity,
            stop: self.machine.stop,
            stopped_by,
            device: placement.device,
        })
    }

    fn with_stall(&self, mut solution: Solution<G>) -> Solution<G> {
        solution.warnings.extend(self.stall.as_ref().map(Error::to_string));
        solution
    }

    fn check(&mut self) -> Result<()> {
        let check = self.solver.placement.engine.lock().evaluate()?;
        self.machine.record(check.iteration, Some(check), &mut self.solver.history);
        self.last_evaluated = Instant::now();
        Ok(())
    }

    fn review(&mut self) -> Result<()> {
        self.solver.detach_solutions()?;
        self.stall = self.solver.review()?;
        self.machine.reviewed(self.solver.compiled.rounding(), self.stall.is_some());
        Ok(())
    }

    /// Repeats a check that met a target which is finer than `f32` resolves.
    fn widen_and_check_again(&mut self) -> Result<()> {
        self.solver.detach_solutions()?;
        self.stall = self.solver.widen()?;
        self.machine.reviewed(self.solver.compiled.rounding(), self.stall.is_some());
        self.check()?;
        if let (Some(last), Some(check)) = (self.solver.history.last_mut(), self.machine.current_check())
            && last.iteration == check.iteration
        {
            last.clone_from(check);
        }
        Ok(())
    }

    /// Iterates for a while, and at most until `until` are done.
    fn stretch(&mut self, until: u64) -> Result<()> {
        self.solver.detach_solutions()?;
        let mut count = 1;
        if let Some(pace) = self.solver.pace {
            if self.is_under_way {
                let remaining = self.remaining_iterations(pace);
                self.solver.placement.after_stretch(&self.solver.compiled, pace, remaining)?;
            }
            let fitting = STRETCH_SECONDS.min(self.seconds_left()) / pace.seconds_each();
            count = (fitting as u64).clamp(1, 8 * pace.iterations);
        }
        let count = count.min(until - self.machine.done);

        let started = Instant::now();
        let mut engine = self.solver.placement.engine.lock();
        let mut check = None;
        match self.machine.goal() {
            Some((target, last)) => {
                engine.iterate_to_target(target, self.machine.done + count, check.insert(last.clone()))?;
            }
            None => engine.iterate(count)?,
        }
        self.machine.record(engine.iteration(), check, &mut self.solver.history);
        drop(engine);
        self.solver.pace = Some(Pace { iterations: count, seconds: started.elapsed().as_secs_f64() });
        self.is_under_way = true;
        if self.next() == Next::Check || self.is_progress_due() {
            self.check()?;
        }
        Ok(())
    }

    fn is_progress_due(&self) -> bool {
        let last = self.machine.last_check.as_ref().map_or(0, |check| check.iteration);
        self.machine.stop.target.is_none()
            && self.last_evaluated.elapsed() >= PROGRESS_EVERY
            && self.machine.done >= last + PROGRESS_ITERATIONS
    }

    fn seconds_left(&self) -> f64 {
        let limit = self.machine.stop.time_limit.map_or(f64::INFINITY, |limit| limit.as_secs_f64());
        limit - self.started.elapsed().as_secs_f64()
    }

    /// Returns how many more iterations there are likely to be.
    fn remaining_iterations(&self, pace: Pace) -> f64 {
        let done = self.machine.done;
        let to_cap = self.machine.stop.iterations.unwrap_or(u64::MAX).saturating_sub(done) as f64;
        let in_time = self.seconds_left() / pace.seconds_each();
        let to_target = match self.machine.goal() {
            Some((target, check)) => forecast::iterations_to(target, check, done),
            None => f64::INFINITY,
        };
        to_cap.min(in_time).min(to_target)
    }
}
