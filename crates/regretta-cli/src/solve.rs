//! `regretta solve`

use std::ffi::OsStr;
use std::io::Write;

use regretta::holdem::Spot;
use regretta::internal::EitherSolution;
use regretta::{AnySolution, GameTree, Options};

use crate::arguments::Solve;
use crate::failure::{BAD_INPUT, Failure, INTERRUPTED};
use crate::report::Kind;
use crate::task::{Solved, Start, Task};
use crate::together::{Lookahead, Next};
use crate::{boards, interrupt, several};

pub(crate) fn run(arguments: &Solve, out: &mut dyn Write) -> Result<(), Failure> {
    if let Some(list) = &arguments.boards {
        return boards::run(arguments, list, out);
    }
    begin(arguments)?;
    each(arguments, &arguments.method.options(), |results| {
        print(arguments, results, arguments.games.len() == 1, out)
    })
}

/// What comes before any solve.
pub(crate) fn begin(arguments: &Solve) -> Result<(), Failure> {
    if arguments.out.is_some() && arguments.games.len() > 1 {
        return Err(Failure::new(
            BAD_INPUT,
            "--out names one file, so it takes one game; solve each by itself",
        ));
    }
    interrupt::install();
    Ok(())
}

/// Solves the games in this process, each when `take` asks for its result.
pub(crate) fn each<'a>(
    arguments: &'a Solve,
    options: &'a Options,
    take: impl FnOnce(&mut dyn Iterator<Item = (&'a OsStr, Result<Solved, Failure>)>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let read = |source| {
        let task = Task::new(arguments, source, 0.0)?;
        if AnySolution::is_solution_file(source) {
            match EitherSolution::load(source, &options.limits)? {
                EitherSolution::Tree(solution) => task.solve(Start::Solution(solution), options),
                EitherSolution::Spot(solution) => task.solve(Start::Solution(solution), options),
            }
        } else if Spot::is_spot_file(source) {
            task.solve(Start::Game(Spot::open(source, options)?), options)
        } else {
            task.solve(Start::Game(GameTree::open(source, options)?), options)
        }
    };
    let prepare = |source, next| match next {
        Next::Unread => read(source),
        Next::Loaded(spot, seconds) => {
            Task::new(arguments, source, seconds)?.solve(Start::Game(spot), options)
        }
        Next::Solved(report) => Ok(Solved { report, interrupted: false, unsaved: None }),
        Next::Failed(failure) => Err(failure),
    };
    let mut lookahead = Lookahead::new(arguments, options);
    match take(&mut lookahead.by_ref().map(|(source, next)| (source, prepare(source, next)))) {
        Ok(()) | Err(Failure { message: None, .. }) if lookahead.is_interrupted => {
            Err(Failure::silent(INTERRUPTED))
        }
        other => other,
    }
}

/// As [`several::print`]. It also ends at a solve that was interrupted or could not be saved.
pub(crate) fn print(
    arguments: &Solve,
    results: impl Iterator<Item = (impl AsRef<OsStr>, Result<Solved, Failure>)>,
    is_alone: bool,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    several::print(results, is_alone, arguments.json, out, |solved, name, out| {
        let written = solved.report.write(out, name, arguments).and_then(|()| out.flush());
        solved.unsaved.map_or(Ok(()), Err)?;
        match written.map_err(Failure::from) {
            // Ctrl-C also ends the other commands of a pipeline, which closes the pipe.
            Ok(()) | Err(Failure { code: 0, .. }) if solved.interrupted => Err(Failure::silent(INTERRUPTED)),
            other => other,
        }
    })
}
