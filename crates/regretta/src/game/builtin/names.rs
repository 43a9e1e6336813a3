//! The pieces from which the games make the names of infosets and actions.

use std::fmt;

use crate::Player;

/// The name of an infoset: a head, then a list of events, as in `K: check, bet`.
///
/// A walk makes one at every decision, so this stays clear of `core::fmt`, which is several times slower.
pub(super) struct Name {
    text: String,
    separator: &'static str,
}

impl Name {
    pub(super) fn new() -> Self {
        Self { text: String::with_capacity(128), separator: ": " }
    }

    /// Starts with the player, as in `P1 `, for a game in which the rest of the name
    /// could be that of another player's infoset too.
    pub(super) fn of(player: Player) -> Self {
        let mut name = Self::new();
        name.player(player).text(" ");
        name
    }

    /// Starts the next event.
    pub(super) fn event(&mut self) -> &mut Self {
        let separator = std::mem::replace(&mut self.separator, ", ");
        self.text(separator)
    }

    /// Starts a second head, with events of its own.
    pub(super) fn section(&mut self) -> &mut Self {
        self.separator = ": ";
        self.text(" / ")
    }

    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        self.text.push_str(text);
        self
    }

    pub(super) fn number(&mut self, number: usize) -> &mut Self {
        if number >= 10 {
            self.number(number / 10);
        }
        self.text.push(char::from(b'0' + (number % 10) as u8));
        self
    }

    /// Appends numbers with spaces between them.
    pub(super) fn numbers(&mut self, numbers: impl IntoIterator<Item = usize>) -> &mut Self {
        for (position, number) in numbers.into_iter().enumerate() {
            self.text(if position == 0 { "" } else { " " }).number(number);
        }
        self
    }

    pub(super) fn player(&mut self, player: Player) -> &mut Self {
        self.text("P").number(player.0 + 1)
    }

    pub(super) fn cell(&mut self, cell: Cell) -> &mut Self {
        self.text.push(char::from(b'a' + cell.column));
        self.number(usize::from(cell.row) + 1)
    }

    pub(super) fn finish(self) -> String {
        self.text
    }
}

/// A cell of a board of at most 26 columns. `a1` is at the top left, and `b1` to its right.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Cell {
    pub row: u8,
    pub column: u8,
}

impl Cell {
    /// The cells of a board, row by row.
    pub(super) fn all(rows: u8, columns: u8) -> impl Iterator<Item = Self> {
        (0..rows).flat_map(move |row| (0..columns).map(move |column| Self { row, column }))
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Name::new().cell(*self).text)
    }
}

/// The rank of a playing card.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Rank(u8);

impl Rank {
    const NAMES: &str = "23456789TJQKA";

    /// The ranks of a deck that has `count` of them, lowest first. Three are by custom J, Q and K; more end
    /// with the ace.
    pub(super) fn deck(count: usize) -> impl Iterator<Item = Self> {
        let end = if count == 3 { Self::NAMES.len() - 1 } else { Self::NAMES.len() };
        (end - count..end).map(|index| Self(index as u8))
    }

    pub(super) fn name(self) -> &'static str {
        &Self::NAMES[usize::from(self.0)..][..1]
    }
}

/// A move in a round of poker betting.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum BettingAction {
    #[default]
    Fold,
    Check,
    Call,
    Bet,
    Raise,
}

impl BettingAction {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Fold => "fold",
            Self::Check => "check",
            Self::Call => "call",
            Self::Bet => "bet",
            Self::Raise => "raise",
        }
    }
}
