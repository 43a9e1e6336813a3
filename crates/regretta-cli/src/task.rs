//! One game of `regretta solve`, from its compilation to its last save.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Instant;

use regretta::internal::doubts;
use regretta::internal::output::{Origin, Output};
use regretta::{Options, Solution, Solver, Stop};

use crate::arguments::Solve;
use crate::failure::Failure;
use crate::report::{Kind, Printable, Report};
use crate::saving::Saver;
use crate::{interrupt, progress, saving, text};

/// A solve that has a result to print, however it ended.
pub(crate) struct Solved {
    pub report: Box<dyn Printable>,
    pub interrupted: bool,
    pub unsaved: Option<Failure>,
}

/// Where a solve starts from.
pub(crate) enum Start<G> {
    Game(G),
    Solution(Solution<G>),
}

impl<G> Start<G> {
    pub(crate) fn game(&self) -> &G {
        match self {
            Self::Game(game) => game,
            Self::Solution(solution) => solution.game(),
        }
    }

    pub(crate) fn solution(&self) -> Option<&Solution<G>> {
        if let Self::Solution(solution) = self { Some(solution) } else { None }
    }

    /// `options`, with a solution's own method where the arguments name none.
    fn options(&self, arguments: &Solve, options: &Options) -> Options {
        let mut options = options.clone();
        if let Self::Solution(solution) = self {
            let own = solution.options();
            options.rule = own.rule;
            options.updates = own.updates;
            options.strategy = own.strategy;
            options.precision = own.precision;
        }
        arguments.method.over(options)
    }
}

/// One of the games to solve, before it is loaded.
pub(crate) struct Task<'a> {
    source: &'a OsStr,
    arguments: &'a Solve,
    pub out: Option<&'a Path>,
    /// Those before it `started`.
    load_seconds: f64,
    started: Instant,
}

/// A task whose game is loaded.
pub(crate) struct Loaded<'a, G> {
    pub task: Task<'a>,
    pub start: Start<G>,
    pub options: Options,
    stop: Stop,
    saver: Option<Saver<'a>>,
    /// Whether the start is what `--out` held, in the place of the game or the solution that was named.
    pub continues_out: bool,
}

impl<'a> Task<'a> {
    pub(crate) fn new(arguments: &'a Solve, source: &'a OsStr, load_seconds: f64) -> Result<Self, Failure> {
        let out = saving::destination(arguments, source)?;
        Ok(Self { source, arguments, out, load_seconds, started: Instant::now() })
    }

    /// Settles the method and the goal. They are those of `start` and the arguments, whatever `--out` holds.
    pub(crate) fn loaded<G>(self, start: Start<G>, options: &Options) -> Loaded<'a, G> {
        let options = start.options(self.arguments, options);
        let goal = start.solution().and_then(Solution::remaining);
        let stop =
            self.arguments.stopping.stop().map(|asked| asked.towards(goal)).or(goal).unwrap_or_default();
        Loaded { task: self, start, options, stop, saver: None, continues_out: false }
    }

    /// Solves in this process alone.
    pub(crate) fn solve<G: Kind>(self, start: Start<G>, options: &Options) -> Result<Solved, Failure> {
        let mut loaded = self.loaded(start, options);
        loaded.claim_out()?;
        loaded.solve(|start, options| match start {
            Start::Game(game) => Ok((Solver::new(game, options)?, 1)),
            Start::Solution(solution) => Ok((Solver::resume(solution, options)?, 1)),
        })
    }
}

impl<G: Kind> Loaded<'_, G> {
    /// Takes the file to save to, and starts from that if it is to be continued. It fails now if a save is sure to.
    pub(crate) fn claim_out(&mut self) -> regretta::Result<()> {
        let Task { out: Some(path), arguments, .. } = self.task else { return Ok(()) };
        let output = Output::claim(path, self.start.game(), arguments.saving.options())?;
        let origin = self.start.solution().map_or(Origin::Game(self.start.game()), Origin::Solution);
        if let Some(further) = output.to_continue(origin, &self.options)? {
            self.start = Start::Solution(further);
            self.continues_out = true;
        }
        self.saver = Some(Saver::new(output, arguments));
        Ok(())
    }

    /// `compile` gives the solver, and the number of its ranks.
    pub(crate) fn solve(
        self,
        compile: impl FnOnce(&Start<G>, &Options) -> regretta::Result<(Solver<G>, usize)>,
    ) -> Result<Solved, Failure> {
        let Self { task, start, options, stop, mut saver, continues_out } = self;
        let Task { source, arguments, out, load_seconds, started: mut clock } = task;
        let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f64();
        let load_seconds = load_seconds + lap();
        let name = source.to_string_lossy();
        let (mut solver, ranks) = compile(&start, &options)?;
        // This also closes its file, which some file systems cannot replace while it is open.
        drop(start);
        let compile_seconds = lap();

        let target = stop.target.map(|target| target.in_payoff_units(solver.game()));
        warn(&name, solver.game(), &options, &stop);
        let mut display = (!arguments.quiet).then(|| progress::Display::new(stop, target));
        lap();
        // A signal that comes during the last save lets it finish.
        let (ended, interrupted) = interrupt::catching(|interrupted| {
            if let Some(path) = out
                && continues_out
                && !arguments.quiet
            {
                let done = text::iterations(solver.iterations());
                text::tell(format_args!(
                    "going on from the {done} in {}",
                    text::printable(&path.to_string_lossy())
                ));
            }
            let mut run = solver.start(&stop)?;
            while let Some(progress) = run.advance()? {
                display.iter_mut().for_each(|display| display.show(&progress));
                if interrupted() {
                    break;
                }
                if let Some(saver) = &mut saver {
                    saver.checkpoint(&mut run, &name)?;
                }
            }
            let solution = run.finish()?;
            let seconds = lap() - saver.as_ref().map_or(0.0, Saver::seconds);
            drop(display);
            let saved = saver.map(|saver| saver.finish(&solution, &name)).transpose();
            Ok::<_, Failure>((solution, seconds, saved))
        });
        let (solution, solve_seconds, saved) = ended?;
        solution.warnings().iter().for_each(|warning| text::warn(&name, warning));
        let (saved, unsaved) = saved.map_or_else(|failure| (None, Some(failure)), |saved| (saved, None));
        let report =
            Box::new(Report { solution, target, load_seconds, compile_seconds, solve_seconds, saved, ranks });
        Ok(Solved { report, interrupted, unsaved })
    }
}

/// Tells what may go wrong in a solve that is about to begin.
pub(crate) fn warn(name: &str, game: &impl Kind, options: &Options, stop: &Stop) {
    game.remarks().iter().chain(&doubts(game, options, stop)).for_each(|warning| text::warn(name, warning));
}
