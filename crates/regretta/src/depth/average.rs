//! The running means of a solve, and the average strategy that they hold.
//!
//! A sweep adds the hero's values at the street's ends, and the opponent's reach that led to them, to two means with the same
//! weights. The mean reach is the opponent's average strategy. A value is linear in the opponent's reach, so the mean values
//! are the hero's against that strategy, with the play after each leaf averaged along with it. An evaluation therefore only
//! backs the means up, and never calls the leaf function.
//!
//! That holds only if the average is of what was really played. So a rule's tremble, which the engines add to the sums, is
//! here a fading share of uniform play. It also keeps every hand of a range at every leaf.

use super::trunk::Profile;
use super::{CutGame, dot};
use crate::Rule;
use crate::engine::{Evaluation, normalise};

/// Counts the iterations, and weighs them as the rule does.
#[derive(Default)]
pub(super) struct Weights {
    pub iteration: u64,
    /// The weights of all iterations, if the last has the weight 1.
    total: f64,
}

impl Weights {
    /// Begins an iteration, and returns its share of the means.
    pub(super) fn advance(&mut self, rule: &Rule) -> f64 {
        self.iteration += 1;
        self.total = self.total * rule.discounts(self.iteration).sums + 1.0;
        1.0 / self.total
    }
}

/// Each is by player and node.
pub(super) struct Means {
    pub reach: [Vec<Vec<f64>>; 2],
    /// Only the nodes at which the street ends have any.
    pub values: [Vec<Vec<f64>>; 2],
}

/// The average strategy, and what it is worth in the cut game.
pub(super) struct Average {
    pub profile: Profile,
    /// This and the next are by player and node, and count chips as the betting tree does.
    pub values: [Vec<Vec<f64>>; 2],
    pub best_response_values: [Vec<Vec<f64>>; 2],
    pub evaluation: Evaluation,
}

impl Average {
    pub(super) fn new(game: &CutGame, means: &Means, iteration: u64) -> Self {
        let trunk = &game.trunk;
        let profile = trunk.profile(|_, decision| {
            let reach = &means.reach[decision.player];
            decision.strategy(|combo, strategy| {
                strategy
                    .iter_mut()
                    .zip(&decision.children)
                    .for_each(|(share, &child)| *share = reach[child][combo]);
                normalise(strategy);
            })
        });
        let follow = |node: usize, combo: usize, by_action: &[f64]| {
            dot(&profile[node][combo * by_action.len()..], by_action)
        };
        let respond = |_: usize, _: usize, by_action: &[f64]| {
            by_action.iter().copied().fold(f64::NEG_INFINITY, f64::max)
        };
        let values = [0, 1].map(|hero| trunk.back_up(hero, means.values[hero].clone(), follow));
        let best_response_values =
            [0, 1].map(|hero| trunk.back_up(hero, means.values[hero].clone(), respond));
        let [played, best] =
            [&values, &best_response_values].map(|values| values.each_ref().map(|nodes| &nodes[0][..]));
        let evaluation = game.evaluation(iteration, played, best);
        Self { profile, values, best_response_values, evaluation }
    }
}
