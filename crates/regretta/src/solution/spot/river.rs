//! Solves the rivers that a file left out.
//!
//! The file has each hand's value before the river's card, and none after it. So all cards that can follow one line are
//! one subgame, which is re-solved safely against those values.

use std::sync::Arc;

use super::Position;
use crate::solution::resolver::Subgame;
use crate::solution::store::SpotStore;
use crate::{Result, Stop, Target};

/// They are solved to this share of the pot at the spot's root, in which the whole strategy's exploitability is counted, or
/// for at most so many iterations.
const TARGET: f64 = 0.001;
const MOST_ITERATIONS: u64 = 1000;

impl Position {
    /// The position must be the deal of a river.
    pub(super) fn solve_rivers(self: &Arc<Self>) -> Result<Arc<SpotStore>> {
        let resolver = &self.source.resolver;
        if let Some(store) = resolver.kept(self.walker.line()) {
            return Ok(store);
        }
        let subgame = Subgame::Safe(self.safe_subgame(self.subgame()?)?.into());
        let target = Target::Absolute(TARGET * self.spot().pot_value());
        let stop = Stop { iterations: Some(MOST_ITERATIONS), ..Stop::at_target(target) };
        resolver.resolve(self.walker.line(), &subgame, &stop)
    }
}
