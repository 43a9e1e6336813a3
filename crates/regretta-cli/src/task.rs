//! One game of `regretta solve`, from its compilation to its last save.

use std::ffi::OsStr;
use std::time::Instant;

use regretta::internal::doubts;
use regretta::{Options, Solution, Solver, Stop};

use crate::arguments::Solve;
use crate::failure::Failure;
use crate::report::{Kind, Printable, Report};
use crate::saving::Saver;
use crate::{interrupt, progress, text};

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
    pub(crate) fn options(&self, arguments: &Solve, options: &Options) -> Options {
        let mut options = options.clone();
        if let Self::Solution(solution) = self {
            (options.rule, options.precision) = (Some(solution.rule()), Some(solution.precision()));
            (options.updates, options.strategy) = (solution.updates(), solution.strategy());
        }
        arguments.method.over(options)
    }
}

/// One of the games to solve.
pub(crate) struct Task<'a> {
    source: &'a OsStr,
    arguments: &'a Solve,
    saver: Saver,
    /// Those before it `started`.
    load_seconds: f64,
    started: Instant,
}

impl<'a> Task<'a> {
    pub(crate) fn new(arguments: &'a Solve, source: &'a OsStr, load_seconds: f64) -> Result<Self, Failure> {
        let saver = Saver::new(arguments, source)?;
        Ok(Self { source, arguments, saver, load_seconds, started: Instant::now() })
    }

    /// Fails now if the last save is sure to.
    pub(crate) fn check(&self, game: &impl Kind) -> regretta::Result<()> {
        self.saver.check(game)
    }

    /// Solves in this process alone.
    pub(crate) fn solve<G: Kind>(self, start: Start<G>, options: &Options) -> Result<Solved, Failure> {
        self.check(start.game())?;
        self.solve_with(start, options, |start, options| match start {
            Start::Game(game) => Ok((Solver::new(game, options)?, 1)),
            Start::Solution(solution) => Ok((Solver::resume(solution, options)?, 1)),
        })
    }

    /// `compile` gives the solver, and the number of its ranks.
    pub(crate) fn solve_with<G: Kind>(
        self,
        start: Start<G>,
        options: &Options,
        compile: impl FnOnce(&Start<G>, &Options) -> regretta::Result<(Solver<G>, usize)>,
    ) -> Result<Solved, Failure> {
        let Self { source, arguments, mut saver, load_seconds, started: mut clock } = self;
        let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f64();
        let (load_seconds, name) = (load_seconds + lap(), source.to_string_lossy());
        let (options, goal) =
            (start.options(arguments, options), start.solution().and_then(Solution::remaining));
        saver.warn_of_another_game(start.game(), source, &options.limits);
        let (mut solver, ranks) = compile(&start, &options)?;
        drop(start);
        let stop = arguments.stopping.stop().map(|asked| asked.towards(goal)).or(goal).unwrap_or_default();
        let compile_seconds = lap();

        let target = stop.target.map(|target| target.in_payoff_units(solver.game()));
        warn(&name, solver.game(), &options, &stop);
        let mut display = (!arguments.quiet).then(|| progress::Display::new(stop, target));
        lap();
        // A signal that comes during the last save lets it finish.
        let (ended, interrupted) = interrupt::catching(|interrupted| {
            let mut run = solver.start(&stop)?;
            while let Some(progress) = run.advance()? {
                display.iter_mut().for_each(|display| display.show(&progress));
                if interrupted() {
                    break;
                }
                saver.checkpoint(&mut run, &name)?;
            }
            let (solution, seconds) = (run.finish()?, lap() - saver.seconds());
            drop(display);
            let saved = saver.finish(&solution, &name);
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
