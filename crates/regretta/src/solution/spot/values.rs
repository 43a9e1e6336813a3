//! Finds the values of hands by a plain sweep over one street of one board.
//!
//! The sweep carries the opponent's reach down and brings *counterfactual* values up: a hand's payoffs, summed over
//! the opponent's hands by their reach. A reader wants *expected* values, so each is divided by the hand's compatible
//! reach. If the opponent comes to a showdown with `QQ` at 0.5 and `AK` at 0.25, and a hand wins 100 from the first
//! and loses 100 to the second, its counterfactual value is 25 and its expected value is 25 / 0.75.

use super::board::{RealBoard, add, add_products, carried, times};
use super::strategies::Strategies;
use crate::holdem::betting::{BettingTree, Node, NodeId};
use crate::holdem::symmetry::deals;
use crate::holdem::{Card, Spot};
use crate::plan::range::RangePlan;
use crate::plan::range::showdown::Terminal;
use crate::solution::store::SpotReader;
use crate::{Error, Precision, Result};

/// Card removal subtracts the blocked hands from all hands. If less than this share is left, what is left is mostly
/// rounding. The first is for `f64`, and the second for `f32`.
const LEAST_SHARE: f64 = 1e-12;
const LEAST_SHARE_F32: f64 = 1e-5;
/// Under this much reach, `f32` runs out of exponent.
const LEAST_REACH_F32: f64 = 1e-30;

/// A hand has a value only if its compatible part of the opponent's `reach` is above this.
pub(super) fn least_compatible_reach(reach: &[f64], precision: Precision) -> f64 {
    let total: f64 = reach.iter().sum();
    if precision == Precision::F64 {
        LEAST_SHARE * total
    } else {
        (LEAST_SHARE_F32 * total).max(LEAST_REACH_F32)
    }
}

/// Finds the hero's expected values at a node of the river, against the opponent's `reach` there.
pub(super) fn river_values(sweep: Sweep, id: NodeId, reach: &[f64]) -> Result<Vec<f64>> {
    let values = sweep.counterfactual(id, reach, &mut River)?;
    Ok(expected_values(sweep.board, sweep.hero, &values, reach, Precision::F64))
}

/// A sweep finds the values of one player, the hero, in chips.
#[derive(Clone, Copy)]
pub(super) struct Sweep<'a> {
    pub tree: &'a BettingTree,
    pub board: &'a RealBoard,
    pub strategies: &'a Strategies,
    pub hero: usize,
}

/// What sets the sweep of a river apart from that of an earlier street. `reach` is the opponent's.
trait Street {
    /// Gives the counterfactual values where a card comes.
    fn at_deal(&self, id: NodeId, reach: &[f64]) -> Result<Vec<f64>>;

    /// Hears of the counterfactual values at each node.
    fn record(&mut self, _id: NodeId, _values: &[f64], _reach: &[f64]) {}
}

struct River;

impl Street for River {
    fn at_deal(&self, _: NodeId, _: &[f64]) -> Result<Vec<f64>> {
        Err(Error::input("the betting tree has a card after the river"))
    }
}

impl Sweep<'_> {
    fn counterfactual(&self, id: NodeId, reach: &[f64], street: &mut impl Street) -> Result<Vec<f64>> {
        let Self { tree, board, strategies, hero } = *self;
        let values = match tree.node(id) {
            Node::Fold { payoffs, .. } => {
                board.terminals.evaluate(Terminal::Fold(payoffs[hero]), hero, reach)
            }
            Node::Showdown { payoffs, .. } => {
                board.terminals.evaluate(Terminal::Showdown(payoffs[hero]), hero, reach)
            }
            Node::Deal { .. } => street.at_deal(id, reach)?,
            Node::Decision { player, actions } => {
                let mut totals = vec![0.0; board.combos[hero].len()];
                for (strategy, &(_, child)) in strategies.at(id).iter().zip(actions) {
                    if player.0 == hero {
                        add_products(&mut totals, strategy, &self.counterfactual(child, reach, street)?);
                    } else {
                        add(&mut totals, &self.counterfactual(child, &times(strategy, reach), street)?);
                    }
                }
                totals
            }
        };
        street.record(id, &values, reach);
        Ok(values)
    }
}

/// Turns the hero's counterfactual values into expected ones, or into NaN where too little reach is compatible.
pub(super) fn expected_values(
    board: &RealBoard,
    hero: usize,
    counterfactual: &[f64],
    reach: &[f64],
    precision: Precision,
) -> Vec<f64> {
    let least = least_compatible_reach(reach, precision);
    let pairs = counterfactual.iter().zip(board.compatible_reach(hero, reach));
    pairs.map(|(value, compatible)| if compatible > least { value / compatible } else { f64::NAN }).collect()
}

/// The flop or the turn of a live engine, whose values are gathered in the order in which they are stored.
struct EarlyStreet<'a> {
    sweep: Sweep<'a>,
    reader: &'a SpotReader<'a>,
    plan: &'a RangePlan,
    engine_values: &'a dyn Fn(NodeId) -> Result<Vec<f64>>,
    stored: &'a mut [f64],
}

impl Street for EarlyStreet<'_> {
    fn at_deal(&self, id: NodeId, reach: &[f64]) -> Result<Vec<f64>> {
        let Sweep { board, hero, .. } = self.sweep;
        let units = &self.plan.units;
        let pairs = (self.engine_values)(id)?.into_iter().zip(board.compatible_reach(hero, reach));
        let paid = units.offsets[hero]
            + self.plan.paid_at_deals.get(&id).map_or(0.0, |paid| units.scale * paid[hero]);
        Ok(pairs.map(|(value, compatible)| units.scale * value + paid * compatible).collect())
    }

    fn record(&mut self, id: NodeId, values: &[f64], reach: &[f64]) {
        let precision = self.reader.store.precision;
        let first = self.reader.spot().layout().places[id.0 as usize].number * values.len();
        let expected = expected_values(self.sweep.board, self.sweep.hero, values, reach, precision);
        for (stored, value) in self.stored[first..].iter_mut().zip(expected) {
            *stored = if precision == Precision::F64 { value } else { f64::from(value as f32) };
        }
    }
}

/// Finds the hero's values at every node of a board before the river that is solved, as they are stored. `at_deal` gives those
/// of the engine, which has summed over all that lies below.
pub(crate) fn board_values(
    reader: &SpotReader,
    plan: &RangePlan,
    hero: usize,
    dealt: &[Card],
    at_deal: &dyn Fn(NodeId) -> Result<Vec<f64>>,
) -> Result<Vec<f64>> {
    let spot = reader.spot();
    let opponent = 1 - hero;
    let mut board = RealBoard::root(spot);
    // These are the first nodes of the board's street, each with the opponent's reach.
    let mut tops = vec![(NodeId(0), plan.weights[opponent].clone())];
    for cards in deals(dealt) {
        let next = board.after(spot, cards);
        let mut next_tops = Vec::new();
        for (top, reach) in tops {
            let strategies = Strategies::of_street(reader, &board, top)?;
            for (id, reach) in reach_after_deals(spot, &strategies, opponent, top, reach) {
                next_tops.push((id, carried(&next.terminals, opponent, &reach)));
            }
        }
        board = next;
        tops = next_tops;
    }

    let layout = spot.layout();
    let nodes = layout.valued[layout.boards[board.stored_board].street.index()];
    let mut stored = vec![0.0; nodes * board.combos[hero].len()];
    for (top, reach) in tops {
        let strategies = Strategies::of_street(reader, &board, top)?;
        let sweep = Sweep { tree: &spot.data.tree, board: &board, strategies: &strategies, hero };
        let mut street = EarlyStreet { sweep, reader, plan, engine_values: at_deal, stored: &mut stored };
        sweep.counterfactual(top, &reach, &mut street)?;
    }
    Ok(stored)
}

/// Carries a player's `reach` from `top` to the node after each deal that ends its street, if the boards after that are solved.
pub(super) fn reach_after_deals(
    spot: &Spot,
    strategies: &Strategies,
    player: usize,
    top: NodeId,
    reach: Vec<f64>,
) -> Vec<(NodeId, Vec<f64>)> {
    let mut open = vec![(top, reach)];
    let mut found = Vec::new();
    while let Some((id, reach)) = open.pop() {
        match spot.data.tree.node(id) {
            &Node::Deal { next } if spot.data.solves_boards_after(id) => found.push((next, reach)),
            Node::Decision { player: actor, actions } => {
                for (&(_, child), strategy) in actions.iter().zip(strategies.at(id)) {
                    open.push((
                        child,
                        if actor.0 == player { times(strategy, &reach) } else { reach.clone() },
                    ));
                }
            }
            Node::Deal { .. } | Node::Fold { .. } | Node::Showdown { .. } => {}
        }
    }
    found
}
