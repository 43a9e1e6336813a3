//! Makes sure that the rows of a table that was read still add up to the report's own totals.

use super::{FREQUENCY, NUMBERS, PerNumber, numbers};
use crate::disk::sheet::Number;
use crate::report::totals::nodes;
use crate::report::{Report, Row};

// Places in `NUMBERS`.
const WEIGHT: usize = 0;
const VALUES: [usize; 2] = [1, 2];
const EQUITIES: [usize; 2] = [3, 4];
/// How far a mean may be from the table's total, beyond the rounding of its own cells. It is a share of the pot for a
/// value, and of 1 for an equity.
const SLACK: f64 = 2e-4;

/// Refuses rows that have lost their shares of the totals, because `probability` was deleted or rounded. `total` is
/// the table's own row of totals, if it still has one. `roundings` are the finest of each column's other cells.
pub(super) fn probabilities(
    report: &Report,
    has_column: bool,
    total: Option<&PerNumber<Number>>,
    roundings: &PerNumber<f64>,
) -> Result<(), String> {
    let is_rounded_away = |row: &Row| row.figures.probability == 0.0 && row.figures.weight > 0.0;
    if has_column && report.rows.iter().any(is_rounded_away) {
        return Err(
            "`probability` is rounded to 0 for some boards, and the totals go by it; save that column \
            with all its digits"
                .into(),
        );
    }
    // The total says nothing of a table from which rows were deleted.
    let total = total.filter(|total| has_every_row(&report.rows, total[WEIGHT]));
    let difference = total.and_then(|total| difference(report, total, roundings));
    let weights_will_do = report.rows.len() == 1 || total.is_some() && difference.is_none();
    if !has_column && !weights_will_do {
        return Err(
            "the report has no column `probability`, and the totals go by it; put it back, or for means \
            by `weight` add one with each weight divided by their sum and delete the row `total`"
                .into(),
        );
    }
    match difference {
        Some(difference) => Err(format!(
            "{difference}, so `probability` was rounded or other cells were changed; save the table with all its \
             digits, or delete the row `total` to view it as it is"
        )),
        None => Ok(()),
    }
}

fn has_every_row(rows: &[Row], total_weight: Number) -> bool {
    let weights = || rows.iter().map(|row| row.figures.weight);
    let missing = total_weight.value - weights().sum::<f64>();
    let lightest = weights().filter(|&weight| weight > 0.0).fold(f64::INFINITY, f64::min);
    missing.abs() <= total_weight.rounding.min(lightest / 100.0) + 1e-12 * total_weight.value
}

/// Describes the first mean of the rows that is not the one in `total`.
fn difference(report: &Report, total: &PerNumber<Number>, roundings: &PerNumber<f64>) -> Option<String> {
    let means = numbers(&report.totals().figures);
    let pot: f64 = VALUES.iter().map(|&column| total[column].value.abs()).sum();
    for column in VALUES.into_iter().chain(EQUITIES) {
        let scale = if VALUES.contains(&column) { pot } else { 1.0 };
        let rounding = roundings[column].min(total[column].rounding);
        let mean = means[column];
        let stated = total[column].value;
        if (mean - stated).abs() > 2.0 * rounding + SLACK * scale {
            let (title, _) = NUMBERS[column];
            return Some(format!(
                "the rows have a mean `{title}` of {mean:.4}, and their total has {stated:.4}"
            ));
        }
    }
    None
}

/// A frequency's total counts each board on which play comes to its node, by how often it does. So the column of the
/// action before the node must be there. And a board whose own actions at the node were all deleted gets zeros, since
/// a row of empty cells would say that it has no such node.
pub(super) fn complete_nodes(report: &mut Report) -> Result<(), String> {
    let Report { lines, rows, .. } = report;
    for node in nodes(lines) {
        let before = node.path.last().copied().filter(|&line| lines[line] == node.line);
        if before.is_none() && !node.line.is_empty() {
            return Err(format!(
                "the report has no column `{FREQUENCY} {}`, and the total of `{FREQUENCY} {}` goes by it; put it \
                 back, or delete the columns of the replies too",
                node.line, lines[node.actions[0]]
            ));
        }
        for row in rows.iter_mut() {
            let frequencies = &mut row.figures.frequencies;
            let is_reached = before.is_none_or(|before| frequencies[before].is_some_and(|share| share > 0.0));
            if is_reached && node.actions.iter().all(|&action| frequencies[action].is_none()) {
                for &action in &node.actions {
                    frequencies[action] = Some(0.0);
                }
            }
        }
    }
    Ok(())
}
