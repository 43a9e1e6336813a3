//! The engine of rank 0, which has the other ranks sweep whenever it does.

use std::sync::Arc;

use crate::engine::range::{self, Array, Cells, Port};
use crate::engine::{Engine, Evaluation, State, chase_from_host};
use crate::plan::Plan;
use crate::plan::range::Span;
use crate::ranks::Ranks;
use crate::ranks::orders::Order;
use crate::{Error, ErrorKind, Result};

/// An error in a sweep ends the job, since the others are waiting in it.
pub(super) struct Leader {
    ranks: Arc<dyn Ranks>,
    own: Box<dyn Engine>,
    /// The hero whose values the ports of all ranks hold.
    judged: Option<usize>,
}

impl Leader {
    pub(super) fn new(ranks: Arc<dyn Ranks>, own: Box<dyn Engine>) -> Self {
        Self { ranks, own, judged: None }
    }

    fn order_all(&mut self, order: &Order) {
        self.judged = None;
        self.ranks.order_all(order, &[]);
    }
}

/// What all ranks must find alike.
pub(super) fn verdict(evaluation: &Evaluation) -> Vec<f64> {
    [&evaluation.values[..], &evaluation.best_response_values].concat()
}

fn not_whole<T>() -> Result<T> {
    Err(Error::input("no rank holds the whole of a sharded solve"))
}

impl Engine for Leader {
    fn iteration(&self) -> u64 {
        self.own.iteration()
    }

    fn iterate(&mut self, count: u64) -> Result<()> {
        self.order_all(&Order::Iterate(count));
        self.ranks.or_abort(self.own.iterate(count));
        Ok(())
    }

    /// Each rank has a trunk of its own. If one rounded differently, no result could be trusted.
    fn evaluate(&mut self) -> Result<Evaluation> {
        self.order_all(&Order::Evaluate);
        let evaluation = self.ranks.or_abort(self.own.evaluate());
        let answers: Vec<_> = (1..self.ranks.count()).map(|rank| self.ranks.answer_of(rank)).collect();
        match answers.iter().position(|answer| *answer != verdict(&evaluation)) {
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

    fn chase(&mut self, target: f64, until: u64, last: &mut Evaluation) -> Result<()> {
        chase_from_host(self, target, until, last, |last| range::next_check(target, last))
    }

    fn next_milestone(&self, chase: Option<(f64, &Evaluation)>) -> u64 {
        self.own.next_milestone(chase)
    }

    fn restart(&mut self, _: &Plan) -> Result<()> {
        not_whole()
    }

    fn cells(&mut self) -> Option<&mut dyn Cells> {
        Some(self)
    }

    fn probabilities(&mut self) -> Result<Vec<f64>> {
        self.own.probabilities()
    }

    fn state(&mut self) -> Result<State> {
        not_whole()
    }

    fn set_state(&mut self, _: &State) -> Result<()> {
        not_whole()
    }
}

impl Cells for Leader {
    fn read(&mut self, span: &Span, array: Array) -> Result<Vec<f64>> {
        self.own.range_cells().read(span, array)
    }

    fn write(&mut self, span: &Span, array: Array, entries: &[f64]) -> Result<()> {
        self.judged = None;
        self.own.range_cells().write(span, array, entries)
    }

    fn set_iteration(&mut self, iteration: u64) {
        self.order_all(&Order::SetIteration(iteration));
        self.own.range_cells().set_iteration(iteration);
    }

    fn judge(&mut self, hero: usize) -> Result<()> {
        if self.judged != Some(hero) {
            self.order_all(&Order::Judge(hero));
            self.ranks.or_abort(self.own.range_cells().judge(hero));
            self.judged = Some(hero);
        }
        Ok(())
    }

    fn port_values(&mut self, hero: usize, port: Port) -> Result<Vec<f64>> {
        self.own.range_cells().port_values(hero, port)
    }
}

impl Drop for Leader {
    fn drop(&mut self) {
        self.order_all(&Order::Dismiss);
    }
}
