//! Monte Carlo CFR.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Mutex, TryLockError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pythonize::pythonize;
use regretta::Sampling;
use regretta::sampling::{self, Scheme};

use crate::call::{Watch, abandonable, guarded, watched};
use crate::fork::Calls;
use crate::job::Job;
use crate::options::{Options, parse};
use crate::records;
use crate::rules::Rules;
use crate::run::Listener;
use crate::solution::Solution;
use crate::solver::BUSY;
use crate::tree::Tree;

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Sampler {
    sampler: Mutex<sampling::Sampler>,
    /// They are set if it plays by rules in Python.
    rules: Option<Rules>,
    calls: Calls,
}

/// The kind of sampling, the seed and the exploration, as far as they are given.
type Given = (Option<String>, Option<u64>, Option<f64>);

/// Returns what completes the given parts from those of a saved solve, or from the defaults.
fn scheme((sampling, seed, exploration): Given) -> PyResult<impl FnOnce(Option<Scheme>) -> Scheme> {
    let sampling: Option<Sampling> = parse(sampling)?;
    Ok(move |saved: Option<Scheme>| {
        let mut scheme = saved.unwrap_or(Scheme::new(Sampling::External));
        scheme.sampling = sampling.unwrap_or(scheme.sampling);
        scheme.seed = seed.unwrap_or(scheme.seed);
        scheme.exploration = exploration.unwrap_or(scheme.exploration);
        scheme
    })
}

#[pymethods]
impl Sampler {
    #[staticmethod]
    fn open(py: Python<'_>, name_or_path: OsString, given: Given, job: &Job) -> PyResult<Self> {
        let (scheme, job) = (scheme(given)?, job.0.clone());
        abandonable(py, move || job.open_sampler(name_or_path, scheme))
            .map(|(sampler, _)| Self::new(sampler, None))
    }

    #[staticmethod]
    fn of_tree(py: Python<'_>, tree: &Tree, given: Given, options: &Options) -> PyResult<Self> {
        let (tree, scheme, options) = (tree.0.clone(), scheme(given)?(None), options.0.clone());
        abandonable(py, move || sampling::Sampler::of_tree(&tree, scheme, &options))
            .map(|sampler| Self::new(sampler, None))
    }

    #[staticmethod]
    fn of_rules(
        rules: &Bound<'_, PyAny>,
        given: Given,
        options: &Options,
        progress: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let (rules, scheme, mut options) = (Rules::new(rules)?, scheme(given)?(None), options.0.clone());
        let make = |options: &regretta::Options| {
            rules.after(guarded(|| {
                sampling::Sampler::new(rules.clone(), scheme, options, |walked| {
                    rules.report(progress, walked)
                })
            }))
        };
        let sampler = make(&options)?;
        if sampler.tree().is_some() {
            return Ok(Self::new(sampler, None));
        }
        // Only one thread at a time can run Python.
        options.threads = Some(NonZeroUsize::MIN);
        options.limits.histories = 0;
        Ok(Self::new(make(&options)?, Some(rules.clone())))
    }

    /// Returns the iterations, the infosets that were met, their bytes, and whether there is a tree.
    fn figures(&self, py: Python<'_>) -> PyResult<(u64, usize, u64, bool)> {
        self.with(py, |sampler, _| {
            Ok((
                sampler.iterations(),
                sampler.infosets().len(),
                sampler.table_bytes(),
                sampler.tree().is_some(),
            ))
        })
    }

    /// Returns what ended it, and the seconds of its iterations.
    fn run(&self, py: Python<'_>, job: &Job, listener: Listener) -> PyResult<(String, f64)> {
        self.with(py, |sampler, watch| {
            let sampled = job.0.sample(sampler, |event| listener.hear(event, &job.0.cancel, watch))?;
            watch.must(sampled.saved.transpose())?;
            Ok((sampled.stopped_by.to_string(), sampled.seconds.solve))
        })
    }

    fn evaluate<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.with(py, |sampler, _| sampler.evaluate())?
            .map(|evaluation| records::evaluation(py, &evaluation))
            .transpose()
    }

    fn solution(&self, py: Python<'_>) -> PyResult<Option<Solution>> {
        Ok(self.with(py, |sampler, _| sampler.solution())?.map(|solution| solution.to_any().into()))
    }

    fn lower_bound<'py>(&self, py: Python<'py>, iterations: u64, hands: u64) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(
            py,
            &self.with(py, |sampler, watch| sampler.lower_bound(iterations, hands, || watch.poll()))?,
        )?)
    }

    /// Lists the player, the name, the actions and the frequencies of each infoset, or of those that have this `name`.
    #[expect(clippy::type_complexity, reason = "it becomes a Python tuple")]
    fn infosets(
        &self,
        py: Python<'_>,
        name: Option<&str>,
    ) -> PyResult<Vec<(usize, String, Vec<String>, Vec<f64>)>> {
        self.with(py, |sampler, _| {
            let named = sampler.infosets().filter(|infoset| name.is_none_or(|name| infoset.name() == name));
            Ok(named
                .map(|infoset| {
                    (infoset.player().0, infoset.name().into(), infoset.actions(), infoset.frequencies())
                })
                .collect())
        })
    }

    fn save(&self, py: Python<'_>, path: PathBuf, overwrite: bool) -> PyResult<()> {
        self.with(py, |sampler, _| sampler.save(path, overwrite))
    }

    fn resume(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.with(py, |sampler, _| sampler.resume(path))
    }
}

impl Sampler {
    fn new(sampler: sampling::Sampler, rules: Option<Rules>) -> Self {
        Self { sampler: Mutex::new(sampler), rules, calls: Calls::default() }
    }

    /// It never waits for the sampler, since the one who has it may be this very thread.
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut sampling::Sampler, &mut Watch) -> regretta::Result<T> + Send,
    ) -> PyResult<T> {
        let _call = self.calls.begin()?;
        let result = watched(py, |watch| match self.sampler.try_lock().as_deref_mut() {
            // Rules in Python would otherwise take the GIL for each call.
            Ok(sampler) if self.rules.is_some() => Python::attach(|_| work(sampler, watch)).map(Ok),
            Ok(sampler) => work(sampler, watch).map(Ok),
            Err(TryLockError::WouldBlock) => Ok(Err(BUSY)),
            Err(_) => Ok(Err("an earlier failure broke this sampler; make a new one")),
        });
        let result = result.and_then(|done| done.map_err(PyRuntimeError::new_err));
        match &self.rules {
            Some(rules) => rules.after(result),
            None => result,
        }
    }
}
