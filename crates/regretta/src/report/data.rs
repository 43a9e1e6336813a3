//! A report as data.

use serde::{Deserialize, Serialize};

use super::totals::{Node, nodes};
use crate::holdem::{Action, Card, Line, Step, Texture};

/// The results of one spot on many boards.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    pub(super) node: Line,
    pub(super) lines: Vec<Line>,
    /// Each has a frequency for each of the lines.
    pub(super) rows: Vec<Row>,
    /// The checksum of the spot without its board, and of the node. A table that was read may lack it.
    pub(super) spot: Option<u32>,
}

impl Report {
    /// The line to the decision that it is about, in which `*` is every card. It is empty for the root.
    pub fn node(&self) -> &Line {
        &self.node
    }

    /// The lines whose frequencies the rows have. They start at the [`node`](Self::node): its actions, and then the replies to each.
    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    /// The rows, in the order of the list or of the table.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The decisions among the [`lines`](Self::lines) that have more than one bet or raise.
    pub fn all_bets(&self) -> Vec<AllBets> {
        let is_wager = |&line: &usize| {
            let last = self.lines[line].steps().last();
            matches!(last, Some(Step::Action(Action::Bet(_) | Action::Raise(_) | Action::AllIn(_))))
        };
        let at = |node: Node| AllBets {
            after: node.line,
            lines: node.actions.into_iter().filter(is_wager).collect(),
        };
        nodes(&self.lines).into_iter().map(at).filter(|bets| bets.lines.len() > 1).collect()
    }

    /// The lines of one step, which are the actions at the node. They come first.
    pub(super) fn actions(&self) -> &[Line] {
        &self.lines[..self.lines.iter().take_while(|line| line.steps().len() == 1).count()]
    }

    /// The cards on which a row was solved, without those that the line to the node deals.
    pub(super) fn solved_board<'a>(&self, row: &'a Row) -> &'a [Card] {
        &row.board[..row.board.len().saturating_sub(self.node.dealt())]
    }
}

/// All bets and raises of one decision of a report, together.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct AllBets {
    /// The line from the report's node to the decision.
    #[cfg_attr(feature = "typescript", ts(type = "string"))]
    pub after: Line,
    /// The places of the bets among the report's [lines](Report::lines).
    pub lines: Vec<usize>,
}

impl AllBets {
    /// How often any of them is made, unless the board has none of them.
    pub fn frequency(&self, figures: &Figures) -> Option<f64> {
        self.lines.iter().filter_map(|&line| figures.frequencies[line]).reduce(|sum, share| sum + share)
    }
}

/// The result on one board.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Row {
    /// Three to five cards, in the order written. They end with any that the line to the node deals.
    #[cfg_attr(feature = "typescript", ts(type = "string[]"))]
    pub board: Vec<Card>,
    /// The file that keeps the board's solution, if one does. Its path starts at the table's folder.
    pub solution: Option<String>,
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
    /// The values of OOP and of IP, in chips. They count from the node on.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe[]"))]
    pub values: [f64; 2],
    /// The equities of OOP and of IP, from 0 to 1.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe[]"))]
    pub equity: [f64; 2],
    /// Equity realisation: each player's value, over the share of the pot that the equity stands for. That pot has none of a bet
    /// that the player faces. It is `None` for a player with no equity. Its total is the mean value over the mean share.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe[]"))]
    pub eqr: [Option<f64>; 2],
    /// How often play comes to the node on this board. Its total is that over all the boards.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe"))]
    pub reach: f64,
    /// The exploitability in chips.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe"))]
    pub exploitability: f64,
    /// The exploitability in per cent of the pot.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe"))]
    pub exploitability_pct_pot: f64,
    /// How many iterations were run. Its total is the sum over the solves.
    pub iterations: u64,
    /// What ended the solve, as [`StoppedBy`](crate::StoppedBy) displays it or as a table has it. Its total is `target`
    /// only if every board reached the target.
    pub stopped_by: String,
    /// For each of the report's [lines](Report::lines), how often its last action is taken at its node. It is `None`
    /// if the board has no such line. Its total is the mean over the times that play comes to the node, and `None` if
    /// play never does.
    pub frequencies: Vec<Option<f64>>,
    /// If they were asked for, the acting player's hands by class: one entry for each of [`Holding::all`](crate::leaks::Holding::all).
    pub classes: Vec<ClassFigures>,
    /// The board's share of the report's totals: its weight, times the pairs of hands that come to the node on it. Its total is
    /// the sum.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe"))]
    pub probability: f64,
}

/// What the hands of one class do at a report's node.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ClassFigures {
    /// How likely the player is to hold such a hand there.
    pub share: f64,
    /// For each action at the node, how often they take it. It is `None` if there are no such hands, or no such action.
    pub frequencies: Vec<Option<f64>>,
}
