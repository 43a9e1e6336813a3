//! Solves many games at once.

use pyo3::prelude::*;
use pyo3::types::PyList;
use regretta::Solvable;
use regretta::internal::{Batch, EitherSolution};

use crate::call::{exception, watched_to_the_end};
use crate::options::{Options, Stop};
use crate::solution::Solution;
use crate::spot::Spot;
use crate::tree::Tree;

#[pyfunction]
pub(crate) fn solve_spots(
    spots: Vec<Py<Spot>>,
    options: &Options,
    stop: &Stop,
    results: &Bound<'_, PyList>,
) -> PyResult<f64> {
    let spots: Vec<_> = spots.iter().map(|spot| spot.get().0.clone()).collect();
    solve(&spots, options, stop, results, EitherSolution::Spot)
}

#[pyfunction]
pub(crate) fn solve_trees(
    trees: Vec<Py<Tree>>,
    options: &Options,
    stop: &Stop,
    results: &Bound<'_, PyList>,
) -> PyResult<f64> {
    let trees: Vec<_> = trees.iter().map(|tree| tree.get().0.clone()).collect();
    solve(&trees, options, stop, results, EitherSolution::Tree)
}

/// Appends each game's solution or exception to `results`, where they outlive an interrupt. Returns the seconds that
/// the batch took to compile.
fn solve<G: Solvable>(
    games: &[G],
    options: &Options,
    stop: &Stop,
    results: &Bound<'_, PyList>,
    any: fn(regretta::Solution<G>) -> EitherSolution,
) -> PyResult<f64> {
    let py = results.py();
    let (solved, raised) =
        watched_to_the_end(py, |watch| Ok(Batch::new(&options.0).solve(games, &stop.0, |_| watch.poll())));
    let (solved, compiling) = solved?;
    for result in solved {
        match result {
            Ok(solution) => results.append(Solution::from(any(solution)))?,
            Err(error) => results.append(exception(error).into_value(py))?,
        }
    }
    raised.map_or(Ok(compiling.as_secs_f64()), Err)
}
