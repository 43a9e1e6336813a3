//! A report as data.

use serde::{Deserialize, Serialize};

use crate::holdem::{Card, Line, Texture};

/// The results of one spot on many boards.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    pub(super) lines: Vec<Line>,
    /// Each has a frequency for each of the lines.
    pub(super) rows: Vec<Row>,
    /// The checksum of the spot without its board. A table that was read may lack it.
    pub(super) spot: Option<u32>,
}

impl Report {
    /// The lines whose frequencies the rows have: OOP's actions at the root, and then IP's after each of them.
    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    /// The rows, in the order of the list or of the table.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }
}

/// The result on one board.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Row {
    /// Three to five cards, in the order written.
    #[cfg_attr(feature = "typescript", ts(type = "string[]"))]
    pub board: Vec<Card>,
    /// What the solve on this board gave.
    #[serde(flatten)]
    pub figures: Figures,
}

impl Row {
    /// Classifies the flop. Every row of a report has one.
    pub fn texture(&self) -> Option<Texture> {
        Texture::of(&self.board)
    }
}

/// The figures of one board, or the totals of several. A total is the mean by `probability` unless its field says
/// otherwise, and a mean over nothing is NaN.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Figures {
    /// The weight in the list. Its total is the sum.
    pub weight: f64,
    /// The values of OOP and of IP, in chips.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe[]"))]
    pub values: [f64; 2],
    /// The equities of OOP and of IP, from 0 to 1.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe[]"))]
    pub equity: [f64; 2],
    /// The exploitability in chips.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe"))]
    pub exploitability: f64,
    /// The exploitability in per cent of the pot.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe"))]
    pub exploitability_pct_pot: f64,
    /// How many iterations were run. Its total is the sum.
    pub iterations: u64,
    /// What ended the solve, as [`StoppedBy`](crate::StoppedBy) displays it or as a table has it. Its total is `target`
    /// only if every board reached the target.
    pub stopped_by: String,
    /// For each of the report's [lines](Report::lines), how often its last action is taken at its node. It is `None`
    /// if the board has no such line. Its total is the mean over the times that play comes to the node, and `None` if
    /// play never does.
    pub frequencies: Vec<Option<f64>>,
    /// The board's share of the report's totals: its weight, times the pairs of hands that it leaves. Its total is the
    /// sum.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe"))]
    pub probability: f64,
}
