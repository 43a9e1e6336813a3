//! Games and solutions of either kind, and opening one by its name or path.

use std::ffi::OsString;

use pyo3::prelude::*;

use crate::call::abandonable;
use crate::options::Options;
use crate::solution::Solution;
use crate::spot::Spot;
use crate::tree::Tree;

#[derive(FromPyObject, IntoPyObject)]
pub(crate) enum AnyGame {
    Tree(Py<Tree>),
    Spot(Py<Spot>),
}

/// What a solve starts from.
#[derive(FromPyObject, IntoPyObject)]
pub(crate) enum Source {
    Tree(Py<Tree>),
    Spot(Py<Spot>),
    Solution(Py<Solution>),
}

#[pyfunction]
pub(crate) fn is_path(name_or_path: OsString) -> bool {
    regretta::SourceKind::is_path(name_or_path)
}

#[pyfunction]
pub(crate) fn open_source(py: Python<'_>, name_or_path: OsString, options: &Options) -> PyResult<Source> {
    let options = options.0.clone();
    match abandonable(py, move || regretta::open(name_or_path, &options))? {
        regretta::Source::Tree(tree) => Py::new(py, Tree(tree)).map(Source::Tree),
        regretta::Source::Spot(spot) => Py::new(py, Spot(spot)).map(Source::Spot),
        regretta::Source::Solution(solution) => Py::new(py, Solution::from(solution)).map(Source::Solution),
    }
}
