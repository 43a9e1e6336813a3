//! What the command and the Python package need beyond the public interface. Any release may change it.

use std::path::Path;

use crate::holdem::{Scope, Spot};
pub use crate::solver::{Batch, doubts};
use crate::{AnySolution, GameTree, Limits, Result, Solution};

/// What `regretta bench` measures and writes.
pub mod bench {
    pub use crate::bench::*;
}

/// One spot on many processes.
pub mod cluster {
    pub use crate::job::sharded::{share_host, solve_sharded};
    pub use crate::ranks::Ranks;
    pub use crate::solver::cluster::Host;
}

pub mod disk {
    pub use crate::disk::spell_overwrite;
}

pub mod output {
    pub use crate::job::output::{Origin, Output};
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
