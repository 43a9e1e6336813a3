//! What the end of a hand is worth to each seat.

/// What one seat gets at a showdown, by how its hand compares with the opponent's.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ShowdownPayoffs {
    pub win: f64,
    pub tie: f64,
    pub lose: f64,
}

impl ShowdownPayoffs {
    /// Payoffs in chips, where a tie splits the pot.
    pub(crate) fn split(win: f64, lose: f64) -> Self {
        Self { win, tie: (win + lose) / 2.0, lose }
    }
}
