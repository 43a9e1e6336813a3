//! One spot on many boards. It serves the command, and is no part of the stable interface.

use crate::Result;
use crate::holdem::Card;
pub use crate::holdem::spot::Template;
pub use crate::solution::{Frequency, Opening};
pub use crate::solver::Series;

/// Reads a board as a spot file does.
///
/// # Errors
///
/// Unless it is three to five different cards.
pub fn parse(text: &str) -> Result<Vec<Card>> {
    crate::holdem::cards::parse_board(text)
}
