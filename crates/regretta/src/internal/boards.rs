//! One spot on many boards.

pub use crate::holdem::board_list::{Board, BoardList};
pub use crate::holdem::spot::Template;
pub use crate::solution::{Frequency, Opening};
pub use crate::solver::Series;

use crate::Options;
use crate::holdem::Spot;
use crate::solvable::Source;
use crate::solver::recipe::auto_rule;

/// The rule that solves `spot` with these options, with every parameter.
pub fn resolved_rule(spot: &Spot, options: &Options) -> String {
    options.rule.unwrap_or(auto_rule(Source::Spot(spot), options.updates)).spelled_out()
}
