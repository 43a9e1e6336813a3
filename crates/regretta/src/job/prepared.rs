//! The steps of a job: claim the file, choose where to start, and run with checkpoints.

use std::time::{Duration, Instant};

use super::outcome::Underway;
use super::output::{Origin, Output};
use super::{Event, Job, Outcome, Running, warnings};
use crate::disk::not_replaced;
use crate::{
    ErrorKind, Options, Progress, Result, Run, SaveOptions, Solution, Solvable, Solver, Stop, StoppedBy,
};

/// Where a solve starts from.
#[derive(Debug, Clone)]
pub enum Start<G: Solvable> {
    /// Iteration 0 of a game.
    Game(G),
    /// A solution to resume.
    Solution(Solution<G>),
}

impl<G: Solvable> Start<G> {
    /// Returns the game that is to be solved.
    pub fn game(&self) -> &G {
        match self {
            Self::Game(game) => game,
            Self::Solution(solution) => solution.game(),
        }
    }

    /// Returns the solution that is to be resumed, if any.
    pub fn solution(&self) -> Option<&Solution<G>> {
        match self {
            Self::Game(_) => None,
            Self::Solution(solution) => Some(solution),
        }
    }

    /// Makes the solver. It drops a solution and so closes its file, which some file systems cannot replace while it
    /// is open.
    ///
    /// # Errors
    ///
    /// As for [`Solver::new`] and [`Solver::resume`].
    pub fn compile(self, options: &Options) -> Result<Solver<G>> {
        match &self {
            Self::Game(game) => Solver::new(game, options),
            Self::Solution(solution) => Solver::resume(solution, options),
        }
    }
}

/// A job whose options and stop are fixed, and which holds its output file against other solves until it is run or
/// dropped.
#[derive(Debug)]
pub struct Prepared {
    job: Job,
    options: Options,
    stop: Stop,
    output: Option<Output>,
    /// Whether the solve resumes what the output holds, in place of its source.
    pub(super) resumes_out: bool,
    /// How long it took to claim and read the output.
    seconds: f64,
}

impl Job {
    /// Fixes the options and the stop for `start`, and claims [`out`](Self::out). Also returns what to
    /// [compile](Start::compile): `start`, or the solution in `out` if that is further along.
    ///
    /// # Errors
    ///
    /// If `out` is in use, is sure not to be written, or holds anything that the solve would lose; or if an option for
    /// saving is set and `out` is not.
    pub fn prepare<G: Solvable>(&self, start: Start<G>) -> Result<(Prepared, Start<G>)> {
        let (prepared, further) = match &start {
            Start::Game(game) => self.claim(Origin::Game(game), self.options(), None)?,
            Start::Solution(solution) => {
                self.claim(Origin::Solution(solution), self.options_for(solution), solution.remaining())?
            }
        };
        Ok((prepared, further.map_or(start, Start::Solution)))
    }

    /// Prepares another run of a solver that exists already, whose options hold in place of the job's. `goal` is what
    /// [remained](Solution::remaining) of the solution that the solver resumed, if any.
    ///
    /// Also returns the solution in [`out`](Self::out) if that is further along than the solver. The caller must then
    /// drop the solver, since there may be no memory for two, and run one that [resumes](Solver::resume) that solution
    /// with [`Prepared::options`].
    ///
    /// # Errors
    ///
    /// As for [`prepare`](Self::prepare).
    pub fn prepare_solver<G: Solvable>(
        &self,
        solver: &Solver<G>,
        goal: Option<Stop>,
    ) -> Result<(Prepared, Option<Solution<G>>)> {
        let origin = Origin::Solver {
            game: solver.game(),
            iterations: solver.iterations(),
            precision: solver.precision(),
        };
        let (prepared, further) = self.claim(origin, solver.options().clone(), goal)?;
        match &self.out {
            Some(path) if further.is_some() && solver.has_own_start => Err(not_replaced(
                path,
                "the file holds a solve that is further along, but may have had another start",
            )),
            _ => Ok((prepared, further)),
        }
    }

    /// The options and the stop follow from the origin and the job alone, whatever the output holds.
    fn claim<G: Solvable>(
        &self,
        origin: Origin<'_, G>,
        options: Options,
        goal: Option<Stop>,
    ) -> Result<(Prepared, Option<Solution<G>>)> {
        self.check_saving()?;
        let started = Instant::now();
        let save = SaveOptions { threads: self.save.threads.or(options.threads), ..self.save };
        let output = self.out.as_ref().map(|path| Output::claim(path, origin.game(), save)).transpose()?;
        let further = match &output {
            Some(output) => output.to_resume(origin, &options)?,
            None => None,
        };
        let stop = self.stop_towards(goal);
        let options = Options { first_stop: Some(stop), ..options };
        let resumes_out = further.is_some();
        tracing::debug!(out = ?self.out, resumes_out, ?stop, "prepared the job");
        let seconds = started.elapsed().as_secs_f64();
        Ok((Prepared { job: self.clone(), options, stop, output, resumes_out, seconds }, further))
    }
}

impl Prepared {
    /// Returns the options to compile with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Returns the warnings about `game` with which [`run`](Self::run) begins, for a caller that may not want to run then.
    pub fn warnings(&self, game: &impl Solvable) -> Vec<String> {
        warnings(game, &self.options, &self.stop)
    }

    /// Iterates until it is time to stop or the job is cancelled, and saves on the way and at the end.
    ///
    /// # Errors
    ///
    /// As for [`Solver::run`]. A last save that fails is in [`Outcome::saved`].
    pub fn run<G: Solvable>(
        self,
        solver: &mut Solver<G>,
        mut events: impl FnMut(Event<'_>),
    ) -> Result<Outcome> {
        let underway = Underway::announce(solver.game(), &self.options, self.stop, &mut events);
        if let Some(output) = &self.output
            && self.resumes_out
        {
            events(Event::Resumed { path: output.path(), iterations: solver.iterations() });
        }
        let (solution, checkpoint_time) = self.iterate(solver, &mut events)?;
        Ok(underway
            .conclude(&solution, self.output.as_ref(), checkpoint_time, &mut events)
            .loaded_in(self.seconds))
    }

    /// Returns the solution, and the time that its checkpoints took.
    fn iterate<G: Solvable>(
        &self,
        solver: &mut Solver<G>,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<(Solution<G>, Duration)> {
        let mut run = solver.start(&self.stop)?;
        let mut checkpoint_time = Duration::ZERO;
        // The interval counts from the end of a save, so that a slow disk still leaves the solve its time.
        let mut last_save = Instant::now();
        while let Some(progress) = self.advance(&mut run, events)? {
            events(Event::Progress(
                progress,
                Running(&mut || run.solution().map(|solution| solution.to_any())),
            ));
            if self.job.cancel.is_cancelled() {
                break;
            }
            if let Some(output) = &self.output
                && self.job.checkpoint_every.is_some_and(|every| last_save.elapsed() >= every)
            {
                let started = Instant::now();
                checkpoint(output, &mut run, events)?;
                checkpoint_time += started.elapsed();
                last_save = Instant::now();
            }
        }
        Ok((run.finish()?, checkpoint_time))
    }

    /// A run that fails for lack of memory still has its state, so that is saved first.
    fn advance<G: Solvable>(
        &self,
        run: &mut Run<'_, G>,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<Option<Progress>> {
        let advanced = run.advance();
        if let Some(output) = &self.output
            && advanced.as_ref().is_err_and(|error| error.kind() == ErrorKind::Limit)
        {
            checkpoint(output, run, events)?;
        }
        advanced
    }
}

/// Saves the whole state of a run, unless the run is over and its last save comes next. A checkpoint that cannot be
/// written does not cost the solve.
fn checkpoint<G: Solvable>(
    output: &Output,
    run: &mut Run<'_, G>,
    events: &mut dyn FnMut(Event<'_>),
) -> Result<()> {
    let solution = run.view()?;
    if solution.stopped_by() != StoppedBy::Interrupt {
        return Ok(());
    }
    match output.finish(&solution) {
        Ok(_) => {
            tracing::debug!(iterations = solution.iterations(), "saved a checkpoint");
            events(Event::Checkpoint { path: output.path(), iterations: solution.iterations() });
        }
        Err(error) => events(Event::CheckpointFailed(&error.at("no checkpoint, and the solve goes on"))),
    }
    Ok(())
}
