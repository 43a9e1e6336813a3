//! Solves many games at once.

use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyList;
use regretta::{Solvable, solve_many_with};

use crate::call::{exception, watched_to_the_end};
use crate::job::Job;
use crate::solution::Solution;
use crate::spot::Spot;
use crate::tree::Tree;

#[pyfunction]
pub(crate) fn solve_spots(spots: Vec<Py<Spot>>, job: &Job, results: &Bound<'_, PyList>) -> PyResult<f64> {
    let spots: Vec<_> = spots.iter().map(|spot| spot.get().0.clone()).collect();
    solve(&spots, job, results)
}

#[pyfunction]
pub(crate) fn solve_trees(trees: Vec<Py<Tree>>, job: &Job, results: &Bound<'_, PyList>) -> PyResult<f64> {
    let trees: Vec<_> = trees.iter().map(|tree| tree.get().0.clone()).collect();
    solve(&trees, job, results)
}

/// Appends each game's solution or exception to `results`, where they outlive an interrupt. Returns the seconds that
/// the batch took to compile.
fn solve<G: Solvable>(games: &[G], job: &Job, results: &Bound<'_, PyList>) -> PyResult<f64> {
    let py = results.py();
    let mut compile_time = Duration::ZERO;
    let (solved, raised) = watched_to_the_end(py, |watch| {
        Ok(solve_many_with(games, &job.0.options(), &job.stop(), |progress| {
            compile_time = progress.compile_time;
            watch.poll()
        }))
    });
    for result in solved? {
        match result {
            Ok(solution) => results.append(Solution::from(solution.to_any()))?,
            Err(error) => results.append(exception(error).into_value(py))?,
        }
    }
    raised.map_or(Ok(compile_time.as_secs_f64()), Err)
}
