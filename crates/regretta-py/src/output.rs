//! The file that a run saves to.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use regretta::internal::EitherSolution;
use regretta::internal::output::{self, Origin};
use regretta::{Precision, SaveOptions, Solvable};

use crate::call::{exception, released};
use crate::game::AnyGame;
use crate::options::Options;
use crate::solution::Solution;

/// It is `None` once it is closed, which Python does without waiting for the last reference to go.
#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Output(Mutex<Option<Arc<output::Output>>>);

/// The iterations and the precision of a solver or a solution.
type Reached = Option<(u64, Precision)>;

#[pymethods]
impl Output {
    #[new]
    fn new(py: Python<'_>, path: PathBuf, game: AnyGame, overwrite: bool) -> PyResult<Self> {
        let mut options = SaveOptions::default();
        options.overwrite = overwrite;
        let output = released(py, || match &game {
            AnyGame::Tree(tree) => output::Output::claim(&path, &tree.get().0, options),
            AnyGame::Spot(spot) => output::Output::claim(&path, &spot.get().0, options),
        })?;
        Ok(Self(Mutex::new(Some(Arc::new(output)))))
    }

    /// The file's solution, if a solve of `game` that has `reached` so far is to continue that instead.
    fn to_continue(
        &self,
        py: Python<'_>,
        game: AnyGame,
        reached: Option<(u64, String)>,
        options: &Options,
    ) -> PyResult<Option<Solution>> {
        let reached = match reached {
            Some((iterations, precision)) => Some((iterations, precision.parse().map_err(exception)?)),
            None => None,
        };
        let output = self.claimed()?;
        let options = &options.0;
        let further = released(py, || match &game {
            AnyGame::Tree(tree) => {
                Ok(output.to_continue(origin(&tree.get().0, reached), options)?.map(EitherSolution::Tree))
            }
            AnyGame::Spot(spot) => {
                Ok(output.to_continue(origin(&spot.get().0, reached), options)?.map(EitherSolution::Spot))
            }
        })?;
        Ok(further.map(Solution::from))
    }

    fn close(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

impl Output {
    pub(crate) fn claimed(&self) -> PyResult<Arc<output::Output>> {
        let output = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        output.ok_or_else(|| PyValueError::new_err("the output is closed"))
    }
}

fn origin<G: Solvable>(game: &G, reached: Reached) -> Origin<'_, G> {
    match reached {
        Some((iterations, precision)) => Origin::Solver { game, iterations, precision },
        None => Origin::Game(game),
    }
}
