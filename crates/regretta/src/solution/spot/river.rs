//! Solves a river that a file left out, from the ranges that reach it.

use std::sync::Arc;

use super::Position;
use crate::holdem::{Range, Spot};
use crate::plan::range::Weights;
use crate::solution::store::SpotStore;
use crate::{Result, Stop, Target};

/// A river is solved to this share of its own pot, or for at most so many iterations.
const TARGET: f64 = 0.001;
const MOST_ITERATIONS: u64 = 2000;
/// Under this, as [`Weights::mass`], the ranges as good as never meet.
const LEAST_MASS: f64 = 1e-9;

impl Position {
    /// The position must be the first decision of a river.
    pub(super) fn solve_river(&self) -> Result<Arc<SpotStore>> {
        self.store.resolver.resolve(self.walker.line().to_string(), || self.river_subgame())
    }

    fn river_subgame(&self) -> Result<(Spot, Stop)> {
        // Where play never comes any strategy will do, and one against the range at the root is a sensible one.
        let at_root = &self.spot.data.ranges;
        let [oop, ip] = [0, 1].map(|player| {
            let range = self.range(player);
            let most = self.reach[player].iter().copied().fold(0.0, f64::max);
            if most > 0.0 {
                Range::from_fn(|combo| range.weight(combo) / most)
            } else {
                at_root[player].clone()
            }
        });
        let river = |ranges| self.spot.river(self.walker.id(), self.walker.board(), ranges);
        let spot = match river([&oop, &ip]) {
            Ok(spot) if Weights::new(&spot).mass >= LEAST_MASS => spot,
            _ => river(at_root.each_ref())?,
        };
        let committed = self.walker.committed();
        let target = Target::Absolute(TARGET * (self.spot.pot() + committed[0] + committed[1]));
        let stop = Stop { iterations: Some(MOST_ITERATIONS), ..Stop::at_target(target) };
        Ok((spot, stop))
    }
}
