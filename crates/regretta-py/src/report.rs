//! One spot on many boards.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pythonize::pythonize;
use regretta::holdem::Card;
use regretta::report::{self, BoardList, ReportEvent};

use crate::call::{abandonable, exception, guarded, names, released, watched_to_the_end};
use crate::job::Job;
use crate::run::Listener;
use crate::spot::Config;

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Boards(BoardList);

#[pymethods]
impl Boards {
    #[new]
    fn new(boards: Vec<(String, f64)>) -> PyResult<Self> {
        guarded(|| {
            let parsed = boards.iter().map(|(cards, weight)| Ok((Card::parse_board(cards)?, *weight)));
            BoardList::new(parsed.collect::<regretta::Result<Vec<_>>>()?).map(Self)
        })
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        abandonable(py, move || BoardList::load(path)).map(Self)
    }

    #[staticmethod]
    fn subset(size: usize) -> PyResult<Self> {
        guarded(|| BoardList::subset(size)).map(Self)
    }

    #[staticmethod]
    fn all_flops(py: Python<'_>, spot: &Config) -> PyResult<Self> {
        released(py, || Ok(Self(BoardList::all_flops(&spot.0))))
    }
}

/// Returns the rows that are solved, how many boards are missing, and what to raise for them, if anything.
#[pyfunction]
pub(crate) fn solve_boards(
    py: Python<'_>,
    spot: &Config,
    boards: &Boards,
    job: &Job,
    listener: Listener,
) -> PyResult<(Report, usize, Option<PyErr>)> {
    let cancel = &job.0.cancel;
    let (outcome, raised) = watched_to_the_end(py, |watch| {
        let outcome = job.0.solve_boards(&spot.0, &boards.0, |event| match event {
            ReportEvent::Warning { origin, message, .. } => {
                listener.warn(&format!("{origin}: {message}"), watch)
            }
            ReportEvent::Progress { solved, total, elapsed, .. } => {
                listener.progress((solved, total, elapsed.as_secs_f64()), cancel, watch);
            }
            _ => {}
        });
        watch.must(outcome)
    });
    let outcome = outcome?;
    let failure = outcome.refused.or(outcome.not_replaced).map(exception);
    Ok((Report(outcome.report), outcome.unsolved, raised.or(failure)))
}

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Report(report::Report);

#[pymethods]
impl Report {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        abandonable(py, move || report::Report::load(path)).map(Self)
    }

    fn save(&self, py: Python<'_>, path: PathBuf, overwrite: bool) -> PyResult<()> {
        released(py, || self.0.save(path, overwrite))
    }

    fn csv<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let mut text = Vec::new();
        self.0.write_csv(&mut text)?;
        Ok(PyBytes::new(py, &text))
    }

    fn lines(&self) -> Vec<String> {
        names(self.0.lines())
    }

    fn rows<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, self.0.rows())?)
    }

    /// Adds up all rows, or those for which `kept` has `True`.
    fn totals<'py>(&self, py: Python<'py>, kept: Option<Vec<bool>>) -> PyResult<Bound<'py, PyAny>> {
        let totals = match kept.map(Vec::into_iter) {
            Some(mut kept) => self.0.totals_where(|_| kept.next() == Some(true)),
            None => self.0.totals(),
        };
        Ok(pythonize(py, &totals)?)
    }
}
