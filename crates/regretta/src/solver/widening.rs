//! Moves a spot's state from `f32` to `f64` when rounding is what stalls the solve.
//!
//! Iteration t changes a strategy sum by about 1 / t of itself. In `f32` more and more of that change is rounded away,
//! so the average stops following the iterations and its exploitability *rises*, about in proportion to t. A solve
//! whose precision was not given therefore compares its exploitability with that error at fixed iterations, and widens
//! when the two come close. The rule reads no clock, so a run still repeats bit for bit.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytesize::ByteSize;

use super::recipe::Recipe;
use super::{Solvable, Solver};
use crate::engine::Evaluation;
use crate::plan::Plan;
use crate::plan::range::PAYOFF_SIZE;
use crate::solvable::Source;
use crate::{Error, Limits, Precision, Result, Rule};

/// The first iteration at which a solve is reviewed. Each later review is at twice the one before.
const FIRST_REVIEW: u64 = 1024;
/// The most by which `f32` rounds a number, relative to it.
const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
/// Computing an exploitability in `f32` errs by up to this many roundings of the pot.
const NOISE_ROUNDINGS: f64 = 16.0;
/// The roundings of the largest payoff that each iteration may add to the exploitability. The spots that were measured
/// took a quarter of this at most, and usually a fortieth.
const DRIFT_ROUNDINGS: f64 = 1.0 / 256.0;
/// A solve that cannot widen goes on while each review finds less than this share of the last one's exploitability.
const PROGRESS: f64 = 0.8;

/// What `f32` does to the exploitability of one spot, in payoff units.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rounding {
    /// An exploitability under this cannot be told from 0.
    noise: f64,
    /// What each iteration may add.
    drift: f64,
}

impl Rounding {
    /// `None` unless the solve is one that would widen.
    pub(super) fn of(recipe: &Recipe) -> Option<Self> {
        let Plan::Range(plan) = &recipe.plan else { return None };
        if !recipe.is_precision_automatic || recipe.precision != Precision::F32 {
            return None;
        }
        let pot: f64 = plan.units.offsets.iter().sum();
        let largest_payoff = plan.units.scale * PAYOFF_SIZE;
        // Card removal takes the blocked pairs away from all pairs, and the error of both stays with the rest.
        let rounding = ROUNDING / plan.mass;
        Some(Self {
            noise: NOISE_ROUNDINGS * rounding * pot,
            drift: DRIFT_ROUNDINGS * rounding * largest_payoff,
        })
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
    (done + 1).checked_next_power_of_two().unwrap_or(u64::MAX).max(FIRST_REVIEW)
}

pub(super) fn is_review(done: u64) -> bool {
    done >= FIRST_REVIEW && done.is_power_of_two()
}

/// The memory of moving a spot from `f32` to `f64`, during which both states exist.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct WideningMemory {
    /// What the move takes beyond the solve in `f32`: a state twice as large. Half of that is given back afterwards.
    pub extra_bytes: u64,
    limit: u64,
    fits: bool,
}

impl WideningMemory {
    /// For a solve that holds `fraction` of `game`, on so many `threads`.
    pub(super) fn new(game: Source, rule: Rule, fraction: f64, threads: usize, limits: &Limits) -> Self {
        let Source::Spot(spot) = game else { return Self::default() };
        let narrow = spot.memory_bytes_on(threads, Some(Precision::F32), Some(rule));
        let wide = spot.memory_bytes_on(threads, Some(Precision::F64), Some(rule));
        let extra_bytes = (2.0 * fraction * (wide - narrow) as f64) as u64;
        // The check is for one thread.
        let other_threads = narrow - spot.memory_bytes_on(1, Some(Precision::F32), Some(rule));
        let rest = Limits::with_memory(
            limits.memory_bytes.saturating_sub(extra_bytes).saturating_sub(other_threads),
        );
        let fits = spot.check_memory(&rest, Precision::F32, rule, fraction).is_ok();
        Self { extra_bytes, limit: limits.memory_bytes, fits }
    }

    pub(super) fn check(self) -> Result<()> {
        if self.fits {
            return Ok(());
        }
        let [extra, limit] = [self.extra_bytes, self.limit].map(|bytes| ByteSize(bytes).display().si());
        Err(Error::limit(format!("the {extra} more that this takes are past the limit of {limit}")))
    }
}

/// Memory into which the solves of a batch may widen. Clones share it.
#[derive(Debug, Clone)]
pub(super) struct SpareMemory(Arc<AtomicU64>);

impl SpareMemory {
    pub(super) fn new(bytes: u64) -> Self {
        Self(Arc::new(bytes.into()))
    }

    /// Takes `bytes`, if there are that many.
    fn take(&self, bytes: u64) -> bool {
        self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |free| free.checked_sub(bytes)).is_ok()
    }
}

/// What a solver keeps for widening.
#[derive(Debug, Default)]
pub(super) struct Widening {
    /// Set if other solves share the memory limit.
    pub spare: Option<SpareMemory>,
    /// Whether it did not widen only because those others left it too little.
    pub was_crowded_out: bool,
    /// The last review after which the solve went on in `f32`, because the wider state did not fit.
    pub refused: Option<Evaluation>,
}

impl<G: Solvable> Solver<G> {
    /// The iteration at which the engine must pause for a review.
    pub(super) fn next_review(&self, done: u64) -> u64 {
        if Rounding::of(&self.recipe).is_some() { next_review(done) } else { u64::MAX }
    }

    /// Whether a check can be believed when it finds `target` met.
    pub(super) fn resolves(&self, target: f64) -> bool {
        Rounding::of(&self.recipe).is_none_or(|rounding| rounding.resolves(target))
    }

    /// Reviews the solve if this is an iteration for that, and widens it if rounding may stall it. Returns the reason
    /// why the solve must stop, if it must: it has stalled, and cannot be widened.
    pub(super) fn review(&mut self) -> Result<Option<Error>> {
        let Some(rounding) = Rounding::of(&self.recipe) else { return Ok(None) };
        if !is_review(self.iterations()) {
            return Ok(None);
        }
        let review = self.placement.engine.lock().evaluate()?;
        if !rounding.may_stall(&review) {
            return Ok(None);
        }
        let Err(refusal) = self.widen() else { return Ok(None) };
        let has_stalled = self.widening.refused.as_ref().is_some_and(|last| {
            last.iteration < review.iteration && review.exploitability() >= PROGRESS * last.exploitability()
        });
        if has_stalled {
            return Ok(Some(refusal));
        }
        self.widening.refused = Some(review);
        Ok(None)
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
        if self.widening.spare.as_ref().is_some_and(|spare| !spare.take(self.recipe.widening.extra_bytes)) {
            self.recipe.widening.check()?;
            self.widening.was_crowded_out = true;
            return Err(Error::limit("the solves beside it leave too little of the memory limit"));
        }
        let wide = self.recipe.widened();
        self.placement.widen(&wide)?;
        self.recipe = wide;
        Ok(())
    }
}
