//! Engines run a plan. They see arrays, never the rules of a game.
//!
//! The CPU and CUDA engines do the same operations in the same order, with no fused multiply-add, so at one
//! precision they agree bit for bit, whatever the threads, the SIMD width or the GPU.

pub(crate) mod cpu;
pub(crate) mod cuda;
mod real;
pub(crate) mod reference;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::plan::SequencePlan;
use crate::{Result, Rule, Strategy, Updates};

pub(crate) trait Engine: Send {
    /// The number of iterations done.
    fn iteration(&self) -> u64;

    fn iterate(&mut self, count: u64) -> Result<()>;

    /// Judges the strategy by exact best responses. It changes no later iteration.
    fn evaluate(&mut self) -> Result<Evaluation>;

    /// Iterates until `until` are done, judging the strategy at each check on the way, and stops at the first
    /// with an exploitability of at most `target`. Returns the last check, if there was one.
    fn chase(&mut self, target: f64, until: u64) -> Result<Option<Evaluation>> {
        chase_from_host(self, target, until)
    }

    fn state(&mut self) -> Result<State>;

    fn set_state(&mut self, state: &State) -> Result<()>;

    /// How often the host has launched a kernel or a graph for the iterations so far.
    fn launches(&self) -> f64 {
        0.0
    }
}

/// [`Engine::chase`] with the host deciding when to stop.
fn chase_from_host(
    engine: &mut (impl Engine + ?Sized),
    target: f64,
    until: u64,
) -> Result<Option<Evaluation>> {
    let mut last = None;
    for check in checks(engine.iteration(), until) {
        engine.iterate(check - engine.iteration())?;
        if last.insert(engine.evaluate()?).exploitability() <= target {
            return Ok(last);
        }
    }
    engine.iterate(until - engine.iteration())?;
    Ok(last)
}

/// The iterations after `done`, up to and including `until`, at which a target is checked: the even squares.
///
/// Checks cost time, and so does running past the target before one notices. Spacing them by the square
/// root keeps the sum near its least; by iteration T there have been √T / 2. They depend on no clock, so a
/// solve stops at the same iteration on every device.
pub(crate) fn checks(done: u64, until: u64) -> impl Iterator<Item = u64> {
    (done.isqrt() / 2 + 1..)
        .map_while(move |half| (4 * half).checked_mul(half).filter(|&check| check <= until))
}

/// The choices that decide the result.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Algorithm {
    pub rule: Rule,
    pub updates: Updates,
    pub strategy: Strategy,
}

impl Algorithm {
    /// The players who update together, for each pass of an iteration.
    pub(crate) fn passes(&self, players: usize) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
        let together = match self.updates {
            Updates::Alternating => 1,
            Updates::Simultaneous => players,
        };
        (0..players / together).map(move |pass| pass * together..(pass + 1) * together)
    }
}

/// All that a solve has learned, by the plan's slots and independent of any engine's layout.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct State {
    pub iteration: u64,
    pub regrets: Vec<f64>,
    /// What the next iteration plays. With a predictive rule it does not follow from the regrets.
    pub strategy: Vec<f64>,
    /// The weighted sums of each slot's reach. Within a decision they are in proportion to the average.
    pub sums: Vec<f64>,
}

impl State {
    /// Before the first iteration.
    pub(crate) fn uniform(plan: &SequencePlan) -> Self {
        let mut strategy = vec![1.0; plan.slots];
        for decision in &plan.decisions {
            strategy[decision.slots()].fill(1.0 / f64::from(decision.actions));
        }
        Self { iteration: 0, regrets: vec![0.0; plan.slots], strategy, sums: vec![0.0; plan.slots] }
    }

    /// The probability of each slot's action under one of the two strategies.
    pub(crate) fn into_probabilities(self, plan: &SequencePlan, strategy: Strategy) -> Vec<f64> {
        let mut weights = match strategy {
            Strategy::Average => self.sums,
            Strategy::Current => self.strategy,
        };
        plan.decisions.iter().for_each(|decision| normalise(&mut weights[decision.slots()]));
        weights
    }
}

/// Scales weights to a sum of 1, or makes them uniform if they are all zero.
fn normalise(weights: &mut [f64]) {
    let (total, uniform) = (weights.iter().sum::<f64>(), 1.0 / weights.len() as f64);
    weights.iter_mut().for_each(|weight| *weight = if total > 0.0 { *weight / total } else { uniform });
}

/// How good a strategy profile is, in the payoff units of the game.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Evaluation {
    pub iteration: u64,
    pub values: Vec<f64>,
    pub best_response_values: Vec<f64>,
    pub nash_conv: f64,
}

impl Evaluation {
    /// `roots` has each player's value and best-response value, in the plan's units.
    fn new(plan: &SequencePlan, iteration: u64, roots: &[[f64; 2]]) -> Self {
        let mut evaluation =
            Self { iteration, values: Vec::new(), best_response_values: Vec::new(), nash_conv: 0.0 };
        for (&[value, best], offset) in roots.iter().zip(&plan.offsets) {
            // Rounding can put a best response a hair below the strategy that it cannot lose to.
            let best = best.max(value);
            evaluation.values.push(offset + plan.scale * value);
            evaluation.best_response_values.push(offset + plan.scale * best);
            evaluation.nash_conv += plan.scale * (best - value);
        }
        evaluation
    }

    pub(crate) fn exploitability(&self) -> f64 {
        self.nash_conv / self.values.len() as f64
    }
}
