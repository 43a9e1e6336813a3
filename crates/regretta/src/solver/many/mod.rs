//! Solves many games at once.

mod batch;
mod crew;
mod lane;
mod room;
mod series;
mod size;
mod wave;

use std::ops::ControlFlow;
use std::time::Duration;

use super::{Solvable, Stop};
use crate::{Options, Result, Solution};
pub use batch::Batch;
pub use series::Series;

/// Solves each of `games` as [`solve`](crate::solve) would, and returns the results in order. One game's error
/// costs no other its solution.
///
/// Small games run side by side, and river spots on a GPU share their launches. A
/// [time limit](Stop::time_limit) is each game's own, and counts from when that game is begun. All the solutions
/// together must fit in the memory limit, and a game for which earlier ones leave no room is refused.
/// [`Device::Auto`](crate::Device::Auto) goes by the sizes and the number of the games.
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
    Batch::new(options).solve(games, stop, watch).0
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
