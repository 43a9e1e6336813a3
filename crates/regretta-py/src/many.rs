//! Solves many games at once.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::pythonize;
use regretta::Solvable;
use regretta::job::Event;

use crate::call::{exception, watched_to_the_end};
use crate::job::Job;
use crate::run::Listener;
use crate::solution::Solution;
use crate::source::AnyGame;

/// Puts each game's exception, or its solution and its seconds, into `results` under the game's key. There they outlive
/// an interrupt.
#[pyfunction]
pub(crate) fn solve_many(
    games: Vec<(usize, AnyGame)>,
    job: &Job,
    listener: Listener,
    results: &Bound<'_, PyDict>,
) -> PyResult<()> {
    let mut spots = Vec::new();
    let mut trees = Vec::new();
    for (key, game) in games {
        match game {
            AnyGame::Spot(spot) => spots.push((key, spot.get().0.clone())),
            AnyGame::Tree(tree) => trees.push((key, tree.get().0.clone())),
        }
    }
    solve(spots, job, &listener, results)?;
    solve(trees, job, &listener, results)
}

fn solve<G: Solvable>(
    games: Vec<(usize, G)>,
    job: &Job,
    listener: &Listener,
    results: &Bound<'_, PyDict>,
) -> PyResult<()> {
    let py = results.py();
    let (keys, games): (Vec<_>, Vec<_>) = games.into_iter().unzip();
    let (outcomes, raised) = watched_to_the_end(py, |watch| {
        Ok(job.0.solve_many(&games, |_, event| match event {
            Event::Warning(message) => listener.warn(message, watch),
            _ => listener.progress((), &job.0.cancel, watch),
        }))
    });
    for (key, outcome) in keys.into_iter().zip(outcomes?) {
        match outcome {
            Ok(outcome) => {
                results.set_item(key, (Solution::from(outcome.solution), pythonize(py, &outcome.seconds)?))?
            }
            Err(error) => results.set_item(key, exception(error).into_value(py))?,
        }
    }
    raised.map_or(Ok(()), Err)
}
