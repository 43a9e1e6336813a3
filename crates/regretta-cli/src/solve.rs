//! `regretta solve`

use std::ffi::OsStr;
use std::io::Write;
use std::ops::ControlFlow;
use std::time::Instant;

use regretta::holdem::Spot;
use regretta::{GameTree, Options, Precision, Solver, Stop};

use crate::arguments::Solve;
use crate::failure::{Failure, INTERRUPTED};
use crate::report::{Kind, NO_GUARANTEE, Printable, Report};
use crate::{batch, interrupt, progress, text};

/// A target under this share of the payoffs is likely to be lost in the rounding of a precision.
const RESOLUTIONS: [(Precision, f64); 2] = [(Precision::F32, 1e-7), (Precision::Bits16, 3e-4)];

pub(crate) fn run(arguments: &Solve, out: &mut dyn Write) -> Result<(), Failure> {
    interrupt::install();
    let (options, stop) = (arguments.method.options(), arguments.stopping.stop());
    let prepare = |game: &OsStr| {
        let solve = if Spot::is_spot_file(game) { solve::<Spot> } else { solve::<GameTree> };
        solve(game, &options, &stop, arguments.quiet)
    };
    batch::run(&arguments.games, arguments.json, out, prepare, |(report, interrupted), name, out| {
        let write = if arguments.json { Printable::write_json } else { Printable::write_text };
        let written = write(&*report, out, name, arguments.all_infosets).and_then(|()| out.flush());
        match written.map_err(Failure::from) {
            // Ctrl-C also ends the other commands of a pipeline, which closes the pipe.
            Ok(()) | Err(Failure { code: 0, .. }) if interrupted => Err(Failure::silent(INTERRUPTED)),
            other => other,
        }
    })
}

/// Also returns whether a signal came.
fn solve<G: Kind + 'static>(
    source: &OsStr,
    options: &Options,
    stop: &Stop,
    quiet: bool,
) -> Result<(Box<dyn Printable>, bool), Failure> {
    let mut clock = Instant::now();
    let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f64();
    let game = G::open(source, options)?;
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
    Ok((Box::new(Report { solution, target, load_seconds, compile_seconds, solve_seconds }), interrupted))
}

fn warnings<G: Kind>(game: &G, options: &Options, stop: &Stop, target: Option<f64>) -> Vec<String> {
    let mut warnings = game.remarks().to_vec();
    let uncapped = stop.iterations.is_none() && stop.time_limit.is_none();
    let advice =
        if uncapped { "; the target may never be met, so consider --iterations or --time-limit" } else { "" };
    if !game.has_guarantee() {
        warnings.push(format!("{NO_GUARANTEE}{advice}"));
    } else if options.strategy == regretta::Strategy::Current {
        warnings.push(format!("only the average strategy has a guarantee of an equilibrium{advice}"));
    }
    let precision = options.precision.unwrap_or(G::DEFAULT_PRECISION);
    let is_too_fine = |share: f64| target.is_some_and(|target| target < share * game.target_base());
    if RESOLUTIONS.iter().any(|&(narrow, share)| narrow == precision && is_too_fine(share)) {
        warnings.push(format!(
            "the target is finer than precision {precision} resolves; use --precision f64{advice}"
        ));
    }
    warnings
}
