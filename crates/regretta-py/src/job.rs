//! The keywords of a solve as a job of the library, and that job's claim on its file.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use regretta::job::{self, Cancel, Start, parse_duration, parse_rule, parse_size};
use regretta::{AnySolution, Limits, Solvable, Stop};

use crate::call::{exception, released};
use crate::options::{Options, parse};
use crate::solution::{Solution, either};
use crate::source::Source;

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Job(pub job::Job);

/// The keywords of `solve`, in the words of the command's options. `None` is the default.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Keywords {
    target: Option<String>,
    iterations: Option<u64>,
    time_limit: Option<String>,
    rule: Option<String>,
    updates: Option<String>,
    strategy: Option<String>,
    precision: Option<String>,
    recall: Option<String>,
    history_limit: Option<u64>,
    device: Option<String>,
    threads: Option<NonZeroUsize>,
    memory_limit: Option<String>,
    gpu_memory_limit: Option<String>,
    out: Option<PathBuf>,
    checkpoint_every: Option<String>,
    overwrite: bool,
}

#[pymethods]
impl Job {
    /// A job for a solver that exists takes its limits from that solver's `options`, which spares asking the system.
    #[new]
    fn new(keywords: Keywords, options: Option<&Options>) -> PyResult<Self> {
        let limits = match read(keywords.memory_limit, "memory limit", parse_size)? {
            Some(bytes) => Limits::with_memory(bytes),
            None => options.map_or_else(Limits::default, |options| options.0.limits),
        };
        let mut job = job::Job::with_limits(limits);
        if let Some(bytes) = read(keywords.gpu_memory_limit, "GPU memory limit", parse_size)? {
            job.limits.gpu_memory_bytes = Some(bytes);
        }
        job.method.rule = keywords.rule.as_deref().map_or(Ok(None), parse_rule).map_err(exception)?;
        job.method.updates = parse(keywords.updates)?;
        job.method.strategy = parse(keywords.strategy)?;
        job.method.precision = parse(keywords.precision)?;
        job.method.recall = parse(keywords.recall)?;
        job.limits.histories = keywords.history_limit.unwrap_or(job.limits.histories);
        job.device = parse(keywords.device)?.unwrap_or_default();
        job.threads = keywords.threads;

        let mut stop = Stop::NEVER;
        stop.target = parse(keywords.target)?;
        stop.iterations = keywords.iterations;
        stop.time_limit = read(keywords.time_limit, "time", parse_duration)?;
        if stop != Stop::NEVER {
            job.stop = Some(stop);
        }

        job.out = keywords.out;
        job.checkpoint_every = read(keywords.checkpoint_every, "time", parse_duration)?;
        job.save.overwrite = keywords.overwrite;
        Ok(Self(job))
    }

    /// Returns the options with which the job solves a game, or resumes `solution`.
    fn options(&self, solution: Option<&Solution>) -> Options {
        Options(match solution {
            Some(solution) => either!(solution.any, solution => self.0.options_for(solution)),
            None => self.0.options(),
        })
    }

    #[getter]
    fn device(&self) -> String {
        self.0.device.to_string()
    }

    fn check_saving(&self) -> PyResult<()> {
        self.0.check_saving().map_err(exception)
    }

    /// Also returns the solution to resume, if any: `source`, or the one in `out` if that is further along.
    fn prepare(&self, py: Python<'_>, source: Source) -> PyResult<(Prepared, Option<Solution>)> {
        let (prepared, resumed) = released(py, || match &source {
            Source::Tree(tree) => self.prepare_start(Start::Game(tree.get().0.clone())),
            Source::Spot(spot) => self.prepare_start(Start::Game(spot.get().0.clone())),
            Source::Solution(solution) => {
                either!(solution.get().any, solution => self.prepare_start(Start::Solution(solution.clone())))
            }
        })?;
        let calls = match &source {
            Source::Solution(solution) => solution.get().calls.clone(),
            Source::Tree(_) | Source::Spot(_) => Default::default(),
        };
        Ok((prepared, resumed.map(|solution| Solution::new(solution, calls))))
    }
}

impl Job {
    fn prepare_start<G: Solvable>(
        &self,
        start: Start<G>,
    ) -> regretta::Result<(Prepared, Option<AnySolution>)> {
        let (prepared, start) = self.0.prepare(start)?;
        Ok((self.wrap(prepared), start.solution().map(regretta::Solution::to_any)))
    }

    pub(crate) fn wrap(&self, prepared: job::Prepared) -> Prepared {
        Prepared { job: Mutex::new(Some(prepared)), cancel: self.0.cancel.clone() }
    }
}

/// A job that holds its file until it is run or closed. Python closes it without waiting for the last reference to go.
#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Prepared {
    job: Mutex<Option<job::Prepared>>,
    pub cancel: Cancel,
}

#[pymethods]
impl Prepared {
    fn close(&self) {
        drop(self.take());
    }
}

impl Prepared {
    pub(crate) fn take(&self) -> PyResult<job::Prepared> {
        let job = self.job.lock().unwrap_or_else(PoisonError::into_inner).take();
        job.ok_or_else(|| PyValueError::new_err("the job is closed"))
    }
}

/// Reads a value whose parser answers with advice alone.
fn read<T>(text: Option<String>, what: &str, parser: fn(&str) -> regretta::Result<T>) -> PyResult<Option<T>> {
    let Some(text) = text else { return Ok(None) };
    parser(&text)
        .map(Some)
        .map_err(|advice| PyValueError::new_err(format!("`{text}` is no {what}; {advice}")))
}
