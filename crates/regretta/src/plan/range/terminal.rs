//! What a terminal pays, in the plan's units. This is the plan's only reader of a betting tree's payoffs.

use super::PAYOFF_SIZE;
use crate::holdem::ShowdownPayoffs;
use crate::holdem::betting::{BettingTree, Node};
use crate::plan::{Units, scale_for};

/// [`largest_payoff`] is at most so many times [`PAYOFF_SIZE`], so every payoff is under twice as many. A regret past the
/// range of 16 bits stays at its end.
const MOST_PAYOFF_SIZES: f64 = 32.0;

/// A fold or a showdown, in the plan's units.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Payoffs {
    /// What each seat gets with the stronger hand, an equal one and the weaker. At a fold the three are the same.
    pub seats: [ShowdownPayoffs; 2],
    pub is_fold: bool,
}

impl Payoffs {
    pub(super) fn at_fold(payoffs: [f64; 2], units: &Units) -> Self {
        let seats = payoffs.map(|payoff| ShowdownPayoffs { win: payoff, tie: payoff, lose: payoff });
        Self { is_fold: true, ..Self::at_showdown(seats, units) }
    }

    pub(super) fn at_showdown(seats: [ShowdownPayoffs; 2], units: &Units) -> Self {
        let seats = [0, 1].map(|player| {
            let ShowdownPayoffs { win, tie, lose } = seats[player];
            let [win, tie, lose] = [win, tie, lose].map(|payoff| units.value(player, payoff));
            ShowdownPayoffs { win, tie, lose }
        });
        Self { seats, is_fold: false }
    }

    /// Pays each seat an amount that is in the plan's units already, whatever the hands are.
    pub(super) fn fixed(amounts: [f64; 2]) -> Self {
        Self { seats: amounts.map(|amount| ShowdownPayoffs::split(amount, amount)), is_fold: true }
    }

    /// Returns the mean of each seat's win and loss.
    pub(super) fn means(self) -> [f64; 2] {
        self.seats.map(|seat| (seat.win + seat.lose) / 2.0)
    }

    pub(super) fn negated(self) -> Self {
        let seats =
            self.seats.map(|seat| ShowdownPayoffs { win: -seat.win, tie: -seat.tie, lose: -seat.lose });
        Self { seats, ..self }
    }
}

/// Returns the scale of a spot's units, given the value of the pot at its root.
///
/// A regret is a payoff times a reach, and in a deep tree most decisions have a small pot or a small reach. With the largest
/// payoff at [`PAYOFF_SIZE`] theirs would underflow 16 bits, which costs a quarter more iterations. So twice the pot has that
/// size, as far as the largest payoff allows.
pub(super) fn scale(largest_payoff: f64, pot_value: f64) -> f64 {
    let usual = (2.0 * pot_value).clamp(largest_payoff / MOST_PAYOFF_SIZES, largest_payoff);
    scale_for(usual) / PAYOFF_SIZE
}

/// Returns the most that a terminal pays beyond the players' `offsets`, rounded down to a power of two. A terminal may
/// thus pay up to twice as much.
pub(super) fn largest_payoff(tree: &BettingTree, offsets: [f64; 2]) -> f64 {
    let mut largest = 0.0_f64;
    for node in &tree.nodes {
        for (seat, offset) in offsets.into_iter().enumerate() {
            let [most, least] = match node {
                Node::Fold { payoffs, .. } => [payoffs[seat]; 2],
                Node::Showdown { payoffs, .. } => [payoffs[seat].win, payoffs[seat].lose],
                Node::Decision { .. } | Node::Deal { .. } => continue,
            };
            largest = largest.max((most - offset).abs()).max((least - offset).abs());
        }
    }
    scale_for(largest)
}
