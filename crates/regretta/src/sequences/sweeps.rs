//! The passes over the arrays.

use super::{Choice, SequenceForm};
use crate::Player;
use crate::engine::normalise;

impl SequenceForm {
    /// The strategy that plays all actions alike.
    pub fn uniform(&self) -> Vec<f64> {
        self.normalise(&vec![0.0; self.size()], None)
    }

    /// Regret matching: the strategy that plays in proportion to the positive `weights` at each infoset, or uniformly if it has
    /// none. Of the sums of reach that is the average strategy.
    pub fn normalise(&self, weights: &[f64], player: impl Into<Option<Player>>) -> Vec<f64> {
        self.for_players(weights, player.into(), |player, weights| {
            let mut strategy: Vec<f64> = weights.iter().map(|weight| weight.max(0.0)).collect();
            strategy[0] = 1.0;
            for choice in &self.choices[player] {
                match self.lock(choice) {
                    Some(lock) => strategy[choice.actions()].copy_from_slice(lock),
                    None => normalise(&mut strategy[choice.actions()]),
                }
            }
            strategy
        })
    }

    /// For each sequence, the sum of `numbers` over the actions of its infoset. A root keeps its own.
    pub fn totals(&self, numbers: &[f64], player: impl Into<Option<Player>>) -> Vec<f64> {
        self.for_players(numbers, player.into(), |player, numbers| {
            let mut totals = numbers.to_vec();
            for choice in &self.choices[player] {
                totals[choice.actions()].fill(numbers[choice.actions()].iter().sum());
            }
            totals
        })
    }

    /// The realisation plan: the product of a player's own probabilities along each sequence.
    pub fn reach(&self, strategy: &[f64], player: impl Into<Option<Player>>) -> Vec<f64> {
        self.for_players(strategy, player.into(), |player, strategy| {
            let mut reach = strategy.to_vec();
            self.spread(player, &mut reach);
            reach
        })
    }

    /// What the terminals that end each sequence pay, weighed by how likely chance and the others are to go there. That is the
    /// gradient of a player's payoff by their [`reach`](Self::reach).
    pub fn gradient(&self, strategy: &[f64], player: impl Into<Option<Player>>) -> Vec<f64> {
        self.for_players(strategy, player.into(), |player, _| self.gradient_of(strategy, player))
    }

    /// The counterfactual value of each action, if all play by `strategy` afterwards. A root has its player's expected payoff.
    pub fn values(&self, strategy: &[f64], player: impl Into<Option<Player>>) -> Vec<f64> {
        self.for_players(strategy, player.into(), |player, own| {
            self.ascend(strategy, player, |choice, values| mean(&own[choice.actions()], values))
        })
    }

    /// Each action's counterfactual value less that of its infoset. A root has 0.
    pub fn regrets(&self, strategy: &[f64], player: impl Into<Option<Player>>) -> Vec<f64> {
        self.for_players(strategy, player.into(), |player, own| {
            let mut regrets = self.ascend(strategy, player, |choice, values| {
                let value = mean(&own[choice.actions()], values);
                values.iter_mut().for_each(|action| *action -= value);
                value
            });
            regrets[0] = 0.0;
            regrets
        })
    }

    /// A pure best response to the others' part of `strategy`. Of actions that are equally good it takes the first.
    pub fn best_response(&self, strategy: &[f64], player: impl Into<Option<Player>>) -> Vec<f64> {
        self.for_players(strategy, player.into(), |player, _| {
            let mut response = self.respond(strategy, player);
            response[0] = 1.0;
            response
        })
    }

    /// Returns a best response, whose root has its value.
    pub(super) fn respond(&self, strategy: &[f64], player: usize) -> Vec<f64> {
        self.ascend(strategy, player, |choice, values| {
            if let Some(lock) = self.lock(choice) {
                let value = mean(lock, values);
                values.copy_from_slice(lock);
                return value;
            }
            let best = (0..values.len())
                .fold(0, |best, action| if values[action] > values[best] { action } else { best });
            let value = values[best];
            values.fill(0.0);
            values[best] = 1.0;
            value
        })
    }

    /// Goes up a player's infosets. `visit` gets the values of an infoset's actions, may put anything in their place, and returns
    /// the value of the infoset.
    pub(super) fn ascend(
        &self,
        strategy: &[f64],
        player: usize,
        mut visit: impl FnMut(&Choice, &mut [f64]) -> f64,
    ) -> Vec<f64> {
        let mut values = self.gradient_of(strategy, player);
        for choice in self.choices[player].iter().rev() {
            let value = visit(choice, &mut values[choice.actions()]);
            values[choice.parent as usize] += value;
        }
        values
    }

    fn gradient_of(&self, strategy: &[f64], player: usize) -> Vec<f64> {
        let mut reach = strategy.to_vec();
        for other in (0..self.players.len()).filter(|&other| other != player) {
            self.spread(other, &mut reach[self.players[other].clone()]);
        }
        self.players[player].clone().map(|sequence| self.rows.get(sequence).times(&reach)).collect()
    }

    /// Turns a player's strategy into its reach.
    fn spread(&self, player: usize, own: &mut [f64]) {
        own[0] = 1.0;
        for choice in &self.choices[player] {
            let above = own[choice.parent as usize];
            own[choice.actions()].iter_mut().for_each(|probability| *probability *= above);
        }
    }
}

pub(super) fn mean(probabilities: &[f64], values: &[f64]) -> f64 {
    probabilities.iter().zip(values).map(|(probability, value)| probability * value).sum()
}
