//! How to solve and when to stop, from the words of the command's options.

use std::num::NonZeroUsize;
use std::str::FromStr;
use std::time::Duration;

use bytesize::ByteSize;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use regretta::{Limits, Solvable, Target};

use crate::call::exception;
use crate::solver::AnyGame;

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
        let rule = changes.rule.filter(|rule| !rule.trim().eq_ignore_ascii_case("auto"));
        options.rule = parse(rule)?.or(options.rule);
        options.updates = parse(changes.updates)?.unwrap_or(options.updates);
        options.strategy = parse(changes.strategy)?.unwrap_or(options.strategy);
        options.precision = parse(changes.precision)?.or(options.precision);
        options.device = parse(changes.device)?.unwrap_or(options.device);
        options.threads = changes.threads.or(options.threads);
        if let Some(text) = changes.memory_limit {
            let size = text.trim().parse::<ByteSize>().map_err(|_| {
                PyValueError::new_err(format!(
                    "`{text}` is no memory limit; write a size such as 8GB or 512MiB"
                ))
            })?;
            options.limits = Limits::with_memory(size.0);
        }
        Ok(Self(options))
    }

    #[getter]
    fn strategy(&self) -> String {
        self.0.strategy.to_string()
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

    #[getter]
    fn is_capped(&self) -> bool {
        self.0.iterations.is_some() || self.0.time_limit.is_some()
    }

    fn towards(&self, goal: Option<&Self>) -> Self {
        Self(self.0.towards(goal.map(|goal| goal.0)))
    }

    /// The target over what a per cent refers to.
    fn target_share(&self, game: AnyGame) -> Option<f64> {
        self.0.target.map(|target| match game {
            AnyGame::Tree(tree) => share(target, &tree.get().0),
            AnyGame::Spot(spot) => share(target, &spot.get().0),
        })
    }
}

fn share(target: Target, game: &impl Solvable) -> f64 {
    target.in_payoff_units(game) / game.target_base()
}

#[pyfunction]
pub(crate) fn seconds(text: &str) -> PyResult<f64> {
    duration(text).map(|time| time.as_secs_f64())
}

fn duration(text: &str) -> PyResult<Duration> {
    let bare = text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    bare.or_else(|| humantime::parse_duration(text).ok()).ok_or_else(|| {
        PyValueError::new_err(format!("`{text}` is no time; write seconds, or a time such as 90s, 5m or 2h"))
    })
}

pub(crate) fn parse<T: FromStr<Err = regretta::Error>>(text: Option<String>) -> PyResult<Option<T>> {
    text.map(|text| text.parse().map_err(exception)).transpose()
}
