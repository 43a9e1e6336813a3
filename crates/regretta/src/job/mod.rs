//! A solve from its source to its last save, with events on the way.
//!
//! A [`Job`] says how to solve, when to stop and where to save. It does all that `regretta solve` does: it opens a
//! source, resumes a saved solve, warns, saves checkpoints and can be cancelled. It has no global state, so jobs can
//! run on several threads at once.
//!
//! ```
//! use regretta::job::{Event, Job};
//! use regretta::{AnySolution, Stop};
//!
//! let folder = tempfile::tempdir().unwrap();
//! let mut job = Job::default();
//! job.out = Some(folder.path().join("kuhn.rgt"));
//! job.stop = Some(Stop::at_iterations(100));
//! job.solve("kuhn_poker", |_| {})?;
//!
//! // The same job with a later stop resumes from the file.
//! job.stop = Some(Stop::at_iterations(300));
//! let outcome = job.solve("kuhn_poker", |event| match event {
//!     Event::Resumed { iterations, .. } => assert_eq!(iterations, 100),
//!     Event::Warning(warning) => eprintln!("{warning}"),
//!     _ => {}
//! })?;
//! assert!(matches!(outcome.solution, AnySolution::Tree(solution) if solution.iterations() == 300));
//! # Ok::<(), regretta::Error>(())
//! ```
//!
//! [`Job::solve`] is four steps, which a program that keeps its own [`Solver`](crate::Solver) takes by itself:
//! [`open`](crate::open), [`Job::prepare`], [`Start::compile`] and [`Prepared::run`]. [`Job::queue`] solves several
//! sources in order, [`Job::solve_many`] games that are at hand, and [`Job::solve_boards`] one spot on many boards.
//! [`Job::solve_subgame`] starts from a node of a saved solution, and [`Job::sample`] runs a [sampler](crate::sampling).

mod batch;
mod cancel;
mod event;
mod export;
mod outcome;
mod output;
mod parse;
mod prepared;
mod queue;
mod sampling;
pub(crate) mod sharded;
mod subgame;
mod summary;
mod warnings;

use std::ffi::OsStr;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use cancel::Cancel;
pub use event::{Event, Running};
pub use export::{ExportKind, ExportWarning, export};
pub use outcome::{Outcome, Seconds};
pub(crate) use output::copy_solution;
pub use parse::{parse_duration, parse_rule, parse_size};
pub use prepared::{Prepared, Start};
pub use queue::Queue;
pub use sampling::Sampled;
pub use subgame::SubgameRequest;
pub use summary::{SolveSummary, SpotFigures};
pub use warnings::{about_infosets, warnings};

use crate::disk::check_not_input;
use crate::holdem::{Card, SpotConfig};
use crate::{
    AnySolution, Device, Error, Limits, Options, Precision, Recall, Result, Rule, SaveOptions, Solution,
    Solvable, Source, SourceKind, Stop, Strategy, Updates,
};

/// How to solve, when to stop and where to save. Start from the default and set fields.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Job {
    /// The parts of the algorithm that are asked for.
    pub method: Method,
    /// Where to solve.
    pub device: Device,
    /// The most CPU threads to use. `None` allows as many as the process has cores.
    pub threads: Option<NonZeroUsize>,
    /// The board on which a spot file is solved, in place of its own.
    pub board: Option<Vec<Card>>,
    /// A game or a solve past these limits is refused.
    pub limits: Limits,
    /// When to stop. `None` is the goal of a saved solve that was cut short, or else the default [`Stop`]. A time limit
    /// alone keeps such a goal too.
    pub stop: Option<Stop>,
    /// The `.rgt` file to save to at the end, also when the job is cancelled. If the file holds a solve of the same game
    /// and method that is further along, the job resumes that. It replaces an earlier stage of its own solve, and refuses
    /// any other file unless [`SaveOptions::overwrite`] is set.
    pub out: Option<PathBuf>,
    /// Whether a source that is a solution's file is saved back to that file, if there is no [`out`](Self::out).
    pub in_place: bool,
    /// Saves the whole state whenever this long has passed since the last save.
    pub checkpoint_every: Option<Duration>,
    /// What the last save leaves out, and whether it may replace any file.
    pub save: SaveOptions,
    /// Ends the solve early, which still saves and returns its result so far. Clones of a job share the flag.
    pub cancel: Cancel,
    /// How many ranks come before this process on its host.
    local_rank: usize,
}

/// The parts of the algorithm that a user has asked for. Each `None` keeps what a resumed solution was solved with, or
/// else the default of [`Options`].
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Method {
    /// The update rule.
    pub rule: Option<Rule>,
    /// The order in which players update.
    pub updates: Option<Updates>,
    /// Which strategy is evaluated and reported.
    pub strategy: Option<Strategy>,
    /// The width of regrets and values.
    pub precision: Option<Precision>,
    /// What becomes of a game in which a player forgets.
    pub recall: Option<Recall>,
}

impl Default for Job {
    fn default() -> Self {
        Self::with_limits(Limits::default())
    }
}

impl Job {
    /// Makes the default job with these limits. Unlike the default, it does not ask the system for its memory.
    pub fn with_limits(limits: Limits) -> Self {
        Self {
            method: Method::default(),
            device: Device::default(),
            threads: None,
            board: None,
            limits,
            stop: None,
            out: None,
            in_place: false,
            checkpoint_every: None,
            save: SaveOptions::default(),
            cancel: Cancel::new(),
            local_rank: 0,
        }
    }

    /// Returns the options with which the job solves a game from iteration 0.
    pub fn options(&self) -> Options {
        self.options_over(&Options::with_limits(self.limits))
    }

    /// Returns the options with which the job resumes `solution`: the solution's own method, except where the job asks
    /// for another.
    pub fn options_for<G: Solvable>(&self, solution: &Solution<G>) -> Options {
        self.options_over(&solution.options())
    }

    fn options_over(&self, inherited: &Options) -> Options {
        Options {
            rule: self.method.rule.or(inherited.rule),
            updates: self.method.updates.unwrap_or(inherited.updates),
            strategy: self.method.strategy.unwrap_or(inherited.strategy),
            precision: self.method.precision.or(inherited.precision),
            recall: self.method.recall,
            device: self.device,
            threads: self.threads,
            local_rank: self.local_rank,
            ..Options::with_limits(self.limits)
        }
    }

    /// Returns when to stop, given the `goal` that [remains](Solution::remaining) of a solve that was cut short.
    pub(crate) fn stop_towards(&self, goal: Option<Stop>) -> Stop {
        match self.stop {
            Some(asked) => asked.towards(goal),
            None => goal.unwrap_or_default(),
        }
    }

    /// [Opens](crate::open) a source, solves or resumes it, and saves the result.
    ///
    /// # Errors
    ///
    /// As for [`open`](crate::open), [`prepare`](Self::prepare), [`Start::compile`] and [`Prepared::run`], and if
    /// [`out`](Self::out) is the game's own file. A last save that fails is in [`Outcome::saved`], beside the solution.
    pub fn solve(&self, name_or_path: impl AsRef<OsStr>, events: impl FnMut(Event<'_>)) -> Result<Outcome> {
        let name = name_or_path.as_ref();
        let job = self.for_source(name)?;
        let started = Instant::now();
        let source = job.open(name)?;
        let load_seconds = started.elapsed().as_secs_f64();
        tracing::debug!(source = ?name, seconds = load_seconds, "opened the source");
        Ok(job.solve_source(source, events)?.loaded_in(load_seconds))
    }

    /// [Opens](crate::open) a source with the job's options, and on its [`board`](Self::board).
    ///
    /// # Errors
    ///
    /// As for that, and if the job has a board and the source is no spot file.
    pub fn open(&self, name_or_path: impl AsRef<OsStr>) -> Result<Source> {
        let name = name_or_path.as_ref();
        if self.board.is_none() {
            let source = crate::open(name, &self.options())?;
            if let Source::Solution(AnySolution::Tree(solution)) = &source {
                solution.game().check_recall(self.method.recall).map_err(|error| error.at(name.display()))?;
            }
            return Ok(source);
        }
        self.load_spot(name)?.build(&self.limits).map(Source::Spot)
    }

    /// Reads a spot file, and puts it on the job's [`board`](Self::board).
    ///
    /// # Errors
    ///
    /// As for [`SpotConfig::load`], and if the file is of another kind, or its spot can have no other board.
    pub fn load_spot(&self, path: impl AsRef<OsStr>) -> Result<SpotConfig> {
        let path = Path::new(path.as_ref());
        let Some(board) = &self.board else { return SpotConfig::load(path) };
        let refuse = |why: &str| Err(Error::input("").option("board").text(why).at(path.display()));
        // A file that is missing gets that message.
        if SourceKind::of(path) != SourceKind::Spot && (path.exists() || !SourceKind::is_path(path)) {
            return refuse(" is for a spot file, and this is none");
        }
        let config = SpotConfig::load(path)?;
        if config.starts_preflop() || !config.after.is_empty() {
            return refuse(
                " is for a spot that starts at its board, and not before the flop or `after` a line",
            );
        }
        Ok(config.on_board(board))
    }

    /// Does what [`solve`](Self::solve) does, for a source that is open already.
    ///
    /// # Errors
    ///
    /// As for [`solve`](Self::solve).
    pub fn solve_source(&self, source: Source, events: impl FnMut(Event<'_>)) -> Result<Outcome> {
        match source {
            Source::Tree(game) => self.solve_from(Start::Game(game), events),
            Source::Spot(spot) => self.solve_from(Start::Game(spot), events),
            Source::Solution(AnySolution::Tree(solution)) => {
                self.solve_from(Start::Solution(solution), events)
            }
            Source::Solution(AnySolution::Spot(solution)) => {
                self.solve_from(Start::Solution(solution), events)
            }
        }
    }

    fn solve_from<G: Solvable>(&self, start: Start<G>, events: impl FnMut(Event<'_>)) -> Result<Outcome> {
        let (prepared, start) = self.prepare(start)?;
        let started = Instant::now();
        let mut solver = start.compile(prepared.options())?;
        let compile_seconds = started.elapsed().as_secs_f64();
        let mut outcome = prepared.run(&mut solver, events)?;
        outcome.seconds.compile = compile_seconds;
        Ok(outcome)
    }

    /// Returns this job with the file that the source called `name` is saved to as its `out`.
    fn for_source(&self, name: &OsStr) -> Result<Self> {
        let mut job = self.clone();
        match &self.out {
            None if self.in_place && SourceKind::of(name) == SourceKind::Solution => {
                job.out = Some(name.into())
            }
            // An output with another extension is refused for that.
            Some(out)
                if SourceKind::of(name) != SourceKind::Solution && AnySolution::is_solution_file(out) =>
            {
                check_not_input(out, Path::new(name), "the game's own file")?;
            }
            _ => {}
        }
        job.check_saving()?;
        Ok(job)
    }

    /// Checks the options for saving, as [`solve`](Self::solve) does before it opens a source.
    ///
    /// # Errors
    ///
    /// If one of them is set and [`out`](Self::out) is not.
    pub fn check_saving(&self) -> Result<()> {
        self.check_has_out("FILE.rgt")
    }

    /// The advice has `example` as the name of a file.
    pub(crate) fn check_has_out(&self, example: &str) -> Result<()> {
        let asks_to_save =
            self.checkpoint_every.is_some() || self.save.leaves_out_parts() || self.save.overwrite;
        if asks_to_save && self.out.is_none() {
            let error = Error::input("an option for saving needs a file to save to; add ");
            return Err(error.option("out").text(" ").text(example));
        }
        Ok(())
    }
}
