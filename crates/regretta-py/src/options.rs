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
}

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Stop(pub regretta::Stop);

pub(crate) fn parse<T: FromStr<Err = regretta::Error>>(text: Option<String>) -> PyResult<Option<T>> {
    text.map(|text| text.parse().map_err(exception)).transpose()
}
