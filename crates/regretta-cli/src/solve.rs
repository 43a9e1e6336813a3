//! `regretta solve`

use std::ffi::OsStr;
use std::io::Write;
use std::ops::ControlFlow;
use std::time::Instant;

use regretta::{GameTree, Options, Precision, Solver, Stop};
use serde_json::json;

use crate::arguments::Solve;
use crate::failure::{Failure, INTERRUPTED};
use crate::report::{NO_GUARANTEE, Report};
use crate::{interrupt, progress, text};

/// A target under this share of the payoffs is likely to be lost in the rounding of `f32`.
const F32_RESOLUTION: f64 = 1e-7;

pub(crate) fn run(arguments: &Solve, out: &mut dyn Write) -> Result<(), Failure> {
    interrupt::install();
    let (options, stop, several) =
        (arguments.method.options(), arguments.stopping.stop(), arguments.games.len() > 1);
    let mut code = 0;
    for (index, game) in arguments.games.iter().enumerate() {
        let name = game.to_string_lossy();
        let (report, interrupted) = match solve(game, &options, &stop, arguments.quiet) {
            Ok(solved) => solved,
            Err(failure) if several => {
                let message = failure.message.unwrap_or_default();
                let named =
                    if message.starts_with(&*name) { message.clone() } else { format!("{name}: {message}") };
                Failure::new(failure.code, named).report();
                if arguments.json {
                    writeln!(out, "{}", json!({ "game": name, "error": message }))?;
                }
                code = code.max(failure.code);
                continue;
            }
            Err(failure) => return Err(failure),
        };
        if arguments.json {
            report.write_json(out, &name, arguments.all_infosets)?;
        } else {
            write!(out, "{}", if index > 0 { "\n" } else { "" })?;
            report.write_text(out, &name, arguments.all_infosets)?;
        }
        out.flush()?;
        if interrupted {
            return Err(Failure::silent(INTERRUPTED));
        }
    }
    if code == 0 { Ok(()) } else { Err(Failure::silent(code)) }
}

/// Also returns whether a signal came.
fn solve(source: &OsStr, options: &Options, stop: &Stop, quiet: bool) -> Result<(Report, bool), Failure> {
    let mut clock = Instant::now();
    let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f64();
    let game = GameTree::load(source, &options.limits)?;
    let load_seconds = lap();
    let mut solver = Solver::new(&game, options)?;
    let compile_seconds = lap();

    let target = stop.target.map(|target| target.in_payoff_units(&game));
    warn(&game, options, stop, target);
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
    solution.notices().iter().for_each(|notice| text::tell(format_args!("warning: {notice}")));
    Ok((Report { solution, load_seconds, compile_seconds, solve_seconds }, interrupted))
}

fn warn(game: &GameTree, options: &Options, stop: &Stop, target: Option<f64>) {
    let uncapped = stop.iterations.is_none() && stop.time_limit.is_none();
    let advice =
        if uncapped { "; the target may never be met, so consider --iterations or --time-limit" } else { "" };
    if !game.guarantees_equilibrium() {
        text::tell(format_args!("warning: {NO_GUARANTEE}{advice}"));
    } else if options.strategy == regretta::Strategy::Current {
        text::tell(format_args!(
            "warning: only the average strategy has a guarantee of an equilibrium{advice}"
        ));
    }
    if options.precision == Some(Precision::F32)
        && target.is_some_and(|x| x < F32_RESOLUTION * game.payoff_span())
    {
        text::tell(format_args!("warning: the target is finer than f32 resolves; use --precision f64"));
    }
}
