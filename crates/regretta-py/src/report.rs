//! One spot on many boards.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pythonize::pythonize;
use regretta::holdem::Card;
use regretta::leaks::Holding;
use regretta::report::{self, BoardList, ReportEvent, ReportOptions, ReportOutcome};

use crate::call::{abandonable, exception, guarded, names, released, watched_to_the_end};
use crate::job::Job;
use crate::options::parse;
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

/// The keywords that only a report has.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Keywords {
    line: String,
    classes: bool,
    keep: Option<PathBuf>,
    gpus: Option<String>,
    strategy_only: bool,
    no_rivers: bool,
    compact: bool,
}

impl Keywords {
    fn options(self) -> PyResult<ReportOptions> {
        let mut options = ReportOptions::default();
        options.line = self.line.parse().map_err(exception)?;
        options.classes = self.classes;
        options.keep = self.keep;
        options.gpus = parse(self.gpus)?;
        Ok(options)
    }
}

/// The rows that are solved, how many boards are missing, and what to raise for them, if anything.
type Outcome = (Report, usize, Option<PyErr>);

#[pyfunction]
pub(crate) fn solve_boards(
    py: Python<'_>,
    spot: &Config,
    boards: &Boards,
    keywords: Keywords,
    job: &Job,
    listener: Listener,
) -> PyResult<Outcome> {
    let mut job = job.0.clone();
    (job.save.strategy_only, job.save.no_rivers, job.save.compact) =
        (keywords.strategy_only, keywords.no_rivers, keywords.compact);
    let options = keywords.options()?;
    run(py, &job, &listener, |events| job.solve_boards_with(&spot.0, &boards.0, &options, events))
}

#[pyfunction]
pub(crate) fn report_solutions(
    py: Python<'_>,
    paths: Vec<PathBuf>,
    keywords: Keywords,
    job: &Job,
    listener: Listener,
) -> PyResult<Outcome> {
    let options = keywords.options()?;
    run(py, &job.0, &listener, |events| job.0.report_solutions(&paths, &options, events))
}

fn run(
    py: Python<'_>,
    job: &regretta::job::Job,
    listener: &Listener,
    work: impl FnOnce(&mut dyn FnMut(ReportEvent<'_>)) -> regretta::Result<ReportOutcome> + Send,
) -> PyResult<Outcome> {
    let cancel = &job.cancel;
    let (outcome, raised) = watched_to_the_end(py, |watch| {
        let outcome = work(&mut |event| match event {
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

    fn save_for_pio(&self, py: Python<'_>, path: PathBuf, overwrite: bool) -> PyResult<()> {
        released(py, || self.0.save_for_pio(path, overwrite))
    }

    fn node(&self) -> String {
        self.0.node().to_string()
    }

    /// Each decision with several bets, and their places among the lines.
    fn all_bets(&self) -> Vec<(String, Vec<usize>)> {
        self.0.all_bets().into_iter().map(|bets| (bets.after.to_string(), bets.lines)).collect()
    }

    #[staticmethod]
    fn classes() -> Vec<String> {
        Holding::all().map(|class| class.to_string()).collect()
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
