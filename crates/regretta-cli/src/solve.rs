//! `regretta solve`

use std::ffi::OsStr;
use std::io::Write;
use std::ops::ControlFlow;
use std::time::Instant;

use regretta::{GameTree, Options, Precision, Solver, Stop};

use crate::arguments::Solve;
use crate::failure::{Failure, INTERRUPTED};
use crate::report::{NO_GUARANTEE, Report};
use crate::{batch, interrupt, progress, text};

/// A target under this share of the payoffs is likely to be lost in the rounding of `f32`.
const F32_RESOLUTION: f64 = 1e-7;

pub(crate) fn run(arguments: &Solve, out: &mut dyn Write) -> Result<(), Failure> {
    interrupt::install();
    let (options, stop) = (arguments.method.options(), arguments.stopping.stop());
    let prepare = |game: &OsStr| solve(game, &options, &stop, arguments.quiet);
    batch::run(&arguments.games, arguments.json, out, prepare, |(report, interrupted), name, out| {
        let write = if arguments.json { Report::write_json } else { Report::write_text };
        let written = write(&report, out, name, arguments.all_infosets).and_then(|()| out.flush());
        match written.map_err(Failure::from) {
            // Ctrl-C also ends the other commands of a pipeline, which closes the pipe.
            Ok(()) | Err(Failure { code: 0, .. }) if interrupted => Err(Failure::silent(INTERRUPTED)),
            other => other,
        }
    })
}

/// Also returns whether a signal came.
fn solve(source: &OsStr, options: &Options, stop: &Stop, quiet: bool) -> Result<(Report, bool), Failure> {
    let mut clock = Instant::now();
    let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f64();
    let game = GameTree::load_for(source, options)?;
    let load_seconds = lap();
    let mut solver = Solver::new(&game, options)?;
    let compile_seconds = lap();

    let target = stop.target.map(|target| target.in_payoff_units(&game));
    let name = source.to_string_lossy();
    warnings(&game, options, stop, target).iter().for_each(|warning| text::warn(&name, warning));
    let mut display = (!quiet).then(|| progress::Display::new(*stop, target));
    lap();
    let (solution, interrupted) = interrupt::catching(|interrupted| {
        solver.run_with(stop, |progress| {
            display.iter_mut().for_each(|display| display.show(progress));
            if interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    });
    let (solution, solve_seconds) = (solution?, lap());
    drop(display);
    solution.notices().iter().for_each(|notice| text::warn(&name, notice));
    Ok((Report { solution, target, load_seconds, compile_seconds, solve_seconds }, interrupted))
}

fn warnings(game: &GameTree, options: &Options, stop: &Stop, target: Option<f64>) -> Vec<String> {
    let mut warnings = Vec::new();
    let uncapped = stop.iterations.is_none() && stop.time_limit.is_none();
    let advice =
        if uncapped { "; the target may never be met, so consider --iterations or --time-limit" } else { "" };
    if !game.guarantees_equilibrium() {
        warnings.push(format!("{NO_GUARANTEE}{advice}"));
    } else if options.strategy == regretta::Strategy::Current {
        warnings.push(format!("only the average strategy has a guarantee of an equilibrium{advice}"));
    }
    if options.precision == Some(Precision::F32)
        && target.is_some_and(|x| x < F32_RESOLUTION * game.payoff_span())
    {
        warnings.push("the target is finer than f32 resolves; use --precision f64".into());
    }
    warnings
}
