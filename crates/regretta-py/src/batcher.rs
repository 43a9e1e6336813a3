//! The batcher of `regretta-graph`. A request carries its own future, so no result comes back through here.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::graphs::exception;

type Requests = regretta_graph::Batcher<Py<PyAny>, ()>;

/// It must be closed before it is dropped, since its thread needs the GIL to end.
#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Batcher(Mutex<Option<Arc<Requests>>>);

impl Batcher {
    fn lock(&self) -> MutexGuard<'_, Option<Arc<Requests>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Batcher {
    #[new]
    fn new(max_batch: usize, max_delay: f64, run: Py<PyAny>) -> PyResult<Self> {
        let max_delay = Duration::try_from_secs_f64(max_delay)
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        let run = move |requests: Vec<Py<PyAny>>| {
            let nothing = vec![(); requests.len()];
            Python::attach(|py| {
                if let Err(error) = run.call1(py, (requests,)) {
                    error.write_unraisable(py, None);
                }
            });
            Ok(nothing)
        };
        let requests = Requests::new(max_batch, max_delay, run).map_err(exception)?;
        Ok(Self(Mutex::new(Some(Arc::new(requests)))))
    }

    /// Returns whether the request is queued, which it always is if the caller may wait for room.
    fn submit(&self, py: Python<'_>, request: Py<PyAny>, may_wait: bool) -> PyResult<bool> {
        let requests = self.lock().clone().ok_or_else(|| PyRuntimeError::new_err("the batcher is closed"))?;
        Ok(py.detach(move || {
            let queued = if may_wait { Ok(requests.submit(request)) } else { requests.try_submit(request) };
            queued.is_ok()
        }))
    }

    /// Finishes what was submitted. A thread that is still waiting for room does so in this one's place.
    fn close(&self, py: Python<'_>) {
        let requests = self.lock().take();
        py.detach(move || drop(requests));
    }
}
