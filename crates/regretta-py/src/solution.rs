//! A solution of either kind of game.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use regretta::internal::EitherSolution;
use regretta::{AnySolution, GameTree, Player, SaveOptions, holdem};

use crate::call::{abandonable, released, watched};
use crate::fork::Calls;
use crate::game::AnyGame;
use crate::options::{Options, Stop};
use crate::records::{Evaluation, InfosetStrategy, Node};
use crate::spot::Spot;
use crate::table::{self, Export};
use crate::tree::Tree;

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Solution(pub Arc<EitherSolution>, pub Calls);

/// Evaluates one expression for whichever kind of solution this is.
macro_rules! either {
    ($any:expr, $solution:ident => $body:expr) => {
        match &*$any.0 {
            EitherSolution::Tree($solution) => $body,
            EitherSolution::Spot($solution) => $body,
        }
    };
}

#[derive(IntoPyObject)]
struct Report {
    iterations: u64,
    stopped_by: String,
    values: Vec<f64>,
    best_response_values: Vec<f64>,
    nash_conv: f64,
    exploitability: f64,
    rule: String,
    updates: String,
    strategy: String,
    precision: String,
    device: String,
}

#[pymethods]
impl Solution {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf, options: &Options) -> PyResult<Self> {
        let limits = options.0.limits;
        abandonable(py, move || EitherSolution::load(path, &limits)).map(Self::from)
    }

    fn save(
        &self,
        py: Python<'_>,
        path: PathBuf,
        strategy_only: bool,
        no_rivers: bool,
        overwrite: bool,
    ) -> PyResult<()> {
        let mut options = SaveOptions::default();
        options.strategy_only = strategy_only;
        options.no_rivers = no_rivers;
        options.overwrite = overwrite;
        let _call = self.1.begin()?;
        released(py, || either!(self, solution => solution.save_with(path, &options)))
    }

    fn game(&self, py: Python<'_>) -> PyResult<AnyGame> {
        match &*self.0 {
            EitherSolution::Tree(solution) => Py::new(py, Tree(solution.game().clone())).map(AnyGame::Tree),
            EitherSolution::Spot(solution) => Py::new(py, Spot(solution.game().clone())).map(AnyGame::Spot),
        }
    }

    fn options(&self) -> Options {
        Options(either!(self, solution => solution.options()))
    }

    fn guarantees_equilibrium(&self) -> bool {
        either!(self, solution => solution.guarantees_equilibrium())
    }

    fn remaining(&self) -> Option<Stop> {
        either!(self, solution => solution.remaining()).map(Stop)
    }

    fn report(&self) -> Report {
        either!(self, solution => Report {
            iterations: solution.iterations(),
            stopped_by: solution.stopped_by().to_string(),
            values: solution.values().to_vec(),
            best_response_values: solution.best_response_values().to_vec(),
            nash_conv: solution.nash_conv(),
            exploitability: solution.exploitability(),
            rule: solution.rule().to_string(),
            updates: solution.updates().to_string(),
            strategy: solution.strategy().to_string(),
            precision: solution.precision().to_string(),
            device: solution.device().to_string(),
        })
    }

    fn warnings(&self) -> &[String] {
        either!(self, solution => solution.warnings())
    }

    fn history(&self) -> Vec<Evaluation> {
        either!(self, solution => solution.history()).iter().map(Evaluation::from).collect()
    }

    fn export(&self, py: Python<'_>, path: PathBuf, export: &Export, overwrite: bool) -> PyResult<()> {
        let mut export = export.0.clone();
        export.overwrite = overwrite;
        let _call = self.1.begin()?;
        watched(py, |watch| either!(self, solution => solution.export_with(path, &export, || watch.poll())))
    }

    fn table(&self, py: Python<'_>, export: &Export) -> PyResult<Vec<table::Column>> {
        let _call = self.1.begin()?;
        either!(self, solution => table::collect(py, solution, &export.0))
    }

    fn infosets(&self, py: Python<'_>) -> PyResult<Vec<InfosetStrategy>> {
        self.ask_tree(py, |solution| Ok(solution.infosets().map(InfosetStrategy::from).collect()))
    }

    fn frequencies(&self, py: Python<'_>) -> PyResult<Vec<Vec<f64>>> {
        self.ask_tree(py, |solution| Ok(solution.infosets().map(|at| at.frequencies().to_vec()).collect()))
    }

    fn infoset(&self, py: Python<'_>, name: String, player: Option<usize>) -> PyResult<InfosetStrategy> {
        self.ask_tree(py, move |solution| solution.infoset(&name, player.map(Player)).map(Into::into))
    }

    fn infoset_at(&self, py: Python<'_>, line: String) -> PyResult<InfosetStrategy> {
        self.ask_tree(py, move |solution| solution.infoset_at(&line).map(InfosetStrategy::from))
    }

    fn node(&self, py: Python<'_>, line: String) -> PyResult<Node> {
        let solution = self.spot()?.clone();
        abandonable(py, self.1.around(move || solution.node(&line).map(Node::from))?)
    }

    fn equity(&self) -> PyResult<Vec<f64>> {
        Ok(self.spot()?.equity().to_vec())
    }

    fn root_strategy(&self) -> PyResult<(Vec<String>, Vec<f64>)> {
        let (mut hands, mut strategy) = (Vec::new(), Vec::new());
        for (combo, probabilities) in self.spot()?.root_strategy() {
            hands.push(combo.to_string());
            strategy.extend_from_slice(probabilities);
        }
        Ok((hands, strategy))
    }
}

impl Solution {
    fn ask_tree<T: Send + 'static>(
        &self,
        py: Python<'_>,
        question: impl FnOnce(&regretta::Solution<GameTree>) -> regretta::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let any = self.0.clone();
        let ask = self.1.around(move || match &*any {
            EitherSolution::Tree(solution) => question(solution).map(Some),
            EitherSolution::Spot(_) => Ok(None),
        })?;
        let answer = abandonable(py, ask)?;
        answer.ok_or_else(|| PyTypeError::new_err("a hold'em spot has no named infosets; ask for a `node`"))
    }

    fn spot(&self) -> PyResult<&regretta::Solution<holdem::Spot>> {
        match &*self.0 {
            EitherSolution::Spot(solution) => Ok(solution),
            EitherSolution::Tree(_) => Err(PyTypeError::new_err(
                "only a hold'em spot has nodes; ask for an `infoset` or `infoset_at`",
            )),
        }
    }
}

impl From<EitherSolution> for Solution {
    fn from(solution: EitherSolution) -> Self {
        Self(Arc::new(solution), Calls::default())
    }
}

#[pyfunction]
pub(crate) fn is_solution_file(path: PathBuf) -> bool {
    AnySolution::is_solution_file(path)
}
