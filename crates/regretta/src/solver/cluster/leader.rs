//! The engine of rank 0, which has the other ranks sweep whenever it does.

use std::sync::Arc;

use super::requests::Request;
use crate::engine::range::{self, Array, Port, RangeEngine, RangeState};
use crate::engine::{Engine, Evaluation};
use crate::plan::range::{RangePlan, Span};
use crate::ranks::Ranks;
use crate::{Error, ErrorKind, Result};

/// An error in a sweep ends the job, since the others are waiting in it.
pub(super) struct Leader {
    ranks: Arc<dyn Ranks>,
    own: Box<dyn RangeEngine>,
    /// The hero whose values the ports of all ranks hold.
    evaluated_hero: Option<usize>,
}

impl Leader {
    pub(super) fn new(ranks: Arc<dyn Ranks>, own: Box<dyn RangeEngine>) -> Self {
        Self { ranks, own, evaluated_hero: None }
    }

    fn request_all(&mut self, request: &Request) {
        self.evaluated_hero = None;
        self.ranks.request_all(request, &[]);
    }
}

/// Returns the numbers that all ranks must find alike.
pub(super) fn values_of(evaluation: &Evaluation) -> Vec<f64> {
    [&evaluation.values[..], &evaluation.best_response_values].concat()
}

impl Engine for Leader {
    fn iteration(&self) -> u64 {
        self.own.iteration()
    }

    fn iterate(&mut self, count: u64) -> Result<()> {
        self.request_all(&Request::Iterate(count));
        self.ranks.or_abort(self.own.iterate(count));
        Ok(())
    }

    /// Each rank has a trunk of its own. If one rounded differently, no result could be trusted.
    fn evaluate(&mut self) -> Result<Evaluation> {
        self.request_all(&Request::Evaluate);
        let evaluation = self.ranks.or_abort(self.own.evaluate());
        let answers: Vec<_> = (1..self.ranks.count()).map(|rank| self.ranks.answer_of(rank)).collect();
        match answers.iter().position(|answer| *answer != values_of(&evaluation)) {
            None => Ok(evaluation),
            Some(other) => Err(Error::new(
                ErrorKind::Device,
                format!(
                    "after {} iterations rank {} has other values than rank 0; give all ranks the same kind of \
                     hardware and the same driver",
                    evaluation.iteration,
                    other + 1
                ),
            )),
        }
    }

    fn iterate_to_target(&mut self, target: f64, until: u64, last: &mut Evaluation) -> Result<()> {
        range::iterate_to_target(self, target, until, last)
    }
}

impl RangeState for Leader {
    fn read(&mut self, span: &Span, array: Array) -> Result<Vec<f64>> {
        self.own.read(span, array)
    }

    fn root_values(&mut self, hero: usize) -> Result<Vec<f64>> {
        self.evaluate()?;
        self.own.root_values(hero)
    }
}

impl RangeEngine for Leader {
    /// A sharded plan is never retargeted, so every rank restarts with the plan that it has.
    fn restart(&mut self, plan: &Arc<RangePlan>) -> Result<()> {
        self.request_all(&Request::Restart);
        self.ranks.or_abort(self.own.restart(plan));
        Ok(())
    }

    fn write(&mut self, span: &Span, array: Array, entries: &[f64]) -> Result<()> {
        self.evaluated_hero = None;
        self.own.write(span, array, entries)
    }

    fn set_iteration(&mut self, iteration: u64) {
        self.request_all(&Request::SetIteration(iteration));
        self.own.set_iteration(iteration);
    }

    fn evaluate_ports(&mut self, hero: usize) -> Result<()> {
        if self.evaluated_hero != Some(hero) {
            self.request_all(&Request::EvaluatePorts(hero));
            self.ranks.or_abort(self.own.evaluate_ports(hero));
            self.evaluated_hero = Some(hero);
        }
        Ok(())
    }

    fn port_values(&mut self, hero: usize, port: Port) -> Result<Vec<f64>> {
        self.own.port_values(hero, port)
    }
}

impl Drop for Leader {
    fn drop(&mut self) {
        self.request_all(&Request::Dismiss);
    }
}
