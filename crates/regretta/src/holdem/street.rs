//! The rounds of betting.

use std::fmt;
use std::str::FromStr;

use super::Card;
use crate::{Error, Result};

/// A round of betting. It displays as, and parses from, `preflop`, `flop`, `turn` or `river`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Street {
    /// With no board.
    Preflop,
    /// With three cards on the board.
    Flop,
    /// With four.
    Turn,
    /// With five.
    River,
}

impl Street {
    pub(crate) const COUNT: usize = 4;
    pub(crate) const ALL: [Self; Self::COUNT] = [Self::Preflop, Self::Flop, Self::Turn, Self::River];

    /// The street that has this board.
    pub fn of(board: &[Card]) -> Self {
        Self::after_cards(board.len())
    }

    pub(crate) fn after_cards(count: usize) -> Self {
        Self::ALL[count.clamp(2, 5) - 2]
    }

    pub(crate) fn index(self) -> usize {
        self as usize
    }

    pub(crate) fn next(self) -> Option<Self> {
        Self::ALL.get(self.index() + 1).copied()
    }

    /// This street and the later ones.
    pub(crate) fn onwards(self) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().skip(self.index())
    }

    pub(crate) fn name(self) -> &'static str {
        ["preflop", "flop", "turn", "river"][self.index()]
    }
}

impl fmt::Display for Street {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Street {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|street| street.name().eq_ignore_ascii_case(text.trim()));
        found.ok_or_else(|| {
            Error::input(format!("unknown street `{text}`; choose preflop, flop, turn or river"))
        })
    }
}
