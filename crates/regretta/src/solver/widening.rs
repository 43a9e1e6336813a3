//! Moves a spot's state from `f32` to `f64` when rounding is what stalls the solve.
//!
//! Iteration t changes a strategy sum by about 1 / t of itself. In `f32` more and more of that change is rounded away,
//! so the average stops following the iterations and its exploitability *rises*, about in proportion to t. A solve
//! whose precision was not given therefore compares its exploitability with that error at fixed iterations, and widens
//! when the two come close. The rule reads no clock, so a run still repeats bit for bit.

use super::solvable::Rebuild;
use super::{Solvable, Solver};
use crate::engine::{Engine, Evaluation};
use crate::plan::range::{PAYOFF_SIZE, RangePlan};
use crate::{Error, Result};

/// A solve is reviewed after each multiple of this many iterations. A review costs about one.
const REVIEW_EVERY: u64 = 1024;
/// The most by which `f32` rounds a number, relative to it.
const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
/// Computing an exploitability in `f32` errs by up to this many roundings of the pot.
const NOISE_ROUNDINGS: f64 = 16.0;
/// The roundings of the largest payoff that each iteration may add to the exploitability. The spots that were measured
/// took a quarter of this at most, and usually a fortieth.
const DRIFT_ROUNDINGS: f64 = 1.0 / 256.0;
/// A solve that cannot widen goes on while each doubling of its iterations leaves less than this share of its
/// exploitability.
const PROGRESS: f64 = 0.8;

/// What `f32` does to the exploitability of one spot, in payoff units.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rounding {
    /// An exploitability under this cannot be told from 0.
    noise: f64,
    /// What each iteration may add.
    drift: f64,
}

impl Rounding {
    pub(super) fn of(plan: &RangePlan) -> Self {
        let pot: f64 = plan.units.offsets.iter().sum();
        let largest_payoff = plan.units.scale * PAYOFF_SIZE;
        // Card removal takes the blocked pairs away from all pairs, and the error of both stays with the rest.
        let rounding = ROUNDING / plan.mass;
        Self { noise: NOISE_ROUNDINGS * rounding * pot, drift: DRIFT_ROUNDINGS * rounding * largest_payoff }
    }

    /// Whether a check in `f32` can be believed when it finds `target` met.
    pub(super) fn resolves(self, target: f64) -> bool {
        target >= self.noise
    }

    /// Whether rounding may account for the exploitability that a review has found.
    pub(super) fn may_stall(self, review: &Evaluation) -> bool {
        review.exploitability() <= self.noise + self.drift * review.iteration as f64
    }
}

/// The first review after `done` iterations.
pub(super) fn next_review(done: u64) -> u64 {
    (done / REVIEW_EVERY + 1).saturating_mul(REVIEW_EVERY)
}

pub(super) fn is_review(done: u64) -> bool {
    done > 0 && done.is_multiple_of(REVIEW_EVERY)
}

/// What a solve may take for widening, of the memory that it shares with others.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Allowance {
    /// Whatever its own limit leaves.
    #[default]
    Any,
    /// At most this many bytes.
    Bytes(u64),
    /// At most this many bytes for now. If that is too little it [yields](Allowance::Yielded).
    BytesForNow(u64),
    /// It has stopped, to be solved again when others are out of its way. Its result must not depend on them.
    Yielded,
}

impl<G: Solvable> Solver<G> {
    /// Reviews the solve if this is an iteration for that, and widens it if rounding may stall it. Returns the reason
    /// why the solve must stop, if it must: it has stalled, and cannot be widened.
    pub(super) fn review(&mut self) -> Result<Option<Error>> {
        let Some(rounding) = G::rounding(&self.compiled) else { return Ok(None) };
        if !is_review(self.iterations()) {
            return Ok(None);
        }
        let review = self.placement.engine.lock().evaluate()?;
        if !rounding.may_stall(&review) {
            return Ok(None);
        }
        let Err(refusal) = self.widen() else { return Ok(None) };
        if self.allowance == Allowance::Yielded {
            return Ok(Some(refusal));
        }
        if !review.iteration.is_power_of_two() {
            return Ok(None);
        }
        // The history is saved with the solve, so one that is resumed decides as one that is not.
        let halfway = self.history.iter().rfind(|point| point.iteration <= review.iteration / 2);
        let has_stalled =
            halfway.is_some_and(|halfway| review.exploitability() >= PROGRESS * halfway.exploitability());
        if self.history.last().is_none_or(|last| last.iteration < review.iteration) {
            self.history.push(review);
        }
        Ok(has_stalled.then_some(refusal))
    }

    /// Moves the state to an engine in `f64` on the same device. On an error the solve stays as it was.
    pub(super) fn widen(&mut self) -> Result<()> {
        let iterations = self.iterations();
        self.try_widening().map_err(|cause| {
            let message = format!(
                "precision f32 takes the solve no further than it came in {iterations} iterations, and it cannot \
                 be widened to f64: {cause}. Save it and resume the file with precision f64, which needs less \
                 memory than widening does, or give it more memory"
            );
            Error::new(cause.kind(), message)
        })
    }

    fn try_widening(&mut self) -> Result<()> {
        let memory = self.compiled.memory;
        if let Allowance::Bytes(bytes) | Allowance::BytesForNow(bytes) = self.allowance
            && bytes < memory.widening_bytes()
        {
            memory.check_widening()?;
            if matches!(self.allowance, Allowance::BytesForNow(_)) {
                self.allowance = Allowance::Yielded;
            }
            return Err(Error::limit("the other games of its batch leave too little of the memory limit"));
        }
        let wide = self.compiled.widened();
        self.placement.rebuild(&wide, Rebuild::Widen)?;
        self.compiled = wide;
        tracing::debug!(iterations = self.iterations(), "widened to f64");
        Ok(())
    }
}
