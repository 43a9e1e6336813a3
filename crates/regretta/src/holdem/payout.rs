//! What the end of a hand is worth to each seat.

use super::decimal::Decimal;

/// What the players play for. The default is chips with no rake.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Payout {
    /// A seat's value is the chips that it takes from the pot, less those that it puts in after the root.
    Chips {
        /// What the house takes. The winner pays it, and a tie splits it.
        rake: Option<Rake>,
    },
}

/// The house's share of the matched pot, at folds and at showdowns. It is not rounded.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Rake {
    /// A fraction from 0 to under 1.
    pub rate: f64,
    /// The most chips that it takes from one pot.
    pub cap: Option<f64>,
}

/// What one seat gets when the hand is over. After a fold one seat wins and the other loses.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ShowdownPayoffs {
    /// Its value with the better hand.
    pub win: f64,
    /// Its value when the pot is split.
    pub tie: f64,
    /// Its value with the worse hand.
    pub lose: f64,
}

impl Default for Payout {
    fn default() -> Self {
        Self::Chips { rake: None }
    }
}

impl Payout {
    /// The payoffs of OOP and IP when they have put `committed` into `pot`. An uncalled bet goes back.
    pub(super) fn payoffs(&self, pot: Decimal, committed: [Decimal; 2]) -> [ShowdownPayoffs; 2] {
        let matched = committed[0].min(committed[1]);
        let won = pot + matched;
        let win = won.to_f64() - self.rake().map_or(0.0, |rake| rake.of((won + matched).to_f64()));
        // Negating would give the loser of a checked pot -0.
        let lose = 0.0 - matched.to_f64();
        [ShowdownPayoffs::split(win, lose); 2]
    }

    /// Whether the seats' values have the same sum at every terminal, as CFR's proofs need.
    pub(super) fn is_constant_sum(&self, pot: f64) -> bool {
        self.rake().is_none_or(|rake| rake.of(pot) == 0.0)
    }

    pub(super) fn rake(&self) -> Option<Rake> {
        let Self::Chips { rake } = self;
        *rake
    }
}

impl Rake {
    /// A rake of `rate` times the matched pot, up to `cap`.
    pub fn new(rate: f64, cap: Option<f64>) -> Self {
        Self { rate, cap }
    }

    fn of(self, matched_pot: f64) -> f64 {
        (self.rate * matched_pot).min(self.cap.unwrap_or(f64::INFINITY))
    }
}

impl ShowdownPayoffs {
    /// Payoffs in chips, where a tie splits the pot.
    pub(crate) fn split(win: f64, lose: f64) -> Self {
        Self { win, tie: (win + lose) / 2.0, lose }
    }
}
