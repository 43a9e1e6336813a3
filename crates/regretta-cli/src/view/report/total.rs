//! Makes sure that the page, which adds up the rows again, comes to the report's own totals.

use std::collections::HashMap;

use super::{FREQUENCY, Figures, Flop, NUMBERS};

/// Places in [`NUMBERS`].
const WEIGHT: usize = 0;
const VALUES: [usize; 2] = [1, 2];
const EQUITIES: [usize; 2] = [3, 4];
/// How far a mean may be from the report's total, beyond the rounding of its own cells. It is a share of the pot for
/// a value, and of 1 for an equity.
const SLACK: f64 = 2e-4;

/// Refuses rows that have lost their shares of the totals, because `probability` was deleted or rounded. `total` is
/// the report's own row for them, if it still has one.
pub(super) fn check(flops: &[Flop], total: Option<&Figures>) -> Result<(), String> {
    let is_rounded_away = |flop: &Flop| flop.probability == Some(0.0) && flop.figures[WEIGHT].value > 0.0;
    if flops.iter().any(is_rounded_away) {
        return Err(
            "`probability` is rounded to 0 for some boards, and the totals go by it; save that column \
            with all its digits"
                .into(),
        );
    }
    // The total says nothing of a table from which rows were deleted.
    let total = total.filter(|total| has_every_row(flops, total));
    let difference = total.and_then(|total| difference(flops, total));
    let has_probability = flops[0].probability.is_some();
    let weights_will_do = flops.len() == 1 || total.is_some() && difference.is_none();
    if !has_probability && !weights_will_do {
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

fn has_every_row(flops: &[Flop], total: &Figures) -> bool {
    let weights = || flops.iter().map(|flop| flop.figures[WEIGHT].value);
    let missing = total[WEIGHT].value - weights().sum::<f64>();
    let lightest = weights().filter(|&weight| weight > 0.0).fold(f64::INFINITY, f64::min);
    missing.abs() <= total[WEIGHT].rounding.min(lightest / 100.0) + 1e-12 * total[WEIGHT].value
}

/// Describes the first mean of the rows that is not the one in `total`.
fn difference(flops: &[Flop], total: &Figures) -> Option<String> {
    let odds = |flop: &Flop| flop.probability.unwrap_or(flop.figures[WEIGHT].value);
    let sum: f64 = flops.iter().map(odds).sum();
    let pot: f64 = VALUES.iter().map(|&column| total[column].value.abs()).sum();
    let scales = VALUES.map(|column| (column, pot)).into_iter().chain(EQUITIES.map(|column| (column, 1.0)));
    for (column, scale) in scales {
        let mean = flops.iter().map(|flop| odds(flop) * flop.figures[column].value).sum::<f64>() / sum;
        // A cell with fewer digits than the others has only dropped its zeros.
        let cells = flops.iter().map(|flop| &flop.figures).chain([total]);
        let rounding = cells.map(|figures| figures[column].rounding).fold(f64::INFINITY, f64::min);
        let stated = total[column].value;
        if (mean - stated).abs() > 2.0 * rounding + SLACK * scale {
            let title = NUMBERS[column].0;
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
pub(super) fn complete_nodes(flops: &mut [Flop], lines: &[&str]) -> Result<(), String> {
    let mut nodes: HashMap<Option<&str>, Vec<usize>> = HashMap::new();
    for (index, line) in lines.iter().enumerate() {
        let before = line.rsplit_once(',').map(|(before, _)| before);
        if let Some(before) = before.filter(|before| !lines.contains(before)) {
            return Err(format!(
                "the report has no column `{FREQUENCY} {before}`, and the total of `{FREQUENCY} {line}` goes by \
                 it; put it back, or delete the columns of the replies too"
            ));
        }
        nodes.entry(before).or_default().push(index);
    }
    for (before, actions) in nodes {
        let before = lines.iter().position(|&line| Some(line) == before);
        for Flop { frequencies, .. } in &mut *flops {
            let is_reached = before.is_none_or(|before| frequencies[before].is_some_and(|share| share > 0.0));
            if is_reached && actions.iter().all(|&action| frequencies[action].is_none()) {
                for &action in &actions {
                    frequencies[action] = Some(0.0);
                }
            }
        }
    }
    Ok(())
}
