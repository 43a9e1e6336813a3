//! The plain forms in which evaluations and locks cross to and from Python.

use pyo3::prelude::*;
use pythonize::pythonize;

/// The frequencies of a lock, by the names of actions.
pub(crate) type Frequencies = Vec<(String, f64)>;

pub(crate) fn borrowed(frequencies: &Frequencies) -> Vec<(&str, f64)> {
    frequencies.iter().map(|(action, share)| (action.as_str(), *share)).collect()
}

/// Makes the dictionary of an evaluation's fields, with its exploitability.
pub(crate) fn evaluation<'py>(
    py: Python<'py>,
    evaluation: &regretta::Evaluation,
) -> PyResult<Bound<'py, PyAny>> {
    let fields = pythonize(py, evaluation)?;
    fields.set_item("exploitability", evaluation.exploitability())?;
    Ok(fields)
}
