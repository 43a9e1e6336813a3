//! Opens saved solutions, and gives them the solver that they need to refine a node, and for rivers which their file left out.

use std::path::Path;

use crate::disk::{has_extension, names_solution};
use crate::holdem::Spot;
use crate::solution::{self, AnySolution, GameKind, Solution, Subgame};
use crate::{Device, Error, Limits, Options, Result, Stop};

impl AnySolution {
    /// Whether `path` is a solution: it ends in `.rgt` or `.cfr`, or the file there begins as a solution does.
    pub fn is_solution_file(path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        names_solution(path) || has_extension(path, "cfr") || solution::is_solution(path).unwrap_or(false)
    }

    /// Opens a file. Of a game tree it reads the game and the strategy, and of a spot only the game: the rest is
    /// read, and checked, when it is needed. The solution keeps the file open, and may be saved over it.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is damaged or is from a newer version, or its game tree is past `limits`.
    pub fn load(path: impl AsRef<Path>, limits: &Limits) -> Result<Self> {
        solution::load(path.as_ref(), limits, solve_subgame)
    }

    /// As [`load`](Self::load), for the bytes of a file, such as [`Solution::to_bytes`] gives.
    ///
    /// # Errors
    ///
    /// As for that.
    pub fn from_bytes(bytes: Vec<u8>, limits: &Limits) -> Result<Self> {
        solution::load_bytes(bytes, limits, solve_subgame)
    }
}

impl<G: GameKind> Solution<G> {
    /// As [`AnySolution::load`], for a file whose kind is known.
    ///
    /// # Errors
    ///
    /// Also if it is of the other kind.
    pub fn load(path: impl AsRef<Path>, limits: &Limits) -> Result<Self> {
        let path = path.as_ref();
        G::from_any(AnySolution::load(path, limits)?).map_err(|other| {
            Error::input(format!("the file solves {other}, not {}", G::NAME)).at(path.display())
        })
    }
}

/// Loads the solution at `path`, or refuses to replace the file if it holds none of `game`.
pub(crate) fn load_same_game<G: GameKind>(path: &Path, game: &G, limits: &Limits) -> Result<Solution<G>> {
    Solution::load_same_game(path, game, limits, solve_subgame)
}

pub(super) fn solve_subgame(subgame: &Subgame, stop: &Stop, limits: &Limits) -> Result<Solution<Spot>> {
    let options = Options { device: Device::Cpu, ..Options::with_limits(*limits) };
    match subgame {
        Subgame::Plain(spot) => super::solve(spot, &options, stop),
        Subgame::Safe(subgame) => subgame.solve(&options, stop),
    }
}
