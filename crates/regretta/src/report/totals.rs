//! What the rows of a report come to together.
//!
//! A mean goes by each row's probability. The mean of a frequency also goes by the reach of its node. Say that two
//! boards are equally likely, OOP bets 75% on one and 25% on the other, and IP calls always on the first and never on
//! the second. Then three of four bets are called, so the total of `bet, call` is 75% and not 50%.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::{ClassFigures, Figures, Report, Row};
use crate::StoppedBy;
use crate::holdem::Line;

/// What some rows of a report come to together.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// How many rows there are.
    pub boards: usize,
    /// Their sums and means.
    #[serde(flatten)]
    pub figures: Figures,
}

impl Report {
    /// Adds up all rows, as the table's last row does.
    pub fn totals(&self) -> Totals {
        let mut totals = self.totals_where(|_| true);
        totals.figures.probability = 1.0;
        totals
    }

    /// Adds up the rows that `keep` accepts. The total `probability` says how likely it is that one of them comes.
    pub fn totals_where(&self, mut keep: impl FnMut(&Row) -> bool) -> Totals {
        self.totals_of(&self.rows.iter().filter(|row| keep(row)).collect::<Vec<_>>())
    }

    pub(super) fn totals_of(&self, kept: &[&Row]) -> Totals {
        let rows: Vec<&Figures> = kept.iter().map(|row| &row.figures).collect();
        // The rows of one board's run-outs come from one solve.
        let mut solves = HashSet::new();
        let first_of_solves =
            kept.iter().filter(|row| self.node.dealt() == 0 || solves.insert(self.solved_board(row)));
        let iterations = first_of_solves.map(|row| row.figures.iterations).fold(0, u64::saturating_add);
        let mean_of =
            |figure: fn(&Figures) -> f64| mean(rows.iter().map(|row| (figure(row), row.probability)));
        let target = StoppedBy::Target.to_string();
        let other_stop = rows.iter().map(|row| &row.stopped_by).filter(|&stop| *stop != target).max();
        let whole = sum(self.rows.iter().map(|row| row.figures.probability));
        let figures = Figures {
            weight: sum(rows.iter().map(|row| row.weight)),
            values: [mean_of(|row| row.values[0]), mean_of(|row| row.values[1])],
            equity: [mean_of(|row| row.equity[0]), mean_of(|row| row.equity[1])],
            eqr: [0, 1].map(|player| total_realisation(&rows, player)),
            // A row's probability is that of its board times its reach.
            reach: 1.0 / mean_of(|row| 1.0 / row.reach),
            exploitability: mean_of(|row| row.exploitability),
            exploitability_pct_pot: mean_of(|row| row.exploitability_pct_pot),
            iterations,
            stopped_by: other_stop.unwrap_or(&target).clone(),
            frequencies: total_frequencies(&self.lines, &rows),
            classes: total_classes(&rows),
            probability: sum(rows.iter().map(|row| row.probability)) / whole,
        };
        Totals { boards: rows.len(), figures }
    }
}

/// A decision at which some lines of a report end. Lines are given by their index.
pub(super) struct Node {
    /// The line that leads to the decision, which is empty at the root.
    pub line: Line,
    /// Those of the report's lines that are played on the way, from the root on.
    pub path: Vec<usize>,
    /// The lines that end with an action of the decision.
    pub actions: Vec<usize>,
}

/// Groups lines by the decision at which their last action is taken.
pub(super) fn nodes(lines: &[Line]) -> Vec<Node> {
    let start = |line: &Line, steps: usize| -> Line { line.steps()[..steps].iter().copied().collect() };
    let indices: HashMap<String, usize> = lines.iter().map(Line::to_string).zip(0..).collect();
    let mut nodes = Vec::new();
    let mut places = HashMap::new();
    for (index, line) in lines.iter().enumerate() {
        let depth = line.steps().len().saturating_sub(1);
        let before = start(line, depth);
        let place = *places.entry(before.to_string()).or_insert_with(|| {
            let path = (1..=depth).filter_map(|steps| indices.get(&start(line, steps).to_string()).copied());
            nodes.push(Node { line: before, path: path.collect(), actions: Vec::new() });
            nodes.len() - 1
        });
        nodes[place].actions.push(index);
    }
    nodes
}

/// A board that has a node and lacks one of its actions counts as never taking that action.
fn total_frequencies(lines: &[Line], rows: &[&Figures]) -> Vec<Option<f64>> {
    let frequency = |row: &Figures, line: usize| row.frequencies[line].unwrap_or(0.0);
    let mut totals = vec![None; lines.len()];
    for node in nodes(lines) {
        let with_node =
            rows.iter().filter(|row| node.actions.iter().any(|&line| row.frequencies[line].is_some()));
        let reach = |row: &Figures| node.path.iter().map(|&line| frequency(row, line)).product::<f64>();
        let weighted: Vec<_> = with_node.map(|&row| (row, row.probability * reach(row))).collect();
        for &line in &node.actions {
            let total = mean(weighted.iter().map(|&(row, weight)| (frequency(row, line), weight)));
            totals[line] = if total.is_nan() { None } else { Some(total) };
        }
    }
    totals
}

/// The pot is the same in every row, so a row's share of it goes by its equity.
fn total_realisation(rows: &[&Figures], player: usize) -> Option<f64> {
    let terms = rows.iter().filter_map(|row| Some((row.eqr[player]?, row.probability * row.equity[player])));
    Some(mean(terms)).filter(|total| !total.is_nan())
}

/// A class's frequency is the mean over the times that the player holds such a hand.
fn total_classes(rows: &[&Figures]) -> Vec<ClassFigures> {
    let total = |(class, first): (usize, &ClassFigures)| {
        let own = || rows.iter().map(move |row| (&row.classes[class], row.probability));
        let frequency = |action: usize| {
            let terms = own()
                .map(|(own, probability)| (own.frequencies[action].unwrap_or(0.0), probability * own.share));
            Some(mean(terms)).filter(|total| !total.is_nan())
        };
        let share = mean(own().map(|(own, probability)| (own.share, probability)));
        ClassFigures { share, frequencies: (0..first.frequencies.len()).map(frequency).collect() }
    };
    rows.first().map_or_else(Vec::new, |first| first.classes.iter().enumerate().map(total).collect())
}

/// Unlike that of `Iterator::sum`, the sum of nothing is a positive zero.
fn sum(terms: impl Iterator<Item = f64>) -> f64 {
    terms.fold(0.0, |sum, term| sum + term)
}

/// Takes the mean of numbers, each with its weight.
fn mean(terms: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    sum(terms.clone().map(|(number, weight)| weight * number)) / sum(terms.map(|(_, weight)| weight))
}
