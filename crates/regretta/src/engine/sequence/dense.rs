//! The engine of a dense matrix game, as far as the CPU and the GPU share it. `plan/sequence/matrix.rs` has the order of its sums.

use std::sync::Arc;

use super::{SequenceEngine, State};
use crate::Result;
use crate::aligned::Aligned;
use crate::engine::real::Real;
use crate::engine::{Algorithm, Engine, Evaluation};
use crate::plan::sequence::SequencePlan;
use crate::plan::sequence::matrix::Matrix;

/// One player's state. Each array is filled up with zeros to the player's [width](Matrix::widths).
#[derive(Clone, Default)]
pub(super) struct Side<T> {
    pub regrets: Vec<T>,
    pub strategy: Vec<T>,
    pub sums: Vec<f64>,
}

/// What holds the matrix and the state.
pub(super) trait Processor: Send {
    type Number: Real;

    fn set_matrix(&mut self, matrix: &Matrix) -> Result<()>;

    fn sides(&self) -> Result<[Side<Self::Number>; 2]>;

    fn set_sides(&mut self, sides: [Side<Self::Number>; 2]) -> Result<()>;

    /// Does `count` iterations after those that are `done`.
    fn iterate(&mut self, done: u64, count: u64) -> Result<()>;

    /// Returns the value of each action of each player against the other's strategy.
    fn values(&mut self, strategies: &[Vec<Self::Number>; 2]) -> Result<[Vec<Self::Number>; 2]>;
}

struct DenseEngine<P> {
    plan: Arc<SequencePlan>,
    algorithm: Algorithm,
    iteration: u64,
    widths: [usize; 2],
    processor: P,
}

/// The `processor` has the `matrix` of the plan already.
pub(super) fn engine(
    plan: &Arc<SequencePlan>,
    matrix: &Matrix,
    algorithm: Algorithm,
    processor: impl Processor + 'static,
) -> Result<Box<dyn SequenceEngine>> {
    let mut engine =
        DenseEngine { plan: plan.clone(), algorithm, iteration: 0, widths: matrix.widths(), processor };
    engine.restart(plan)?;
    Ok(Box::new(engine))
}

impl<P: Processor> DenseEngine<P> {
    fn padded<T: Real>(&self, by_slot: &[f64], player: usize) -> Vec<T> {
        let mut own: Vec<T> =
            by_slot[self.plan.matrix_slots(player)].iter().copied().map(T::narrow).collect();
        own.resize(self.widths[player], T::ZERO);
        own
    }
}

impl<P: Processor> Engine for DenseEngine<P> {
    fn iteration(&self) -> u64 {
        self.iteration
    }

    fn iterate(&mut self, count: u64) -> Result<()> {
        self.processor.iterate(self.iteration, count)?;
        self.iteration += count;
        Ok(())
    }

    fn evaluate(&mut self) -> Result<Evaluation> {
        let probabilities = self.state()?.into_probabilities(&self.plan, self.algorithm.strategy);
        let strategies = [0, 1].map(|player| self.padded(&probabilities, player));
        let values = self.processor.values(&strategies)?;
        let roots = [0, 1].map(|player| {
            let own = &probabilities[self.plan.matrix_slots(player)];
            let values = values[player][..own.len()].iter().map(|value| value.widen());
            let value = values.clone().zip(own).map(|(value, probability)| value * probability).sum();
            [value, values.fold(f64::NEG_INFINITY, f64::max)]
        });
        Ok(Evaluation::new(&self.plan.units, self.iteration, &roots))
    }

    fn iterate_to_target(&mut self, target: f64, until: u64, last: &mut Evaluation) -> Result<()> {
        super::iterate_to_target(self, target, until, last)
    }
}

impl<P: Processor> SequenceEngine for DenseEngine<P> {
    fn restart(&mut self, plan: &Arc<SequencePlan>) -> Result<()> {
        if super::adopt(&mut self.plan, plan)
            && let Some(matrix) = &plan.matrix
        {
            self.processor.set_matrix(matrix)?;
        }
        self.set_state(&State::initial(plan, &self.algorithm.rule))
    }

    fn state(&mut self) -> Result<State> {
        let mut state = State { iteration: self.iteration, ..State::uniform(&self.plan) };
        for (player, side) in self.processor.sides()?.iter().enumerate() {
            for (action, slot) in self.plan.matrix_slots(player).enumerate() {
                state.regrets[slot] = side.regrets[action].widen();
                state.strategy[slot] = side.strategy[action].widen();
                state.sums[slot] = side.sums[action];
            }
        }
        Ok(state)
    }

    fn set_state(&mut self, state: &State) -> Result<()> {
        self.iteration = state.iteration;
        let sides = [0, 1].map(|player| Side {
            regrets: self.padded(&state.regrets, player),
            strategy: self.padded(&state.strategy, player),
            sums: self.padded(&state.sums, player),
        });
        self.processor.set_sides(sides)
    }
}

/// Returns a table in the engine's precision. In `f64` that is the plan's own.
pub(super) fn narrowed<T: Real>(table: &Arc<Aligned<f64>>) -> Arc<Aligned<T>> {
    let shared: Arc<dyn std::any::Any + Send + Sync> = table.clone();
    shared.downcast().unwrap_or_else(|_| {
        let mut narrow = Aligned::zeroed(table.len());
        narrow.iter_mut().zip(table.iter()).for_each(|(cell, &payoff)| *cell = T::narrow(payoff));
        Arc::new(narrow)
    })
}
