//! `regretta solve`

use std::ffi::OsStr;
use std::io::Write;
use std::time::Instant;

use regretta::holdem::Spot;
use regretta::{AnySolution, GameTree, Options, Precision, Solution, Solver, Stop};

use crate::arguments::Solve;
use crate::failure::{BAD_INPUT, Failure, INTERRUPTED};
use crate::report::{Kind, NO_GUARANTEE, Printable, Report};
use crate::saving::Saver;
use crate::together::{Lookahead, Next};
use crate::{batch, interrupt, progress, text};

/// A target under this share of the payoffs is likely to be lost in the rounding of a precision.
const RESOLUTIONS: [(Precision, f64); 2] = [(Precision::F32, 1e-7), (Precision::Bits16, 3e-4)];

/// A solve that has a result to print, however it ended.
struct Solved {
    report: Box<dyn Printable>,
    interrupted: bool,
    unsaved: Option<Failure>,
}

/// Where a solve starts from.
enum Start<G> {
    Game(G),
    Solution(Solution<G>),
}

pub(crate) fn run(arguments: &Solve, out: &mut dyn Write) -> Result<(), Failure> {
    if arguments.out.is_some() && arguments.games.len() > 1 {
        return Err(Failure::new(
            BAD_INPUT,
            "--out names one file, so it takes one game; solve each by itself",
        ));
    }
    interrupt::install();
    let options = arguments.method.options();
    let task = |source, load_seconds| {
        let saver = Saver::new(arguments, source)?;
        Ok::<_, Failure>(Task { source, arguments, saver, load_seconds, started: Instant::now() })
    };
    let read = |source| {
        let task = task(source, 0.0)?;
        if AnySolution::is_solution_file(source) {
            match AnySolution::load(source, &options.limits)? {
                AnySolution::Tree(solution) => task.solve(Start::Solution(solution), &options),
                AnySolution::Spot(solution) => task.solve(Start::Solution(solution), &options),
            }
        } else if Spot::is_spot_file(source) {
            task.solve(Start::Game(Spot::open(source, &options)?), &options)
        } else {
            task.solve(Start::Game(GameTree::open(source, &options)?), &options)
        }
    };
    let prepare = |source, next| match next {
        Next::Unread => read(source),
        Next::Loaded(spot, seconds) => task(source, seconds)?.solve(Start::Game(spot), &options),
        Next::Solved(report) => Ok(Solved { report, interrupted: false, unsaved: None }),
        Next::Failed(failure) => Err(failure),
    };
    let mut lookahead = Lookahead::new(arguments, &options);
    let results = lookahead.by_ref().map(|(source, next)| (source, prepare(source, next)));
    let outcome =
        batch::print(results, arguments.games.len() == 1, arguments.json, out, |solved, name, out| {
            let write = if arguments.json { Printable::write_json } else { Printable::write_text };
            let written =
                write(&*solved.report, out, name, arguments.all_infosets).and_then(|()| out.flush());
            solved.unsaved.map_or(Ok(()), Err)?;
            match written.map_err(Failure::from) {
                // Ctrl-C also ends the other commands of a pipeline, which closes the pipe.
                Ok(()) | Err(Failure { code: 0, .. }) if solved.interrupted => {
                    Err(Failure::silent(INTERRUPTED))
                }
                other => other,
            }
        });
    match outcome {
        Ok(()) | Err(Failure { message: None, .. }) if lookahead.is_interrupted => {
            Err(Failure::silent(INTERRUPTED))
        }
        other => other,
    }
}

/// One of the games to solve.
struct Task<'a> {
    source: &'a OsStr,
    arguments: &'a Solve,
    saver: Saver,
    /// Those before it `started`.
    load_seconds: f64,
    started: Instant,
}

impl Task<'_> {
    fn solve<G: Kind>(self, start: Start<G>, options: &Options) -> Result<Solved, Failure> {
        let Self { source, arguments, mut saver, load_seconds, started: mut clock } = self;
        let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f64();
        let (load_seconds, name, mut options) =
            (load_seconds + lap(), source.to_string_lossy(), options.clone());
        let (mut solver, goal) = match start {
            Start::Game(game) => {
                saver.check(&game)?;
                (Solver::new(&game, &options)?, None)
            }
            Start::Solution(solution) => {
                saver.check(solution.game())?;
                let limits = options.limits;
                options = arguments.method.over(solution.options());
                options.limits = limits;
                (Solver::resume(&solution, &options)?, solution.remaining())
            }
        };
        let stop = arguments.stopping.stop().map(|asked| asked.towards(goal)).or(goal).unwrap_or_default();
        let compile_seconds = lap();

        let target = stop.target.map(|target| target.in_payoff_units(solver.game()));
        warn(&name, solver.game(), solver.precision(), &options, &stop);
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
        solution.notices().iter().for_each(|notice| text::warn(&name, notice));
        let (saved, unsaved) = saved.map_or_else(|failure| (None, Some(failure)), |saved| (saved, None));
        let report =
            Box::new(Report { solution, target, load_seconds, compile_seconds, solve_seconds, saved });
        Ok(Solved { report, interrupted, unsaved })
    }
}

/// Tells what may go wrong in a solve that is about to begin.
pub(crate) fn warn(name: &str, game: &impl Kind, precision: Precision, options: &Options, stop: &Stop) {
    let target = stop.target.map(|target| target.in_payoff_units(game));
    let mut warnings = game.remarks().to_vec();
    let uncapped = stop.iterations.is_none() && stop.time_limit.is_none();
    let advice =
        if uncapped { "; the target may never be met, so consider --iterations or --time-limit" } else { "" };
    if !game.has_guarantee() {
        warnings.push(format!("{NO_GUARANTEE}{advice}"));
    } else if options.strategy == regretta::Strategy::Current {
        warnings.push(format!("only the average strategy has a guarantee of an equilibrium{advice}"));
    }
    let is_too_fine = |share: f64| target.is_some_and(|target| target < share * game.target_base());
    if RESOLUTIONS.iter().any(|&(narrow, share)| narrow == precision && is_too_fine(share)) {
        warnings.push(format!(
            "the target is finer than precision {precision} resolves; use --precision f64{advice}"
        ));
    }
    warnings.iter().for_each(|warning| text::warn(name, warning));
}
