//! What the command and the Python package need beyond the public interface. Any release may change it.

use std::path::Path;

use crate::holdem::{Scope, Spot};
pub use crate::solution::{peek, study, table};
pub use crate::solver::recipe::tree_precision;
pub use crate::solver::{Batch, cluster, doubts};
use crate::{AnySolution, GameTree, Limits, Options, Result, Solution};

pub mod bench {
    pub use crate::bench::*;
}

pub mod boards;

pub mod disk {
    pub use crate::disk::*;
}

pub mod output {
    pub use crate::output::{Origin, Output, check_not_range, copy, is_broken_off};
}

pub mod terminal {
    pub use crate::terminal::*;
}

/// The most CPU threads that `options` allows.
pub fn max_threads(options: &Options) -> usize {
    options.max_threads()
}

/// The same spot, which a solver compiles for `scope` too.
pub fn spot_within(spot: &Spot, scope: &Scope) -> Spot {
    spot.within(scope)
}

/// An [`AnySolution`] whose matches the compiler checks for missing kinds.
#[derive(Debug, Clone)]
pub enum EitherSolution {
    Tree(Solution<GameTree>),
    Spot(Solution<Spot>),
}

impl EitherSolution {
    /// As [`AnySolution::load`].
    pub fn load(path: impl AsRef<Path>, limits: &Limits) -> Result<Self> {
        Ok(match AnySolution::load(path, limits)? {
            AnySolution::Tree(solution) => Self::Tree(solution),
            AnySolution::Spot(solution) => Self::Spot(solution),
        })
    }
}
