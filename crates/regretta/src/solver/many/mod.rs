//! Solves many games at once.

mod crew;

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::time::Duration;

use super::{Solvable, Solver, Stop};
use crate::{Options, Result, Solution};
use crew::Ledger;

/// Solves each of `games` as [`solve`](crate::solve) would, and returns the results in order. One game's error
/// costs no other its solution.
///
/// Small games run side by side, and river spots on a GPU share their launches. A
/// [time limit](Stop::time_limit) is each game's own, and counts from when that game is begun.
pub fn solve_many<G: Solvable>(games: &[G], options: &Options, stop: &Stop) -> Vec<Result<Solution<G>>> {
    solve_many_with(games, options, stop, |_| ControlFlow::Continue(()))
}

/// As [`solve_many`], and calls `watch` on this thread: at the start, about twenty times a second, and at the end.
///
/// Once it breaks it is not called again. The games under way then end with
/// [`StoppedBy::Interrupt`](crate::StoppedBy::Interrupt), and those not begun with an error of the kind
/// [`Interrupted`](crate::ErrorKind::Interrupted).
pub fn solve_many_with<G: Solvable>(
    games: &[G],
    options: &Options,
    stop: &Stop,
    watch: impl FnMut(&BatchProgress) -> ControlFlow<()>,
) -> Vec<Result<Solution<G>>> {
    let threads = options.threads.or_else(|| std::thread::available_parallelism().ok());
    let threads = threads.map_or(1, NonZeroUsize::get);
    let each =
        Options { threads: NonZeroUsize::new((threads / games.len().max(1)).max(1)), ..options.clone() };
    Ledger::watching(games.len(), watch, |ledger| {
        ledger.spread(&mut vec![(); threads.min(games.len())], 0..games.len(), |(), game| {
            let watch = |_: &_| {
                if ledger.is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            if ledger.is_open(game) {
                ledger.enter(
                    game,
                    Solver::new(&games[game], &each).and_then(|mut solver| solver.run_with(stop, watch)),
                );
            }
        });
    })
}

/// How far [`solve_many_with`] has come.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct BatchProgress {
    /// The games that have a result, be it an error.
    pub solved: usize,
    /// All the games.
    pub total: usize,
    /// The time since the call began.
    pub elapsed: Duration,
}
