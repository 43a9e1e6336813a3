//! How to solve and when to stop, from the words of the command's options.

use std::num::NonZeroUsize;
use std::str::FromStr;
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use regretta::Limits;
use regretta_cli::values;

use crate::call::exception;

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Options(pub regretta::Options);

/// `None` leaves an option as it is.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Changes {
    rule: Option<String>,
    updates: Option<String>,
    strategy: Option<String>,
    precision: Option<String>,
    device: Option<String>,
    threads: Option<NonZeroUsize>,
    memory_limit: Option<String>,
}

#[pymethods]
impl Options {
    #[new]
    fn new() -> Self {
        Self(regretta::Options::default())
    }

    fn changed(&self, changes: Changes) -> PyResult<Self> {
        let mut options = self.0.clone();
        let rule = changes.rule.as_deref().map_or(Ok(None), values::rule).map_err(exception)?;
        options.rule = rule.or(options.rule);
        options.updates = parse(changes.updates)?.unwrap_or(options.updates);
        options.strategy = parse(changes.strategy)?.unwrap_or(options.strategy);
        options.precision = parse(changes.precision)?.or(options.precision);
        options.device = parse(changes.device)?.unwrap_or(options.device);
        options.threads = changes.threads.or(options.threads);
        if let Some(text) = changes.memory_limit {
            options.limits = Limits::with_memory(read(&text, "memory limit", values::size)?);
        }
        Ok(Self(options))
    }
}

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Stop(pub regretta::Stop);

#[pymethods]
impl Stop {
    #[new]
    fn new(target: Option<String>, iterations: Option<u64>, time_limit: Option<&str>) -> PyResult<Self> {
        let mut stop = regretta::Stop::NEVER;
        stop.target = parse(target)?;
        stop.iterations = iterations;
        stop.time_limit = time_limit.map(duration).transpose()?;
        Ok(Self(if stop == regretta::Stop::NEVER { regretta::Stop::default() } else { stop }))
    }

    fn towards(&self, goal: Option<&Self>) -> Self {
        Self(self.0.towards(goal.map(|goal| goal.0)))
    }
}

#[pyfunction]
pub(crate) fn seconds(text: &str) -> PyResult<f64> {
    duration(text).map(|time| time.as_secs_f64())
}

fn duration(text: &str) -> PyResult<Duration> {
    read(text, "time", values::duration)
}

fn read<T>(text: &str, what: &str, reader: fn(&str) -> Result<T, &'static str>) -> PyResult<T> {
    reader(text).map_err(|advice| PyValueError::new_err(format!("`{text}` is no {what}; {advice}")))
}

pub(crate) fn parse<T: FromStr<Err = regretta::Error>>(text: Option<String>) -> PyResult<Option<T>> {
    text.map(|text| text.parse().map_err(exception)).transpose()
}
