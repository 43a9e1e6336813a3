//! A policy for a game tree, as Python hands it over.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use regretta::{AnySolution, GameTree, Infoset, Policy};

use crate::solution::Solution;

pub(crate) enum TreePolicy {
    Solved(regretta::Solution),
    /// The probabilities at each infoset.
    Answers(Vec<Vec<f64>>),
}

impl<'py> FromPyObject<'_, 'py> for TreePolicy {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match object.cast::<Solution>().map(|solution| solution.get().any.clone()) {
            Ok(AnySolution::Tree(solution)) => Ok(Self::Solved(solution)),
            Ok(AnySolution::Spot(_)) => {
                Err(PyTypeError::new_err("the solution of a hold'em spot is no policy for this game"))
            }
            Err(_) => object.extract().map(Self::Answers),
        }
    }
}

impl TreePolicy {
    pub(crate) fn asked(&self) -> impl Policy<GameTree> + '_ {
        Either(match self {
            Self::Solved(solution) => Box::new(solution.policy()),
            Self::Answers(answers) => Box::new(|infoset: Infoset<'_>| answers[infoset.index()].clone()),
        })
    }
}

struct Either<'a>(Box<dyn Policy<GameTree> + 'a>);

impl Policy<GameTree> for Either<'_> {
    fn probabilities(&mut self, infoset: Infoset<'_>) -> regretta::Result<Vec<f64>> {
        self.0.probabilities(infoset)
    }
}
