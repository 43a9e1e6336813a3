//! All that a solution says of one decision.

use super::Position;
use super::position::chips;
use super::values::{Sweep, equity, per_meeting};
use super::view::times;
use crate::engine::normalise;
use crate::holdem::betting::{self, NodeId};
use crate::holdem::{HandStrategy, Node, Street};
use crate::{Precision, Result};

impl Position {
    /// `None` unless this is a decision.
    pub(super) fn node(&self) -> Result<Option<Node>> {
        let betting::Node::Decision { player, actions } = self.here() else { return Ok(None) };
        let (hero, strategy) = (player.0, self.strategy()?);
        let (own, other, combos) = (&self.reach[hero], &self.reach[1 - hero], &self.view.combos[hero]);
        let met = self.view.met(hero, other);
        let values =
            actions.iter().map(|&(_, child)| self.values(child, hero, &met)).collect::<Result<Vec<_>>>()?;
        let equities = equity(self.store.read().spot(), &self.view, hero, other);

        let met: Vec<f64> =
            met.iter().zip(&equities).map(|(&met, equity)| if equity.is_nan() { 0.0 } else { met }).collect();
        let (joint, range) = (times(own, &met), &self.spot.0.ranges[hero]);
        let total: f64 = joint.iter().sum();
        let locks = self.store.spot().0.locks_at(self.id, &self.view.dealt);
        let hand = |index: usize| {
            let [strategy, action_values] =
                [&strategy, &values].map(|rows| rows.iter().map(|row| row[index]).collect::<Vec<_>>());
            HandStrategy {
                combo: combos[index],
                weight: own[index],
                probability: if total > 0.0 { joint[index] / total } else { 0.0 },
                value: times(&strategy, &action_values).iter().sum(),
                strategy,
                action_values,
                equity: equities[index],
                locked: locks[combos[index].index()].is_some(),
            }
        };
        let mut hands: Vec<_> =
            (0..combos.len()).filter(|&index| range.weight(combos[index]) > 0.0).map(hand).collect();
        hands.sort_unstable_by_key(|hand| hand.combo);
        Ok(Some(Node {
            line: self.line(),
            player: *player,
            board: self.board.clone(),
            pot: chips(self.spot.pot() + self.committed[0] + self.committed[1]),
            committed: self.committed,
            actions: actions.iter().map(|&(action, _)| action).collect(),
            frequencies: frequencies(&hands, actions.len()),
            ranges: [0, 1].map(|player| self.range(player)),
            locked: hands.iter().any(|hand| hand.locked),
            hands,
            solved_on_demand: self.is_on_demand,
        }))
    }

    /// The hero's values after one of the hero's actions.
    pub(super) fn values(&self, child: NodeId, hero: usize, met: &[f64]) -> Result<Vec<f64>> {
        let (reader, reach) = (&self.store.read(), &self.reach[1 - hero]);
        if Street::of(&self.board) < Street::River {
            return self.view.stored_values(reader, child, hero);
        }
        let at_deal = &|_, _: &[f64]| unreachable!("no card follows the river");
        let mut sweep = Sweep { reader, view: &self.view, hero, at_deal, visit: &mut |_, _, _| {} };
        Ok(per_meeting(&sweep.values(child, reach)?, met, reach, Precision::F64))
    }
}

fn frequencies(hands: &[HandStrategy], actions: usize) -> Vec<f64> {
    let by = |share: fn(&HandStrategy) -> f64| {
        let sums =
            (0..actions).map(|action| hands.iter().map(|hand| share(hand) * hand.strategy[action]).sum());
        Some(sums.collect::<Vec<f64>>()).filter(|sums| sums.iter().any(|&sum| sum > 0.0))
    };
    let sums = by(|hand| hand.probability).or_else(|| by(|hand| hand.weight)).or_else(|| by(|_| 1.0));
    let mut frequencies = sums.unwrap_or_else(|| vec![0.0; actions]);
    normalise(&mut frequencies);
    frequencies
}
