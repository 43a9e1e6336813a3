//! Solves many situations, and keeps only the values at their roots.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Situation;
use crate::holdem::{Spot, SpotConfig};
use crate::solver::Series;
use crate::{ErrorKind, Options, Result, Solution, Stop, StoppedBy, Target};

/// What a [`Situation`] is worth to each hand, and how well it was solved.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct CounterfactualValues {
    /// For OOP and for IP, a value for each of the 1,326 combos, in the order of [`Combo::all`](crate::holdem::Combo::all).
    ///
    /// A combo's value is a sum over the opponent's combos that share no card with it or with the board. Each adds its
    /// weight, as it was given, times the chips that the combo expects against it: those that it takes from the pot, less
    /// those that it still puts in. Nothing is normalised. A combo that the board blocks has 0.
    ///
    /// The opponent plays the solved strategy, and the combo its best response, within any locks. So a combo of weight 0
    /// is valued like any other.
    pub values: [Vec<f64>; 2],
    /// That of the solved strategy, in chips.
    pub exploitability: f64,
    /// The same in per cent of the situation's pot.
    pub exploitability_pct_pot: f64,
    /// The iterations that were done.
    pub iterations: u64,
    /// What ended the solve.
    pub stopped_by: StoppedBy,
    /// What the user should hear of, though the solve went on.
    pub warnings: Vec<String>,
}

/// Solves each of the `situations`, and returns the results in order. One situation's error costs no other its values.
///
/// Each takes the sizes, the rake, the edits, the locks and the leaks of `betting`, whose board, pot, stacks and ranges are not
/// used. A leak that fits no decision of a situation is left out there.
///
/// They run side by side as in [`solve_many`](crate::solve_many), and rivers on a GPU share their launches. Each solution
/// is dropped once it is read.
///
/// # Errors
///
/// If the target is not valid, a GPU that was asked for cannot be used, or no thread can be started. A situation has an
/// error of its own if it is no valid spot or is past the limits, or if `betting` is a subgame, names lines and starts
/// on another street, or has locks or leaks in chips and another pot or stack.
pub fn counterfactual_values(
    betting: &SpotConfig,
    situations: &[Situation],
    options: &Options,
    stop: &Stop,
) -> Result<Vec<Result<CounterfactualValues>>> {
    let mut results = Vec::with_capacity(situations.len());
    let situation = |index: usize| Ok(situations[index].clone());
    counterfactual_values_with(betting, situations.len(), situation, options, stop, |result| {
        results.extend(result);
        ControlFlow::Continue(())
    })?;
    results.sort_unstable_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// As [`counterfactual_values`], for `count` situations that need not be in memory together.
///
/// `situation` gives the one with an index. It is called on any thread, and may be asked for the same one again.
///
/// `watch` is called on this thread with each index and its result as they come, and with `None` about twenty times a
/// second while none does. After it breaks it still gets those that were finished, and the others are given up.
///
/// # Errors
///
/// As for [`counterfactual_values`].
pub fn counterfactual_values_with(
    betting: &SpotConfig,
    count: usize,
    situation: impl Fn(usize) -> Result<Situation> + Sync,
    options: &Options,
    stop: &Stop,
    mut watch: impl FnMut(Option<(usize, Result<CounterfactualValues>)>) -> ControlFlow<()>,
) -> Result<()> {
    stop.target.map(Target::checked).transpose()?;
    let build = |&index: &usize| situation(index)?.into_spot(betting, &options.limits);

    // The first valid spot stands for all in the choice of the device.
    let mut first = 0;
    let sample = loop {
        if first == count {
            return Ok(());
        }
        match build(&first) {
            Ok(spot) => break spot,
            Err(error) if watch(Some((first, Err(error.clone())))).is_break() => return Ok(()),
            Err(_) => first += 1,
        }
    };
    let series = Series::new(options, stop, &sample, count - first)?;

    let is_cancelled = AtomicBool::new(false);
    let read = |_: &usize, solution: &Solution<Spot>| {
        Ok(CounterfactualValues {
            values: solution.best_responses(&|| is_cancelled.load(Ordering::Relaxed))?,
            exploitability: solution.exploitability(),
            exploitability_pct_pot: solution.exploitability_pct_pot(),
            iterations: solution.iterations(),
            stopped_by: solution.stopped_by(),
            warnings: solution.warnings().iter().cloned().chain(series.warning().map(String::from)).collect(),
        })
    };
    let indices: Vec<_> = (first..count).collect();
    // Only a built spot shows whether it is a river, so each is offered to the waves.
    let may_be_river = |_: &usize| true;
    series.solve(&indices, may_be_river, build, read, |result| {
        let flow = match result {
            Some((_, Err(error))) if error.kind() == ErrorKind::Interrupted => watch(None),
            result => watch(result.map(|(&index, result)| (index, result))),
        };
        is_cancelled.fetch_or(flow.is_break(), Ordering::Relaxed);
        flow
    })
}
