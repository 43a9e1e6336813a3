//! A solve's history at iterations that the user has chosen.

use std::time::{Duration, Instant};

use super::{Solvable, Solver};
use crate::engine::Engine;
use crate::{Error, Evaluation, Result};

/// One point of a curve of convergence.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Record {
    /// How good the strategy was.
    #[serde(flatten)]
    pub evaluation: Evaluation,
    /// The time that the iterations up to here have taken since recording began, without the evaluations.
    pub seconds: f64,
}

impl Record {
    /// Calls `step` for the iterations up to each of `iterations`, from those that are `done`, and then `evaluate`.
    pub(crate) fn at_each<S>(
        solver: &mut S,
        mut done: u64,
        iterations: &[u64],
        step: impl Fn(&mut S, u64) -> Result<()>,
        evaluate: impl Fn(&mut S) -> Result<Evaluation>,
    ) -> Result<Vec<Self>> {
        if !iterations.is_sorted_by(|a, b| a < b) || iterations.first().is_some_and(|&first| first < done) {
            return Err(Error::input(format!("the iterations to record must ascend, from {done} or more")));
        }
        let mut time = Duration::ZERO;
        let mut records = Vec::new();
        for &next in iterations {
            let started = Instant::now();
            step(solver, next - done)?;
            time += started.elapsed();
            done = next;
            records.push(Self { evaluation: evaluate(solver)?, seconds: time.as_secs_f64() });
        }
        Ok(records)
    }
}

impl<G: Solvable> Solver<G> {
    /// Evaluates the strategy as it stands. Unlike [`solution`](Self::solution) it keeps nothing of it.
    ///
    /// # Errors
    ///
    /// If the GPU fails.
    pub fn evaluate(&mut self) -> Result<Evaluation> {
        self.placement.engine.lock().evaluate()
    }

    /// [Steps](Self::step) to each of these totals of iterations in turn, and evaluates the strategy there.
    ///
    /// # Errors
    ///
    /// If they do not ascend from those that are done, or as for `step`.
    pub fn record(&mut self, iterations: &[u64]) -> Result<Vec<Record>> {
        Record::at_each(self, self.iterations(), iterations, Self::step, Self::evaluate)
    }
}
