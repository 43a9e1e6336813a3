//! The rows of a report with their totals, and its CSV file.

use std::path::Path;

use regretta::StoppedBy;
use regretta::internal::boards::Frequency;
use regretta::internal::disk::{Draft, cannot_write};

use super::list::Board;
use super::row::{FIGURES, Figures, Row};

/// The column that tells one spot's table from another's. It has the checksum of the spot without its board.
pub(super) const SPOT: &str = "spot";
/// What stands for the board in the last row.
pub(super) const TOTAL: &str = "total";
const FREQUENCY: &str = "frequency: ";
const PROBABILITY: &str = "probability";

/// The columns before those of the frequencies.
fn first_columns() -> Vec<&'static str> {
    [&["board", "weight"][..], &FIGURES, &["iterations", "stopped_by"]].concat()
}

/// Whether a table has a report's columns, and none that somebody has added.
pub(super) fn is_heading(heading: &csv::StringRecord) -> bool {
    let first = first_columns();
    let is_own = |title: &str| title.starts_with(FREQUENCY) || title == PROBABILITY || title == SPOT;
    heading.iter().take(first.len()).eq(first.iter().copied()) && heading.iter().skip(first.len()).all(is_own)
}

pub(super) struct Table<'a> {
    pub rows: Vec<(&'a Board, &'a Row)>,
    /// Each row's share of the totals.
    probabilities: Vec<f64>,
    pub totals: Totals<'a>,
}

/// A mean over nothing is NaN.
pub(super) struct Totals<'a> {
    pub weight: f64,
    pub figures: Figures,
    pub iterations: u64,
    /// The target, unless something else stopped a board.
    pub stopped_by: String,
    /// Every line that some board has, with OOP's first.
    pub frequencies: Vec<(&'a str, f64)>,
}

impl<'a> Table<'a> {
    pub(super) fn new(rows: Vec<(&'a Board, &'a Row)>) -> Self {
        let mut probabilities: Vec<_> = rows.iter().map(|(board, row)| odds(board, row)).collect();
        let sum: f64 = probabilities.iter().sum();
        probabilities.iter_mut().for_each(|odds| *odds /= sum);
        let weighted = || rows.iter().map(|(_, row)| *row).zip(probabilities.iter().copied());

        let mut lines = Vec::new();
        for Frequency { line, .. } in rows.iter().flat_map(|(_, row)| &row.opening.frequencies) {
            if !lines.contains(&line.as_str()) {
                lines.push(line.as_str());
            }
        }
        lines.sort_by_key(|line| line.contains(','));
        // A board counts by how often play comes to the node on it, also if it lacks the action there.
        let frequency = |line: &'a str| {
            let at_node = weighted().filter_map(|(row, probability)| {
                let sibling = row.opening.frequencies.iter().find(|other| node(&other.line) == node(line))?;
                Some((share(row, line).unwrap_or(0.0), probability * sibling.reach))
            });
            (line, mean(at_node))
        };
        let target = StoppedBy::Target.to_string();
        let other_stop = rows.iter().map(|(_, row)| &row.stopped_by).filter(|&stop| *stop != target).max();
        let totals = Totals {
            weight: rows.iter().map(|(board, _)| board.weight).sum(),
            figures: std::array::from_fn(|column| mean(weighted().map(|(row, p)| (row.figures[column], p)))),
            iterations: rows.iter().map(|(_, row)| row.iterations).sum(),
            stopped_by: other_stop.unwrap_or(&target).clone(),
            frequencies: lines.into_iter().map(frequency).collect(),
        };
        Self { rows, probabilities, totals }
    }

    /// An older file is replaced only once this one is complete.
    pub(super) fn save(&self, path: &Path, spot: u32) -> regretta::Result<()> {
        let mut draft = Draft::new(path)?;
        self.write(csv::Writer::from_writer(&mut draft), spot).map_err(|cause| cannot_write(path, &cause))?;
        draft.commit()
    }

    fn write(&self, mut csv: csv::Writer<&mut Draft>, spot: u32) -> csv::Result<()> {
        let Totals { weight, figures, iterations, stopped_by, frequencies } = &self.totals;
        let first = first_columns().into_iter().map(String::from);
        let lines = frequencies.iter().map(|(line, _)| format!("{FREQUENCY}{line}"));
        csv.write_record(first.chain(lines).chain([PROBABILITY.into(), SPOT.into()]))?;

        let mut record = |name: String, weight, figures: Figures, ending: [String; 2], shares: Vec<f64>| {
            let start = [name, cell(weight)].into_iter().chain(figures.map(cell));
            csv.write_record(
                start.chain(ending).chain(shares.into_iter().map(cell)).chain([spot.to_string()]),
            )
        };
        for ((board, row), &probability) in self.rows.iter().zip(&self.probabilities) {
            let shares = frequencies.iter().map(|(line, _)| share(row, line).unwrap_or(f64::NAN));
            let ending = [row.iterations.to_string(), row.stopped_by.clone()];
            record(board.name(), board.weight, row.figures, ending, shares.chain([probability]).collect())?;
        }
        let shares = frequencies.iter().map(|&(_, share)| share).chain([1.0]).collect();
        record(TOTAL.into(), *weight, *figures, [iterations.to_string(), stopped_by.clone()], shares)?;
        Ok(csv.flush()?)
    }
}

/// Proportional to how likely the board is, given that the players hold hands of their ranges.
///
/// A board is dealt from 48 cards, and not 52, to each pair of hands that it leaves. That matters only in a list with
/// several streets: there a board that blocks an average share of the pairs counts by its weight, on any street.
fn odds(board: &Board, row: &Row) -> f64 {
    let likelier = (0..board.cards.len()).map(|dealt| (52 - dealt) as f64 / (48 - dealt) as f64);
    board.weight * row.opening.matchups * likelier.product::<f64>()
}

fn share(row: &Row, line: &str) -> Option<f64> {
    row.opening.frequencies.iter().find(|frequency| frequency.line == line).map(|frequency| frequency.share)
}

/// A line without its last action.
fn node(line: &str) -> &str {
    line.rsplit_once(',').map_or("", |(node, _)| node)
}

/// Of numbers with their weights.
fn mean(terms: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (sum, total) = terms.fold((0.0, 0.0), |(sum, total), (x, weight)| (sum + weight * x, total + weight));
    sum / total
}

fn cell(number: f64) -> String {
    if number.is_nan() { String::new() } else { number.to_string() }
}
