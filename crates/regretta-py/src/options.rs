//! Options and stops that a job has resolved, which Python only hands on.

use std::str::FromStr;

use pyo3::prelude::*;

use crate::call::exception;

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Options(pub regretta::Options);

#[pymethods]
impl Options {
    #[new]
    fn new() -> Self {
        Self(regretta::Options::default())
    }

    /// Returns the options with this limit on a tree's histories, unless they have one.
    fn with_default_histories(&self, histories: u64) -> Self {
        let mut options = self.0.clone();
        if options.limits.histories == u64::MAX {
            options.limits.histories = histories;
        }
        Self(options)
    }
}

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Stop(pub regretta::Stop);

pub(crate) fn parse<T: FromStr<Err = regretta::Error>>(text: Option<String>) -> PyResult<Option<T>> {
    text.map(|text| text.parse().map_err(exception)).transpose()
}
