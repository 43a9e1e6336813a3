//! CFR on the trunk, in plain `f64` on one thread. A sweep finds the hero's values wherever the street ends, adds them to the
//! [means](super::average), and updates the hero's regrets from them.

use super::average::{Average, Means, Weights};
use super::leaves::check_answer;
use super::terminals::Showdowns;
use super::trunk::{Kind, Profile};
use super::{CutGame, Leaves, Pair, dot, zeros};
use crate::engine::{Algorithm, Evaluation, normalise};
use crate::holdem::Combo;
use crate::{Error, Result};

pub(super) struct Learner<'a> {
    game: &'a CutGame,
    showdowns: Showdowns,
    algorithm: Algorithm,
    weights: Weights,
    /// The stored regrets, laid out as a [`Profile`].
    regrets: Vec<Vec<f64>>,
    /// The regrets to play from, which a predictive rule makes differ from those.
    predictions: Vec<Vec<f64>>,
    pub means: Means,
}

impl<'a> Learner<'a> {
    pub(super) fn new(game: &'a CutGame, algorithm: Algorithm) -> Self {
        let trunk = &game.trunk;
        let regrets = trunk.profile(|_, decision| vec![0.0; Combo::COUNT * decision.children.len()]);
        let zeros = [0, 1].map(|_| vec![zeros(); trunk.nodes.len()]);
        Self {
            game,
            showdowns: Showdowns::new(trunk),
            algorithm,
            weights: Weights::default(),
            predictions: regrets.clone(),
            regrets,
            means: Means { reach: zeros.clone(), values: zeros },
        }
    }

    pub(super) fn iteration(&self) -> u64 {
        self.weights.iteration
    }

    pub(super) fn iterate<E: From<Error>>(
        &mut self,
        leaf_values: &mut impl FnMut(&Leaves) -> Result<Vec<Pair>, E>,
    ) -> Result<(), E> {
        let CutGame { trunk, frontier, board, .. } = self.game;
        let mean_share = self.weights.advance(&self.algorithm.rule);
        for heroes in self.algorithm.passes(2) {
            let played = self.current_profile(self.algorithm.rule.extra_reach(self.iteration() as f64));
            let reach = [0, 1].map(|player| trunk.reach(player, &played));
            let ranges_at = |node: usize| [0, 1].map(|player| trunk.range(player, &reach[player][node]));
            let ranges: Vec<Pair> = (0..trunk.nodes.len()).map(ranges_at).collect();

            let question = frontier.question(trunk, board, &ranges);
            let answer = leaf_values(&question.leaves)?;
            check_answer(&question.leaves.lines, &answer)?;

            for hero in heroes {
                let mut values = self.terminal_values(hero, &ranges);
                frontier.add_values(&mut values, hero, &question, &answer);
                blend(&mut self.means.reach[1 - hero], &reach[1 - hero], mean_share);
                blend(&mut self.means.values[hero], &values, mean_share);
                self.update_regrets(hero, values);
            }
        }
        Ok(())
    }

    pub(super) fn evaluate(&self) -> Evaluation {
        Average::new(self.game, &self.means, self.iteration()).evaluation
    }

    /// Returns the strategies of regret matching, with a share of uniform play.
    fn current_profile(&self, uniform: f64) -> Profile {
        self.game.trunk.profile(|node, decision| {
            let actions = decision.children.len();
            decision.strategy(|combo, strategy| {
                match_regrets(strategy, &self.predictions[node][combo * actions..]);
                strategy.iter_mut().for_each(|share| *share += uniform * (1.0 / actions as f64 - *share));
            })
        })
    }

    /// Returns the hero's values at the folds and the showdowns. A leaf has only the cost of coming there.
    fn terminal_values(&self, hero: usize, ranges: &[Pair]) -> Vec<Vec<f64>> {
        let nodes = self.game.trunk.nodes.iter().zip(ranges);
        let values = nodes.map(|(node, ranges)| match node.kind {
            Kind::Decision(_) => Vec::new(),
            Kind::Fold(payoffs) => self.game.board.fixed(payoffs[hero], &ranges[1 - hero]),
            Kind::Showdown(payoffs) => self.showdowns.values(payoffs[hero], &ranges[1 - hero]),
            Kind::Leaf => self.game.board.fixed(-node.walker.sunk()[hero], &ranges[1 - hero]),
        });
        values.collect()
    }

    fn update_regrets(&mut self, hero: usize, values: Vec<Vec<f64>>) {
        let rule = self.algorithm.rule;
        let t = self.iteration() as f64;
        let shaping = rule.shaping(t);
        let mut strategy = Vec::new();
        let mut new = Vec::new();
        self.game.trunk.back_up(hero, values, |node, combo, by_action| {
            let entries = combo * by_action.len()..(combo + 1) * by_action.len();
            let regrets = &mut self.regrets[node][entries.clone()];
            let predictions = &mut self.predictions[node][entries];
            strategy.resize(by_action.len(), 0.0);
            match_regrets(&mut strategy, predictions);
            let mean = dot(&strategy, by_action);
            new.clear();
            new.extend(by_action.iter().map(|value| value - mean));
            for (action, shaped) in shaping.shape(regrets, &new).into_iter().enumerate() {
                (regrets[action], predictions[action]) = rule.apply(t, regrets[action], shaped);
            }
            mean + shaping.gain(regrets, &new)
        });
    }
}

/// Sets a strategy in proportion to the positive parts of the first `regrets`.
fn match_regrets(strategy: &mut [f64], regrets: &[f64]) {
    strategy.iter_mut().zip(regrets).for_each(|(share, regret)| *share = regret.max(0.0));
    normalise(strategy);
}

/// Moves running means this `share` of the way to the newest numbers.
fn blend(means: &mut [Vec<f64>], newest: &[Vec<f64>], share: f64) {
    for (means, newest) in means.iter_mut().zip(newest) {
        means.iter_mut().zip(newest).for_each(|(mean, number)| *mean += share * (number - *mean));
    }
}
