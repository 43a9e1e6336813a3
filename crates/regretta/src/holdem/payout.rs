//! What the players play for.

/// What the players play for. The default is chips with no rake.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Payout {
    /// A seat's value is the chips that it takes from the pot, less those that it puts in after the root.
    Chips {
        /// What the house takes. The winner pays it, and a tie splits it.
        rake: Option<Rake>,
    },
    /// A seat's value is its share of the prizes when the hand is over, with any bounty that it has won.
    Tournament(Tournament),
    /// A seat's value is what the chips that it wins are worth to it, by a model of the user's own.
    Utility(Utility),
}

/// What the chips that a seat wins since the root are worth to it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Utility {
    /// For OOP and for IP: two or more points, each some chips and their value, by rising chips. Chips that are lost are
    /// negative. A curve is straight between its points, and goes on straight past its ends.
    pub curves: [Vec<[f64; 2]>; 2],
}

/// What is at stake in a tournament. Prizes are shared by the model of Malmuth and Harville, which players call ICM.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Tournament {
    /// The prizes for first place, second and so on. Those past the number of players are paid already, and do not count.
    pub payouts: Vec<f64>,
    /// The chips of the players who are not in the hand.
    pub others: Vec<f64>,
    /// The cash for whoever takes all of OOP's chips, and all of IP's.
    pub bounty: [f64; 2],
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
    /// Whether the seats' values have the same sum at every terminal, as CFR's proofs need.
    pub(super) fn is_constant_sum(&self, pot: f64) -> bool {
        match self {
            Self::Chips { rake } => rake.is_none_or(|rake| rake.of(pot) == 0.0),
            Self::Tournament(tournament) => tournament.is_linear(),
            Self::Utility(_) => false,
        }
    }

    /// Whether values are chips, and not prize money or another utility.
    pub fn is_in_chips(&self) -> bool {
        matches!(self, Self::Chips { .. })
    }

    /// The rake, if chips are played for and there is one.
    pub fn rake(&self) -> Option<Rake> {
        if let Self::Chips { rake } = self { *rake } else { None }
    }

    /// The tournament, if prizes are played for.
    pub fn tournament(&self) -> Option<&Tournament> {
        if let Self::Tournament(tournament) = self { Some(tournament) } else { None }
    }
}

impl Tournament {
    /// A tournament with no bounties.
    pub fn new(payouts: Vec<f64>, others: Vec<f64>) -> Self {
        Self { payouts, others, bounty: [0.0; 2] }
    }

    /// Whether every chip is worth the same, as when all places but the first pay alike.
    fn is_linear(&self) -> bool {
        let prize = |place: usize| self.payouts.get(place).copied().unwrap_or(0.0);
        self.bounty == [0.0; 2] && prize(1) == prize(self.others.len() + 1)
    }
}

impl Utility {
    /// The utility with these [`curves`](Self::curves).
    pub fn new(curves: [Vec<[f64; 2]>; 2]) -> Self {
        Self { curves }
    }

    /// Reads a seat's curve. It is NaN if that has no two points.
    pub(super) fn of(&self, seat: usize, chips: f64) -> f64 {
        let mut pieces = self.curves[seat].windows(2);
        let Some(&[[from, low], [to, high]]) =
            pieces.clone().find(|piece| chips <= piece[1][0]).or(pieces.next_back())
        else {
            return f64::NAN;
        };
        low + (high - low) * (chips - from) / (to - from)
    }
}

impl Rake {
    /// A rake of `rate` times the matched pot, up to `cap`.
    pub fn new(rate: f64, cap: Option<f64>) -> Self {
        Self { rate, cap }
    }

    pub(super) fn of(self, matched_pot: f64) -> f64 {
        (self.rate * matched_pot).min(self.cap.unwrap_or(f64::INFINITY))
    }
}

impl ShowdownPayoffs {
    /// Payoffs in chips, where a tie splits the pot.
    pub(crate) fn split(win: f64, lose: f64) -> Self {
        Self { win, tie: (win + lose) / 2.0, lose }
    }

    /// Returns by how much a tie pays more than the mean of a win and a loss. It is 0 in chips.
    pub(crate) fn tie_above_split(self) -> f64 {
        self.tie - (self.win + self.lose) / 2.0
    }

    /// Adds an amount to all three. A tie that was their mean stays exactly that.
    pub(crate) fn plus(self, amount: f64) -> Self {
        let split = Self::split(self.win + amount, self.lose + amount);
        Self { tie: split.tie + self.tie_above_split(), ..split }
    }
}
