//! Solves many games at once.

use pyo3::prelude::*;
use regretta::Solvable;
use regretta::internal::{Batch, EitherSolution};

use crate::call::{exception, watched};
use crate::options::{Options, Stop};
use crate::solution::Solution;
use crate::spot::Spot;
use crate::tree::Tree;

/// Each game's solution or exception, and the seconds that the batch took to compile.
type Results = (Vec<Py<PyAny>>, f64);

#[pyfunction]
pub(crate) fn solve_spots(
    py: Python<'_>,
    spots: Vec<Py<Spot>>,
    options: &Options,
    stop: &Stop,
) -> PyResult<Results> {
    let spots: Vec<_> = spots.iter().map(|spot| spot.get().0.clone()).collect();
    solve(py, &spots, options, stop, EitherSolution::Spot)
}

#[pyfunction]
pub(crate) fn solve_trees(
    py: Python<'_>,
    trees: Vec<Py<Tree>>,
    options: &Options,
    stop: &Stop,
) -> PyResult<Results> {
    let trees: Vec<_> = trees.iter().map(|tree| tree.get().0.clone()).collect();
    solve(py, &trees, options, stop, EitherSolution::Tree)
}

fn solve<G: Solvable>(
    py: Python<'_>,
    games: &[G],
    options: &Options,
    stop: &Stop,
    any: fn(regretta::Solution<G>) -> EitherSolution,
) -> PyResult<Results> {
    let (results, compiling) =
        watched(py, |watch| Ok(Batch::new(&options.0).solve(games, &stop.0, |_| watch.poll())))?;
    let objects = results.into_iter().map(|result| match result {
        Ok(solution) => Py::new(py, Solution::from(any(solution))).map(Py::into_any),
        Err(error) => Ok(exception(error).into_value(py).into_any()),
    });
    Ok((objects.collect::<PyResult<_>>()?, compiling.as_secs_f64()))
}
