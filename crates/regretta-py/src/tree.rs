//! A game tree.

use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use regretta::{GameTree, History, Player};

use crate::call::{abandonable, names, numbers, released};
use crate::matrix::Matrix;
use crate::options::Options;
use crate::records::{self, Frequencies, borrowed};
use crate::{matching, rules};

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Tree(pub GameTree);

#[pymethods]
impl Tree {
    #[staticmethod]
    fn from_rules(rules: &Bound<'_, PyAny>, options: &Options) -> PyResult<Self> {
        rules::build(rules, &options.0.limits).map(Self)
    }

    #[staticmethod]
    fn from_matrix(py: Python<'_>, shape: Vec<usize>, payoffs: &[u8], options: &Options) -> PyResult<Self> {
        let matrix = Matrix { shape, payoffs: numbers(payoffs) };
        let limits = options.0.limits;
        abandonable(py, move || GameTree::build(&matrix, &limits)).map(Self)
    }

    #[getter]
    fn title(&self) -> &str {
        self.0.title()
    }

    #[getter]
    fn players(&self) -> usize {
        self.0.player_names().len()
    }

    #[getter]
    fn terminals(&self) -> u64 {
        self.0.sizes().terminals
    }

    /// Lists each infoset's player, name and actions, and whether it is locked.
    fn infosets(&self) -> Vec<(usize, &str, Vec<String>, bool)> {
        self.0
            .infosets()
            .map(|infoset| {
                (infoset.player().0, infoset.name(), names(infoset.actions()), infoset.is_locked())
            })
            .collect()
    }

    fn payoffs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyByteArray>> {
        let payoffs: Vec<f64> = released(py, || {
            let terminals = self.0.histories().filter_map(|history| match history {
                History::Terminal(payoffs) => Some(payoffs),
                _ => None,
            });
            Ok(terminals.flatten().copied().collect())
        })?;
        Ok(PyByteArray::new(py, bytemuck::cast_slice(&payoffs)))
    }

    fn with_payoffs(&self, py: Python<'_>, payoffs: &[u8], options: &Options) -> PyResult<Self> {
        released(py, || self.0.with_payoffs(&numbers(payoffs), &options.0.limits)).map(Self)
    }

    /// Each lock is a player, an infoset's name, and frequencies.
    fn with_locks(&self, py: Python<'_>, locks: Vec<(Option<usize>, String, Frequencies)>) -> PyResult<Self> {
        let mut tree = self.0.clone();
        abandonable(py, move || {
            for (player, infoset, frequencies) in &locks {
                tree.lock(infoset, player.map(Player), &borrowed(frequencies))?;
            }
            Ok(tree)
        })
        .map(Self)
    }

    fn match_infosets(&self, py: Python<'_>, theirs: &Self) -> PyResult<Option<Vec<usize>>> {
        released(py, || Ok(matching::infosets(&self.0, &theirs.0)))
    }

    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        mut policy: Vec<Vec<f64>>,
        options: &Options,
    ) -> PyResult<Bound<'py, PyAny>> {
        let tree = self.0.clone();
        let options = options.0.clone();
        let evaluate =
            move || tree.evaluate(|infoset| std::mem::take(&mut policy[infoset.index()]), &options);
        records::evaluation(py, &abandonable(py, evaluate)?)
    }
}
