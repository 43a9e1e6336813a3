//! Finds a player's values and best response in one subtree of one board, in `f64`.

use crate::holdem::Spot;
use crate::holdem::betting::{Node, NodeId};
use crate::plan::range::showdown::Terminal;
use crate::solution::spot::board::{RealBoard, add, add_products, times};
use crate::solution::spot::strategies::Strategies;

/// The counterfactual value of each of the hero's hands, in chips.
#[derive(Clone)]
pub(super) struct Values {
    /// Under the hero's own strategy.
    pub played: Vec<f64>,
    /// Under a best response.
    pub best: Vec<f64>,
}

impl Values {
    pub(super) fn zeros(hands: usize) -> Self {
        Self { played: vec![0.0; hands], best: vec![0.0; hands] }
    }

    /// Makes the values of a place after which the hero has no choice.
    fn settled(values: Vec<f64>) -> Self {
        Self { played: values.clone(), best: values }
    }

    pub(super) fn add(&mut self, other: &Self) {
        add(&mut self.played, &other.played);
        add(&mut self.best, &other.best);
    }

    pub(super) fn map(&self, change: impl Fn(&[f64]) -> Vec<f64>) -> Self {
        Self { played: change(&self.played), best: change(&self.best) }
    }
}

/// Hears of the played values and the opponent's reach at each node to which the opponent comes.
type Record<'a> = &'a mut dyn FnMut(NodeId, &[f64], &[f64]);

pub(super) struct Sweep<'a> {
    pub spot: &'a Spot,
    pub board: &'a RealBoard,
    pub strategies: &'a Strategies,
    pub hero: usize,
    /// Gives the mean over the boards that are solved after a deal, by the node that follows it.
    pub at_deal: &'a dyn Fn(NodeId) -> Values,
    pub record: Record<'a>,
}

impl Sweep<'_> {
    /// Returns the hero's values at a node, against the opponent's `reach` there.
    fn values(&mut self, id: NodeId, reach: &[f64]) -> Values {
        let Self { spot, board, strategies, hero, .. } = *self;
        let hands = board.combos[hero].len();
        if reach.iter().all(|&reach| reach == 0.0) {
            return Values::zeros(hands);
        }
        let values = match spot.data.tree.node(id) {
            Node::Fold { payoffs, .. } => {
                Values::settled(board.terminals.evaluate(Terminal::Fold(payoffs[hero]), hero, reach))
            }
            Node::Showdown { payoffs, .. } => {
                Values::settled(board.terminals.evaluate(Terminal::Showdown(payoffs[hero]), hero, reach))
            }
            Node::Deal { .. } if !spot.data.solves_boards_after(id) => self.checked_down(id, 1.0, reach),
            &Node::Deal { next } if board.dealt.is_empty() && spot.runouts().samples_flops => {
                let mut values = (self.at_deal)(next);
                values.add(&self.checked_down(id, 1.0, reach));
                values
            }
            &Node::Deal { next } => (self.at_deal)(next),
            Node::Decision { actions, .. } if actions.len() == 1 => self.values(actions[0].1, reach),
            Node::Decision { player, actions } if player.0 == hero => {
                let by_action: Vec<_> = actions.iter().map(|&(_, child)| self.values(child, reach)).collect();
                self.choose(id, &by_action)
            }
            Node::Decision { actions, .. } => {
                let mut totals = Values::zeros(hands);
                for (strategy, &(_, child)) in strategies.at(id).iter().zip(actions) {
                    totals.add(&self.values(child, &times(strategy, reach)));
                }
                totals
            }
        };
        (self.record)(id, &values.played, reach);
        values
    }

    /// Returns what a subtree gives to the mean over its boards. After a flop of a subset, that is only what its betting adds.
    pub(super) fn at_top(&mut self, top: NodeId, reach: &[f64]) -> Values {
        let mut values = self.values(top, reach);
        if self.board.dealt.len() == 3 && self.spot.runouts().samples_flops {
            values.add(&self.checked_down(top, -1.0, reach));
        }
        values
    }

    /// Returns the values of checking down from a node, times a factor.
    fn checked_down(&self, id: NodeId, factor: f64, reach: &[f64]) -> Values {
        let payoffs = self.spot.data.tree.checkdown(id)[self.hero];
        let values = self.board.check_down(self.spot, payoffs, self.hero, reach);
        Values::settled(values.into_iter().map(|value| factor * value).collect())
    }

    /// Returns the values at one of the hero's decisions. A best response keeps to the locks.
    fn choose(&self, id: NodeId, by_action: &[Values]) -> Values {
        let combos = &self.board.combos[self.hero];
        let strategy = self.strategies.at(id);
        let mut played = vec![0.0; combos.len()];
        let mut best = by_action[0].best.clone();
        for (row, values) in strategy.iter().zip(by_action) {
            add_products(&mut played, row, &values.played);
            for (best, &value) in best.iter_mut().zip(&values.best) {
                *best = if value > *best { value } else { *best };
            }
        }
        if let Some(locks) = self.spot.data.locks.at(id) {
            let locks = locks.on(&self.board.dealt);
            for hand in (0..combos.len()).filter(|&hand| locks.strategy(combos[hand]).is_some()) {
                best[hand] =
                    strategy.iter().zip(by_action).map(|(row, values)| row[hand] * values.best[hand]).sum();
            }
        }
        Values { played, best }
    }
}
