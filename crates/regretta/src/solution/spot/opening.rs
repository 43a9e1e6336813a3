//! How often each action is taken at a spot's first two decisions. Unlike a node, this needs no values or equities.

use super::Position;
use super::values::per_meeting;
use super::view::times;
use crate::engine::normalise;
use crate::holdem::Spot;
use crate::holdem::betting::Node;
use crate::{Precision, Result, Solution};

/// The start of a solved spot.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Opening {
    /// The pairs of hands that can be dealt, each by the product of its weights.
    pub matchups: f64,
    /// OOP's actions at the root, and then IP's after each of them.
    pub frequencies: Vec<Frequency>,
}

/// How often the last action of a line is taken.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Frequency {
    /// As in `check, bet 66`.
    pub line: String,
    /// How likely play is to come to the action's node.
    pub reach: f64,
    /// As in [`Node::frequencies`](super::Node::frequencies).
    pub share: f64,
}

impl Opening {
    /// Reads it from a solution.
    ///
    /// # Errors
    ///
    /// If the GPU or the file that holds the strategy fails.
    pub fn of(solution: &Solution<Spot>) -> Result<Self> {
        let root = Position::root(&solution.store);
        let (mut frequencies, children): (Vec<_>, Vec<_>) = root.choices(1.0)?.into_iter().unzip();
        for (index, child) in children.iter().enumerate() {
            let replies = child.choices(frequencies[index].share)?;
            frequencies.extend(replies.into_iter().map(|(frequency, _)| frequency));
        }
        Ok(Self { matchups: root.dealt(0).iter().sum(), frequencies })
    }
}

impl Position {
    /// Each action's frequency, and where it leads. Play comes here with the probability `reach`.
    fn choices(&self, reach: f64) -> Result<Vec<(Frequency, Self)>> {
        let Node::Decision { player, actions } = self.here() else { return Ok(Vec::new()) };
        let (strategy, range) = (self.strategy()?, &self.spot.0.ranges[player.0]);
        let alike = self.view.combos[player.0].iter().map(|&combo| f64::from(range.weight(combo) > 0.0));
        let weights = [self.dealt(player.0), self.reach[player.0].clone()]
            .into_iter()
            .find(|weights| weights.iter().any(|&weight| weight > 0.0))
            .unwrap_or_else(|| alike.collect());
        let mut shares: Vec<f64> = strategy.iter().map(|row| times(row, &weights).iter().sum()).collect();
        normalise(&mut shares);
        let choice = |index: usize| {
            let next = self.act(*player, actions[index], &strategy[index]);
            (Frequency { line: next.line(), reach, share: shares[index] }, next)
        };
        Ok((0..actions.len()).map(choice).collect())
    }

    /// For each of the hero's hands, its reach times that of the hands which it can meet.
    fn dealt(&self, hero: usize) -> Vec<f64> {
        let other = &self.reach[1 - hero];
        let met = self.view.met(hero, other);
        let joint = times(&self.reach[hero], &met).into_iter();
        let is_met = per_meeting(&met, &met, other, Precision::F64);
        joint.zip(is_met).map(|(joint, one_or_nan)| if one_or_nan.is_nan() { 0.0 } else { joint }).collect()
    }
}
