//! A game tree as flat arrays.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use regretta::{AnySolution, Player, sequences};

use crate::call::{abandonable, borrowed_numbers, released};
use crate::options::Options;
use crate::policy::TreePolicy;
use crate::records;
use crate::solution::Solution;
use crate::tree::Tree;

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct SequenceForm(sequences::SequenceForm);

type Array<'py> = Bound<'py, PyByteArray>;

fn array<'py>(py: Python<'py>, numbers: &[f64]) -> Array<'py> {
    PyByteArray::new(py, bytemuck::cast_slice(numbers))
}

/// Python has checked the lengths of the arrays and the players.
#[pymethods]
impl SequenceForm {
    #[new]
    fn new(py: Python<'_>, tree: &Tree, options: &Options) -> PyResult<Self> {
        let (tree, limits) = (tree.0.clone(), options.0.limits);
        abandonable(py, move || sequences::SequenceForm::new(&tree, &limits)).map(Self)
    }

    /// Returns where each player's sequences end.
    fn ends(&self) -> Vec<usize> {
        (0..self.0.game().player_names().len())
            .map(|player| self.0.sequences_of(Player(player)).end)
            .collect()
    }

    /// Returns where each infoset's sequences start.
    fn firsts(&self) -> Vec<usize> {
        (0..self.0.game().infosets().len()).map(|infoset| self.0.sequences_at(infoset).start).collect()
    }

    /// A root has -1.
    fn parents(&self) -> Vec<i64> {
        self.0.parents().into_iter().map(|parent| parent.map_or(-1, |parent| parent as i64)).collect()
    }

    /// Calls the method that has this name.
    fn sweep<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        numbers: &[u8],
        player: Option<usize>,
    ) -> PyResult<Array<'py>> {
        type Form = sequences::SequenceForm;
        let sweep: fn(&Form, &[f64], Option<Player>) -> Vec<f64> = match name {
            "normalise" => Form::normalise,
            "totals" => Form::totals,
            "reach" => Form::reach,
            "gradient" => Form::gradient,
            "values" => Form::values,
            "regrets" => Form::regrets,
            "best_response" => Form::best_response,
            _ => return Err(PyValueError::new_err(format!("there is no sweep `{name}`"))),
        };
        Ok(array(py, &released(py, || Ok(sweep(&self.0, &borrowed_numbers(numbers), player.map(Player))))?))
    }

    fn strategy<'py>(&self, py: Python<'py>, policy: TreePolicy) -> PyResult<Array<'py>> {
        Ok(array(py, &released(py, || self.0.strategy(policy.asked()))?))
    }

    fn evaluate<'py>(&self, py: Python<'py>, strategy: &[u8]) -> PyResult<Bound<'py, PyAny>> {
        records::evaluation(py, &released(py, || self.0.evaluate(&borrowed_numbers(strategy)))?)
    }

    fn solution(&self, py: Python<'_>, strategy: &[u8], options: &Options) -> PyResult<Solution> {
        Ok(released(py, || self.0.solution(&borrowed_numbers(strategy), &options.0))?.to_any().into())
    }

    /// Returns the regrets, the sums and the strategy.
    fn arrays<'py>(&self, py: Python<'py>, solution: &Solution) -> PyResult<[Array<'py>; 3]> {
        let _call = solution.calls.begin()?;
        let AnySolution::Tree(solution) = &solution.any else {
            return Err(PyTypeError::new_err("the solution of a hold'em spot has no arrays over sequences"));
        };
        let state = released(py, || self.0.arrays(solution))?;
        Ok([&state.regrets, &state.sums, &state.strategy].map(|numbers| array(py, numbers)))
    }
}
