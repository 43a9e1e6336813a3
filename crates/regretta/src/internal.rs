//! What the command needs beyond the public interface. Any release may change it.

pub mod bench;

/// One spot, or one report, on many processes.
pub mod cluster {
    pub use crate::job::sharded::{share_host, solve_sharded};
    pub use crate::ranks::Ranks;
    pub use crate::report::ranks::solve_boards_on_ranks;
    pub use crate::solver::cluster::Host;
}

/// Ranks the best five of a set of seven cards, for the program that writes the table of all-ins.
#[inline]
pub fn strength(cards: u64) -> u32 {
    crate::holdem::strength::strength(cards)
}
