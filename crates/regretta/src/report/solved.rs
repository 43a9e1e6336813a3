//! What a report keeps of each board's solution, and how those pieces become one report.

use serde::{Deserialize, Serialize};

use super::{Figures, Report, Row};
use crate::holdem::{Card, Line, Spot};
use crate::{Result, Solution};

/// One board's result, before the other boards are known.
#[derive(Serialize, Deserialize)]
pub(super) struct SolvedBoard {
    /// Its frequencies are those of `lines`, and its probability is not yet divided by the sum of all.
    pub row: Row,
    /// The lines that this board has.
    pub lines: Vec<Line>,
    /// How many decisions are locked.
    pub locks: usize,
}

impl SolvedBoard {
    /// Reads a solution as the row of a board of weight 1.
    pub(super) fn of(solution: &Solution<Spot>) -> Result<Self> {
        let root = solution.as_solved().cursor();
        let children = root.children().collect::<Result<Vec<_>>>()?;
        let mut lines = Vec::new();
        let mut frequencies = Vec::new();
        for node in std::iter::once(&root).chain(&children) {
            frequencies.extend(node.frequencies()?.into_iter().map(Some));
            for action in node.actions() {
                let mut line = node.line().clone();
                line.push(action);
                lines.push(line);
            }
        }
        let figures = Figures {
            weight: 1.0,
            values: [0, 1].map(|player| solution.values()[player]),
            equity: [0, 1].map(|player| solution.equity()[player]),
            exploitability: solution.exploitability(),
            exploitability_pct_pot: solution.exploitability_pct_pot(),
            iterations: solution.iterations(),
            stopped_by: solution.stopped_by().to_string(),
            frequencies,
            probability: root.matchups()
                * solution.game().data.bunching.as_ref().map_or(1.0, |folded| folded.odds_of_board()),
        };
        Ok(Self {
            row: Row { board: solution.game().board().to_vec(), figures },
            lines,
            locks: solution.game().locks(),
        })
    }

    /// Gives the board its weight in the list. Its probability is then proportional to how likely the board is, given
    /// that the players hold hands of their ranges.
    ///
    /// A board is dealt from 48 cards, and not 52, to each pair of hands that it leaves. That matters only in a list
    /// with several streets: there a board that blocks an average share of the pairs counts by its weight, on any
    /// street.
    pub(super) fn weighted(mut self, weight: f64) -> Self {
        let Row { board, figures } = &mut self.row;
        let left = (0..board.len()).map(|dealt| (Card::COUNT - dealt) as f64);
        let likelier: f64 = left.map(|left| left / (left - 4.0)).product();
        figures.weight = weight;
        figures.probability = weight * figures.probability * likelier;
        self
    }
}

impl Report {
    /// Gives all rows the same lines, and probabilities that add up to 1.
    pub(super) fn assemble(boards: &[&SolvedBoard], spot: u32) -> Self {
        let mut lines: Vec<Line> = Vec::new();
        for line in boards.iter().flat_map(|board| &board.lines) {
            if !lines.contains(line) {
                lines.push(line.clone());
            }
        }
        lines.sort_by_key(|line| line.steps().len());
        let whole: f64 = boards.iter().map(|board| board.row.figures.probability).sum();
        let row = |board: &&SolvedBoard| {
            let own = || board.lines.iter().zip(&board.row.figures.frequencies);
            let frequency = |line| *own().find(|&(own, _)| own == line)?.1;
            let mut row = board.row.clone();
            row.figures.frequencies = lines.iter().map(frequency).collect();
            row.figures.probability /= whole;
            row
        };
        let rows = boards.iter().map(row).collect();
        Self { lines, rows, spot: Some(spot) }
    }
}
