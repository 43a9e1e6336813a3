//! A rule of the user's that looks at one infoset at a time.

use std::ops::Range;

use super::SequenceForm;
use super::sweeps::mean;
use crate::Player;
use crate::engine::normalise;

/// A regret minimiser for one infoset. This one is CFR+:
///
/// ```
/// use regretta::sequences::{Learner, SequenceForm, Visit};
/// use regretta::{GameTree, Limits};
///
/// struct Plus;
///
/// impl Learner for Plus {
///     fn learn(&mut self, visit: &Visit, regrets: &mut [f64], weights: &mut [f64]) {
///         for (action, value) in visit.action_values.iter().enumerate() {
///             regrets[action] = (regrets[action] + value - visit.value).max(0.0);
///             weights[action] = regrets[action];
///         }
///     }
///
///     fn weight(&self, iteration: u64) -> f64 {
///         iteration as f64
///     }
/// }
///
/// let form = SequenceForm::new(&GameTree::load("kuhn_poker", &Limits::default())?, &Limits::default())?;
/// let mut arrays = form.start();
/// form.iterate(&mut Plus, &mut arrays, 1000);
/// assert!(form.evaluate(&form.normalise(&arrays.sums, None))?.exploitability() < 1e-3);
/// # Ok::<(), regretta::Error>(())
/// ```
pub trait Learner {
    /// Updates the `regrets` of an infoset, which start at 0 and may hold anything. `weights` has the strategy that was played,
    /// and the next is in proportion to the positive numbers that it is left with.
    fn learn(&mut self, visit: &Visit, regrets: &mut [f64], weights: &mut [f64]);

    /// How much an iteration counts in the average.
    fn weight(&self, _iteration: u64) -> f64 {
        1.0
    }
}

/// What an iteration has found at one infoset.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Visit<'a> {
    /// It counts from 1.
    pub iteration: u64,
    /// The infoset's place in a whole array, for a rule that keeps more of them.
    pub sequences: Range<usize>,
    /// The counterfactual value of each action.
    pub action_values: &'a [f64],
    /// That of the strategy which was played.
    pub value: f64,
}

/// The state of a solve.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Arrays {
    /// How many are done.
    pub iterations: u64,
    /// What the rule has stored.
    pub regrets: Vec<f64>,
    /// The weighted sums of reach. [Normalised](SequenceForm::normalise), they are the average strategy.
    pub sums: Vec<f64>,
    /// What the next iteration plays.
    pub strategy: Vec<f64>,
}

impl SequenceForm {
    /// The state before the first iteration, which plays uniformly.
    pub fn start(&self) -> Arrays {
        Arrays {
            iterations: 0,
            regrets: vec![0.0; self.size()],
            sums: vec![0.0; self.size()],
            strategy: self.uniform(),
        }
    }

    /// Does `count` iterations with alternating updates. Locked infosets are passed over.
    pub fn iterate(&self, learner: &mut impl Learner, arrays: &mut Arrays, count: u64) {
        for _ in 0..count {
            arrays.iterations += 1;
            (0..self.players.len()).for_each(|player| self.update(learner, arrays, player));
        }
    }

    fn update(&self, learner: &mut impl Learner, arrays: &mut Arrays, player: usize) {
        let Arrays { iterations, regrets, sums, strategy } = arrays;
        let own = self.players[player].clone();
        let weight = learner.weight(*iterations);
        sums[own.clone()]
            .iter_mut()
            .zip(self.reach(strategy, Player(player)))
            .for_each(|(sum, reach)| *sum += weight * reach);
        let played = strategy.clone();
        self.ascend(&played, player, |choice, action_values| {
            let sequences = own.start + choice.first as usize..own.start + choice.end as usize;
            let value = mean(&played[sequences.clone()], action_values);
            if !choice.is_locked {
                let (regrets, weights) = (&mut regrets[sequences.clone()], &mut strategy[sequences.clone()]);
                learner.learn(
                    &Visit { iteration: *iterations, sequences, action_values, value },
                    regrets,
                    weights,
                );
                weights.iter_mut().for_each(|weight| *weight = weight.max(0.0));
                normalise(weights);
            }
            value
        });
    }
}
