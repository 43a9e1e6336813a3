//! Estimates the size of a game without walking it, so that one past the limits is refused at once.
//!
//! Two kinds of tree are sampled: the game's, for its histories and payoffs, and each player's own, for the
//! infosets. Seeds are fixed, so the same game always gets the same answer.

mod game_tree;
mod own_tree;
mod sampling;
#[cfg(test)]
mod tests;

use std::array;

use fastrand::Rng;

use super::builder::TreeBuilder;
use super::{Game, Player, Turn};
use crate::Result;

/// How many independent estimates are made of each count.
const RUNS: u64 = 4;
/// The share of an estimate that is taken as sure if all runs agree.
const MARGIN: f64 = 0.97;
/// The sizes of the samples, in the order in which they are tried while the runs leave the outcome open.
const EFFORTS: [usize; 3] = [1, 4, 16];

/// Sizes of a game. Those that are not known are 0.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Counts {
    pub histories: f64,
    /// As in [`Footprint`](crate::footprint::Footprint), and so are the next three.
    pub payoffs: f64,
    pub infosets: f64,
    pub decisions: f64,
    pub slots: f64,
    /// The length of all infoset names together.
    pub name_bytes: f64,
}

/// What several runs say of the counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Estimate {
    /// The game is all but sure to reach these.
    pub sure: Counts,
    /// The highest of any run.
    most: Counts,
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

    /// Refuses the game if the tree that `builder` has begun will end past the limits.
    pub(super) fn check(&mut self, builder: &TreeBuilder) -> Result<()> {
        let effort = EFFORTS[self.round];
        let mut estimate = *self.histories.get_or_insert_with(|| histories(self.game, effort));
        builder.expect(&estimate.sure)?;
        // Infosets take ten times as long to estimate, which a game with room to spare need not wait for.
        if builder.may_run_short(estimate.sure.histories) {
            estimate = *self.all.get_or_insert_with(|| with_infosets(self.game, effort, estimate));
            builder.expect(&estimate.sure)?;
        }
        if builder.expect(&estimate.most).is_err() && self.round + 1 < EFFORTS.len() {
            *self = Self { round: self.round + 1, ..Self::new(self.game) };
        }
        Ok(())
    }
}

/// The histories and the payoffs of `game`.
pub(super) fn histories(game: &impl Game, effort: usize) -> Estimate {
    let [sure, most] = bounds(|random| game_tree::estimate(game, effort, random))
        .map(|[histories, payoffs]| Counts { histories, payoffs, ..Counts::default() });
    Estimate { sure, most }
}

fn with_infosets(game: &impl Game, effort: usize, known: Estimate) -> Estimate {
    let [sure, most] = bounds(|random| {
        let each = (0..game.players()).map(|player| own_tree::estimate(game, Player(player), effort, random));
        each.fold([0.0; 4], |sum, own| array::from_fn(|index| sum[index] + own[index]))
    });
    let add = |[infosets, decisions, slots, name_bytes]: [f64; 4], known: Counts| Counts {
        infosets,
        decisions,
        slots,
        name_bytes,
        ..known
    };
    Estimate { sure: add(sure, known.sure), most: add(most, known.most) }
}

/// The least of several runs, lowered again by the factor by which they disagree, up to a half; and the most.
fn bounds<const N: usize>(run: impl Fn(&mut Rng) -> [f64; N]) -> [[f64; N]; 2] {
    let runs: Vec<_> = (0..RUNS).map(|seed| run(&mut Rng::with_seed(seed))).collect();
    let estimates = |index: usize| runs.iter().map(move |run| run[index]);
    let most: [f64; N] = array::from_fn(|index| estimates(index).fold(0.0, f64::max));
    let sure = array::from_fn(|index| {
        let least = estimates(index).fold(f64::INFINITY, f64::min);
        MARGIN * least * (least / most[index]).max(0.5)
    });
    [sure, most]
}

fn actions<A>(turn: Turn<A>) -> Vec<A> {
    match turn {
        Turn::Decision(_, actions) => actions,
        Turn::Chance(draws) => draws.into_iter().map(|(action, _)| action).collect(),
        Turn::Terminal(_) => Vec::new(),
    }
}
