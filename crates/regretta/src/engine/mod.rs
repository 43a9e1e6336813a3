//! Engines run a plan. They see arrays, never the rules of a game. Each kind of plan has a plain reference
//! engine, one for the CPU and one for CUDA.

pub(crate) mod gpu;
mod lanes;
pub(crate) mod nccl;
pub(crate) mod range;
mod real;
pub(crate) mod sequence;
pub(crate) mod workers;

use std::ops::Range;

use regretta_graph::Graph;

use crate::plan::Units;
use crate::{Result, Rule, Strategy, Updates};

/// What the engines of both plans can do. [`sequence::SequenceEngine`] and [`range::RangeEngine`] add the way to their
/// state.
pub(crate) trait Engine: Send {
    /// Returns the number of iterations done.
    fn iteration(&self) -> u64;

    fn iterate(&mut self, count: u64) -> Result<()>;

    /// Computes each player's value and exact best response. It changes no later iteration.
    fn evaluate(&mut self) -> Result<Evaluation>;

    /// Iterates until `until` are done, evaluates at each check on the way, and stops at the first check with an
    /// exploitability of at most `target`. `last` is the last check, before and after. Where the checks fall depends
    /// on no clock and not on `until`, so a solve always stops at the same iteration.
    fn iterate_to_target(&mut self, target: f64, until: u64, last: &mut Evaluation) -> Result<()>;

    /// Returns the graph that iterates, if the engine is on a GPU and launches [eagerly](gpu::Tuning::replayed).
    fn graph(&self) -> Option<&Graph> {
        None
    }

    /// Returns how often the host has launched a kernel or a graph for the iterations so far.
    fn launches(&self) -> u64 {
        0
    }
}

/// Returns the first iteration after `done` whose evaluation belongs in a solve's history. These *milestones* are even
/// squares, about five to each power of ten.
pub(crate) fn milestone_after(done: u64) -> u64 {
    let halves = std::iter::successors(Some(1u64), |half| Some(half + (half / 4).max(1)));
    halves.map_while(|half| (4 * half).checked_mul(half)).find(|&square| square > done).unwrap_or(u64::MAX)
}

/// Implements [`Engine::iterate_to_target`] with the host deciding when to stop. `next_check` is given the last check.
fn iterate_to_target_from_host(
    engine: &mut impl Engine,
    target: f64,
    until: u64,
    last: &mut Evaluation,
    next_check: impl Fn(&Evaluation) -> u64,
) -> Result<()> {
    while engine.iteration() < until {
        let check = next_check(last).max(engine.iteration() + 1);
        engine.iterate(check.min(until) - engine.iteration())?;
        if check <= until {
            *last = engine.evaluate()?;
            if last.exploitability() <= target {
                break;
            }
        }
    }
    Ok(())
}

/// The choices that decide the result.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Algorithm {
    pub rule: Rule,
    pub updates: Updates,
    pub strategy: Strategy,
}

impl Algorithm {
    /// Returns the players who update together, for each pass of an iteration.
    pub(crate) fn passes(&self, players: usize) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
        let together = match self.updates {
            Updates::Alternating => 1,
            Updates::Simultaneous => players,
        };
        (0..players / together).map(move |pass| pass * together..(pass + 1) * together)
    }
}

/// Scales weights to a sum of 1, or makes them uniform if they are all zero.
pub(crate) fn normalise(weights: &mut [f64]) {
    let total = weights.iter().sum::<f64>();
    let uniform = 1.0 / weights.len() as f64;
    weights.iter_mut().for_each(|weight| *weight = if total > 0.0 { *weight / total } else { uniform });
}

/// How good a strategy is, in the payoff units of the game. Lists have one entry for each player, in order.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The iterations that had been done.
    pub iteration: u64,
    /// Each player's expected payoff.
    pub values: Vec<f64>,
    /// The most that each player could expect by changing strategy alone.
    pub best_response_values: Vec<f64>,
    /// What the players would gain by their best responses, in sum.
    pub nash_conv: f64,
}

impl Evaluation {
    /// `roots` has each player's value and best-response value, in the plan's units.
    fn new(units: &Units, iteration: u64, roots: &[[f64; 2]]) -> Self {
        let mut evaluation =
            Self { iteration, values: Vec::new(), best_response_values: Vec::new(), nash_conv: 0.0 };
        for (&[value, best], offset) in roots.iter().zip(&units.offsets) {
            // Rounding can put a best response a hair below the strategy that it cannot lose to.
            let best = best.max(value);
            evaluation.values.push(offset + units.scale * value);
            evaluation.best_response_values.push(offset + units.scale * best);
            evaluation.nash_conv += units.scale * (best - value);
        }
        evaluation
    }

    /// Returns [`nash_conv`](Self::nash_conv) over the number of players.
    pub fn exploitability(&self) -> f64 {
        self.nash_conv / self.values.len() as f64
    }
}
