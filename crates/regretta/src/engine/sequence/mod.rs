//! The engines of the sequence plan.
//!
//! The CPU and CUDA engines do the same operations in the same order, with no fused multiply-add, so at one
//! precision they agree bit for bit, whatever the threads, the SIMD width or the GPU.

pub(crate) mod cpu;
pub(crate) mod cuda;
pub(crate) mod reference;
mod start;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::{Engine, Evaluation, State, chase_from_host, normalise};
use crate::plan::Plan;
use crate::plan::sequence::SequencePlan;
use crate::{Result, Strategy};

/// The iterations after `done`, up to and including `until`, at which a target is checked: the even squares.
///
/// Checks cost time, and so does running past the target before one notices. Spacing them by the square
/// root keeps the sum near its least; by iteration T there have been √T / 2.
fn checks(done: u64, until: u64) -> impl Iterator<Item = u64> {
    (done.isqrt() / 2 + 1..)
        .map_while(move |half| (4 * half).checked_mul(half).filter(|&check| check <= until))
}

/// [`Engine::chase`] from the host, at the [`checks`].
fn chase(engine: &mut impl Engine, target: f64, until: u64, last: &mut Evaluation) -> Result<()> {
    let done = engine.iteration();
    chase_from_host(engine, target, until, last, |last| {
        checks(last.iteration.max(done), until).next().unwrap_or(u64::MAX)
    })
}

/// Replaces an engine's plan by the one that it is restarted with, and says whether that is another.
fn adopt(own: &mut Arc<SequencePlan>, plan: &Plan) -> bool {
    let Plan::Sequence(plan) = plan else { return false };
    !Arc::ptr_eq(&std::mem::replace(own, plan.clone()), plan)
}

impl State {
    /// The probability of each slot's action under one of the two strategies.
    fn into_probabilities(self, plan: &SequencePlan, strategy: Strategy) -> Vec<f64> {
        let mut weights = match strategy {
            Strategy::Average => self.sums,
            Strategy::Current => self.strategy,
        };
        plan.decisions.iter().for_each(|decision| normalise(&mut weights[decision.slots()]));
        weights
    }
}
