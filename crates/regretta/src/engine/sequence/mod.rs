//! The engines of the sequence plan.
//!
//! The CPU and CUDA engines do the same operations in the same order, with no fused multiply-add, so at one
//! precision they agree bit for bit, whatever the threads, the SIMD width or the GPU.

pub(crate) mod cpu;
pub(crate) mod cuda;
mod dense;
mod footprint;
pub(crate) mod mirror;
pub(crate) mod pooled;
pub(crate) mod reference;
mod start;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::{Engine, Evaluation, iterate_to_target_from_host, normalise};
use crate::plan::sequence::SequencePlan;
use crate::{Result, Strategy};
pub(crate) use footprint::host_bytes;

/// All that a solve has learned, for each slot of the plan. It is independent of any engine's layout.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct State {
    pub iteration: u64,
    pub regrets: Vec<f64>,
    /// What the next iteration plays in proportion to. With a predictive rule it does not follow from the regrets.
    pub strategy: Vec<f64>,
    /// The weighted sums of each action's reach. Within a decision they are in proportion to the average strategy.
    pub sums: Vec<f64>,
}

/// An engine of the sequence plan. Its state is small enough to pass as a whole.
pub(crate) trait SequenceEngine: Engine {
    /// Forgets all that was learned, and takes the payoffs of `plan`. That is the engine's own plan, or one that was
    /// retargeted from it.
    fn restart(&mut self, plan: &Arc<SequencePlan>) -> Result<()>;

    fn state(&mut self) -> Result<State>;

    fn set_state(&mut self, state: &State) -> Result<()>;
}

/// Returns the iterations after `done`, up to and including `until`, at which a target is checked: the even squares.
///
/// Checks cost time, and so does running past the target before one notices. Spacing them by the square
/// root keeps the sum near its least; by iteration T there have been √T / 2.
fn checks(done: u64, until: u64) -> impl Iterator<Item = u64> {
    (done.isqrt() / 2 + 1..)
        .map_while(move |half| (4 * half).checked_mul(half).filter(|&check| check <= until))
}

/// Implements [`Engine::iterate_to_target`] from the host, at the [`checks`].
fn iterate_to_target(engine: &mut impl Engine, target: f64, until: u64, last: &mut Evaluation) -> Result<()> {
    let done = engine.iteration();
    iterate_to_target_from_host(engine, target, until, last, |last| {
        checks(last.iteration.max(done), until).next().unwrap_or(u64::MAX)
    })
}

/// Replaces an engine's plan by the one that it is restarted with, and says whether that is another.
fn adopt(own: &mut Arc<SequencePlan>, plan: &Arc<SequencePlan>) -> bool {
    let is_other = !Arc::ptr_eq(own, plan);
    *own = plan.clone();
    is_other
}

impl State {
    /// Returns the probability of each slot's action under one of the two strategies.
    pub(crate) fn into_probabilities(self, plan: &SequencePlan, strategy: Strategy) -> Vec<f64> {
        let mut weights = match strategy {
            Strategy::Average => self.sums,
            Strategy::Current => self.strategy,
        };
        plan.decisions.iter().for_each(|decision| normalise(&mut weights[decision.slots()]));
        weights
    }
}
