//! A game tree.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyByteArray;
use regretta::{GameTree, History, NormalForm, Player, Solvable};

use crate::call::{abandonable, borrowed_numbers, guarded, names, numbers, released};
use crate::matching;
use crate::options::Options;
use crate::policy::TreePolicy;
use crate::records::{self, Frequencies, borrowed};
use crate::rules::Rules;
use crate::solution::Solution;

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Tree(pub GameTree);

#[pymethods]
impl Tree {
    #[staticmethod]
    fn from_rules(
        rules: &Bound<'_, PyAny>,
        options: &Options,
        progress: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let rules = Rules::new(rules)?;
        rules
            .after(guarded(|| {
                GameTree::build_for(&rules, &options.0, |walked| rules.report(progress, walked))
            }))
            .map(Self)
    }

    /// `profiles` makes the tables sparse, and `actions` has the names of the first players' actions.
    #[staticmethod]
    fn from_matrix(
        py: Python<'_>,
        shape: Vec<usize>,
        tables: Vec<PyBackedBytes>,
        profiles: Option<&[u8]>,
        actions: Vec<Vec<String>>,
        options: &Options,
    ) -> PyResult<Self> {
        let profiles: Option<Vec<u64>> = profiles.map(bytemuck::pod_collect_to_vec);
        let limits = options.0.limits;
        let build = move || {
            let tables: Vec<_> = tables.iter().map(|table| borrowed_numbers(table)).collect();
            let mut form = NormalForm::new(&shape, &Vec::from_iter(tables.iter().map(AsRef::as_ref)));
            if let Some(profiles) = &profiles {
                form = form.only_at(profiles);
            }
            for (player, names) in actions.iter().enumerate() {
                form = form.with_actions(Player(player), names);
            }
            form.build(&limits)
        };
        abandonable(py, build).map(Self)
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

    /// Lists each infoset's player, name and actions, whether it is locked, and its key.
    fn infosets(&self) -> Vec<(usize, &str, Vec<String>, bool, &str)> {
        self.0
            .infosets()
            .map(|infoset| {
                (
                    infoset.player().0,
                    infoset.name(),
                    names(infoset.actions()),
                    infoset.is_locked(),
                    infoset.key(),
                )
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

    fn about_infosets(&self) -> Option<String> {
        regretta::job::about_infosets(&self.0)
    }

    /// `buckets` has a number for each infoset.
    fn abstracted(&self, py: Python<'_>, buckets: Vec<usize>) -> PyResult<Self> {
        released(py, || self.0.abstracted(|infoset| buckets[infoset.index()])).map(Self)
    }

    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        policy: TreePolicy,
        options: &Options,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (tree, options) = (self.0.clone(), options.0.clone());
        records::evaluation(py, &abandonable(py, move || tree.evaluate_policy(policy.asked(), &options))?)
    }

    fn best_response(
        &self,
        py: Python<'_>,
        policy: TreePolicy,
        player: Option<usize>,
        options: &Options,
    ) -> PyResult<Solution> {
        let (tree, options) = (self.0.clone(), options.0.clone());
        let response =
            abandonable(py, move || tree.best_response(policy.asked(), player.map(Player), &options))?;
        Ok(response.to_any().into())
    }
}
