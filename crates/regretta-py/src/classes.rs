//! Hand classes and board textures.

use pyo3::prelude::*;
use pythonize::pythonize;
use regretta::holdem::{Card, HandClass, Texture};

use crate::call::guarded;

#[pyfunction]
pub(crate) fn hand_class<'py>(py: Python<'py>, combo: &str, board: &str) -> PyResult<Bound<'py, PyAny>> {
    let class = guarded(|| HandClass::of(combo.parse()?, &Card::parse_board(board)?))?;
    Ok(pythonize(py, &class)?)
}

#[pyfunction]
pub(crate) fn texture<'py>(py: Python<'py>, board: &str) -> PyResult<Bound<'py, PyAny>> {
    let cards = guarded(|| Card::parse_board(board))?;
    Ok(pythonize(py, &Texture::of(&cards))?)
}
