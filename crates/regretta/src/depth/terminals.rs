//! Evaluates the folds and the showdowns of one street, for all combos.

use super::trunk::{Kind, Trunk};
use super::zeros;
use crate::holdem::all_in::{completions, completions_beside_two_hands};
use crate::holdem::cards::bits;
use crate::holdem::{Combo, ShowdownPayoffs};
use crate::plan::range::Board;
use crate::plan::range::showdown::Terminal;

/// An upper bound of what [`Showdowns`] take: a flop has 1,176 run-outs.
pub(super) const MOST_BYTES: u64 = 1176 * 32_000;

/// The ways to complete a street's board. There are none if the street has no showdown.
pub(super) struct Runouts {
    pub boards: Vec<u64>,
    /// The probability of each, given both hands.
    pub chance: f64,
}

impl Runouts {
    pub(super) fn of(trunk: &Trunk) -> Self {
        let has_showdown = trunk.nodes.iter().any(|node| matches!(node.kind, Kind::Showdown(_)));
        let cards = bits(trunk.spot.board());
        let boards = if has_showdown { completions(cards) } else { Vec::new() };
        Self { boards, chance: 1.0 / completions_beside_two_hands(cards) }
    }
}

pub(super) struct Showdowns {
    runouts: Vec<FullBoard>,
    chance: f64,
}

impl Showdowns {
    pub(super) fn new(trunk: &Trunk) -> Self {
        let Runouts { boards, chance } = Runouts::of(trunk);
        Self { runouts: boards.into_iter().map(FullBoard::new).collect(), chance }
    }

    /// Returns the counterfactual values of a showdown against the opponent's `range`, over all cards to come.
    pub(super) fn values(&self, payoffs: ShowdownPayoffs, range: &[f64]) -> Vec<f64> {
        let mut values = zeros();
        for runout in &self.runouts {
            runout.add_values(&mut values, Terminal::Showdown(payoffs), range);
        }
        values.iter_mut().for_each(|value| *value *= self.chance);
        values
    }
}

/// A board on which both players have every combo that it leaves, so that either can be the hero.
pub(super) struct FullBoard(Board);

impl FullBoard {
    pub(super) fn new(cards: u64) -> Self {
        let all: Vec<_> = Combo::all().collect();
        Self(Board::alone(&[all.clone(), all], cards).0)
    }

    /// Returns the counterfactual values of a payoff that every hand gets, against the opponent's `range`.
    pub(super) fn fixed(&self, payoff: f64, range: &[f64]) -> Vec<f64> {
        let mut values = zeros();
        self.add_values(&mut values, Terminal::Fold(payoff), range);
        values
    }

    /// Sums, for each combo, the opponent's `range` over the combos that share no card with it or with the board.
    pub(super) fn compatible(&self, range: &[f64]) -> Vec<f64> {
        self.fixed(1.0, range)
    }

    fn add_values(&self, totals: &mut [f64], terminal: Terminal, range: &[f64]) {
        // The list above this board is that of all combos.
        let combos = self.0.hands[0].iter().map(|hand| usize::from(hand.above));
        let reach: Vec<f64> = combos.clone().map(|combo| range[combo]).collect();
        for (combo, value) in combos.zip(self.0.evaluate(terminal, 0, &reach)) {
            totals[combo] += value;
        }
    }
}
