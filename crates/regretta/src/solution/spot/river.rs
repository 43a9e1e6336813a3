//! Solves a river that a file left out, from the ranges that reach it.

use std::num::NonZeroUsize;
use std::sync::{Arc, PoisonError};

use super::Position;
use crate::holdem::Range;
use crate::plan::range::Weights;
use crate::solution::store::SpotStore;
use crate::{Device, Limits, Options, Result, Stop, Target};

/// A river is solved to this share of its own pot, or for at most so many iterations.
const TARGET: f64 = 0.001;
const MOST_ITERATIONS: u64 = 2000;
/// Under this, as [`Weights::mass`], the ranges as good as never meet.
const LEAST_MASS: f64 = 1e-9;

/// A river's solution, and the line that leads to it.
pub(in crate::solution) struct River {
    steps: Vec<String>,
    store: Arc<SpotStore>,
}

impl Position {
    /// At the first decision of a river.
    pub(super) fn solve_river(&self) -> Result<Arc<SpotStore>> {
        let mut last = self.store.river.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(river) = last.as_ref().filter(|river| river.steps == self.steps) {
            return Ok(river.store.clone());
        }
        // Where play never comes any strategy will do, and one against the range at the root is a sensible one.
        let at_root = &self.spot.0.ranges;
        let [oop, ip] = [0, 1].map(|player| {
            let (range, most) = (self.range(player), self.reach[player].iter().copied().fold(0.0, f64::max));
            if most > 0.0 {
                Range::from_fn(|combo| range.weight(combo) / most)
            } else {
                at_root[player].clone()
            }
        });
        let river = |ranges| self.spot.river(self.id, &self.board, ranges);
        let spot = match river([&oop, &ip]) {
            Ok(spot) if Weights::new(&spot).mass >= LEAST_MASS => spot,
            _ => river(at_root.each_ref())?,
        };
        let options = Options {
            device: Device::Cpu,
            threads: Some(NonZeroUsize::MIN),
            // The whole spot has fitted somewhere, and this is a thousandth of it.
            ..Options::with_limits(Limits::with_memory(u64::MAX))
        };
        let target = Target::Absolute(TARGET * (self.spot.pot() + self.committed[0] + self.committed[1]));
        let stop = Stop { iterations: Some(MOST_ITERATIONS), ..Stop::at_target(target) };
        let store = crate::solve(&spot, &options, &stop)?.store;
        *last = Some(River { steps: self.steps.clone(), store: store.clone() });
        Ok(store)
    }
}
