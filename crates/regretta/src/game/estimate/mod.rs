//! Estimates the size of a game without walking it, so that one past the limits is refused at once.
//!
//! Two kinds of tree are sampled: the game's, for its histories and payoffs, and each player's own, for the
//! infosets. Seeds are fixed, so the same game always gets the same answer.

mod histories;
mod infosets;
mod sampling;
#[cfg(test)]
mod tests;

use std::ops::Add;

use fastrand::Rng;

use super::builder::TreeBuilder;
use super::{Game, Player, Turn};
use crate::Result;

/// How many independent estimates are made of each count.
const RUNS: u64 = 4;
/// If all runs agree, this share of their estimate is taken as a lower bound.
const MARGIN: f64 = 0.97;
/// Factors for the size of the samples. The next is tried while the limit lies between the two bounds.
const EFFORTS: [usize; 3] = [1, 4, 16];

/// Sizes of a game. Those that are not known are 0.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Counts {
    pub histories: f64,
    /// This and the next three mean what they do in [`TreeCounts`](super::TreeCounts).
    pub payoffs: f64,
    pub infosets: f64,
    pub decisions: f64,
    pub slots: f64,
    /// The length of all infoset names together.
    pub name_bytes: f64,
}

impl Counts {
    /// Combines each count with the same one of `other`.
    fn zip(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            histories: combine(self.histories, other.histories),
            payoffs: combine(self.payoffs, other.payoffs),
            infosets: combine(self.infosets, other.infosets),
            decisions: combine(self.decisions, other.decisions),
            slots: combine(self.slots, other.slots),
            name_bytes: combine(self.name_bytes, other.name_bytes),
        }
    }
}

/// Bounds on the counts, from several runs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Estimate {
    /// The game almost certainly reaches these counts.
    pub lower: Counts,
    /// These are the highest counts of any run.
    upper: Counts,
}

/// The estimates for one walk, each made when it is first needed.
pub(super) struct Forecast<'a, G> {
    game: &'a G,
    /// An index into [`EFFORTS`].
    round: usize,
    histories: Option<Estimate>,
    all: Option<Estimate>,
}

impl<'a, G: Game> Forecast<'a, G> {
    pub(super) fn new(game: &'a G) -> Self {
        Self { game, round: 0, histories: None, all: None }
    }

    pub(super) fn expected_histories(&self) -> Option<f64> {
        self.histories.map(|estimate| estimate.upper.histories)
    }

    /// Refuses the game if the tree that `builder` has begun will end past the limits.
    pub(super) fn check(&mut self, builder: &TreeBuilder) -> Result<()> {
        let effort = EFFORTS[self.round];
        let mut estimate = *self.histories.get_or_insert_with(|| histories(self.game, effort));
        builder.check_expected(&estimate.lower)?;
        // Infosets take ten times as long to estimate, which a game with room to spare need not wait for.
        if builder.may_near_limit(estimate.lower.histories) {
            estimate = *self.all.get_or_insert_with(|| with_infosets(self.game, effort, estimate));
            builder.check_expected(&estimate.lower)?;
        }
        if builder.check_expected(&estimate.upper).is_err() && self.round + 1 < EFFORTS.len() {
            *self = Self { round: self.round + 1, ..Self::new(self.game) };
        }
        Ok(())
    }
}

/// Estimates the histories and the payoffs of `game`.
pub(super) fn histories(game: &impl Game, effort: usize) -> Estimate {
    bounds(|random| histories::estimate(game, effort, random))
}

/// Adds an estimate of the infosets to that of the histories and payoffs which is `known`.
fn with_infosets(game: &impl Game, effort: usize, known: Estimate) -> Estimate {
    let found = bounds(|random| {
        let players =
            (0..game.players()).map(|player| infosets::estimate(game, Player(player), effort, random));
        players.fold(Counts::default(), |sum, own| sum.zip(own, Add::add))
    });
    Estimate { lower: known.lower.zip(found.lower, Add::add), upper: known.upper.zip(found.upper, Add::add) }
}

/// Runs an estimate with several seeds. The upper bound is the highest run. The lower bound is the lowest, lowered
/// again by the factor by which the runs disagree, but by no more than half: runs from 80 to 100 give
/// `MARGIN` · 80 · 0.8.
fn bounds(run: impl Fn(&mut Rng) -> Counts) -> Estimate {
    let first = run(&mut Rng::with_seed(0));
    let mut least = first;
    let mut upper = first;
    for seed in 1..RUNS {
        let counts = run(&mut Rng::with_seed(seed));
        least = least.zip(counts, f64::min);
        upper = upper.zip(counts, f64::max);
    }
    // For a count that is 0 in every run the quotient is NaN, which `max` passes over.
    let lower = least.zip(upper, |least, most| MARGIN * least * (least / most).max(0.5));
    Estimate { lower, upper }
}

fn actions<A>(turn: Turn<A>) -> Vec<A> {
    match turn {
        Turn::Decision(_, actions) => actions,
        Turn::Chance(draws) => draws.into_iter().map(|(action, _)| action).collect(),
        Turn::Terminal(_) => Vec::new(),
    }
}
