//! Calls into the library: without the GIL, heeding Ctrl-C, and with errors and panics as ordinary exceptions.

use std::any::Any;
use std::borrow::Cow;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pythonize::pythonize;
use regretta::ErrorKind;

/// How often Python's signal handlers get to run. Each time may wait for another thread to give up the GIL.
pub(crate) const SIGNAL_PERIOD: Duration = Duration::from_millis(50);

/// Returns the text of an error, with Python's keywords for the options that it names.
pub(crate) fn message(error: &regretta::Error) -> String {
    error.spell_options(|name| match name {
        "overwrite" => "overwrite=True".into(),
        "sampling" => "`regretta.Sampler`".into(),
        _ => format!("`{name}`"),
    })
}

/// Makes the exception for an error. If the error has a location, its fields become attributes.
pub(crate) fn exception(error: regretta::Error) -> PyErr {
    let message = message(&error);
    let exception = match error.kind() {
        ErrorKind::Input => PyValueError::new_err(message),
        ErrorKind::Limit => PyMemoryError::new_err(message),
        ErrorKind::System => PyOSError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    };
    let Some(location) = error.location() else { return exception };
    let located = Python::attach(|py| exception.value(py).setattr("__dict__", pythonize(py, location)?));
    located.err().unwrap_or(exception)
}

/// Runs `work` with the GIL as it is.
pub(crate) fn guarded<T>(work: impl FnOnce() -> regretta::Result<T>) -> PyResult<T> {
    or_raise(catch_unwind(AssertUnwindSafe(work)))
}

fn or_raise<T>(result: thread::Result<regretta::Result<T>>) -> PyResult<T> {
    result.map_err(|payload| bug(&*payload))?.map_err(exception)
}

fn bug(payload: &dyn Any) -> PyErr {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
    PyRuntimeError::new_err(format!("a bug in Regretta: {}", text.unwrap_or("it panicked")))
}

/// Runs `work` to its end without the GIL.
pub(crate) fn released<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> regretta::Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| guarded(work))
}

/// Runs `work` without the GIL. It must end soon after the watch has broken, whose exception is then
/// the result.
pub(crate) fn watched<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&mut Watch) -> regretta::Result<T> + Send,
) -> PyResult<T> {
    let (result, raised) = watched_to_the_end(py, work);
    raised.map_or(result, Err)
}

/// Does what [`watched`] does, for work whose result is of use even if the watch has raised an exception.
pub(crate) fn watched_to_the_end<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&mut Watch) -> regretta::Result<T> + Send,
) -> (PyResult<T>, Option<PyErr>) {
    let mut watch = Watch { polled: Instant::now(), raised: None };
    let result = released(py, || work(&mut watch));
    (result, watch.raised)
}

/// Runs `work` that cannot be stopped and changes nothing. It gets a thread of its own, which an interrupt leaves to
/// finish unseen.
pub(crate) fn abandonable<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> regretta::Result<T> + Send + 'static,
) -> PyResult<T> {
    let (sender, receiver) = mpsc::channel();
    // That thread makes no exception, since it may outlive the interpreter.
    let work = move || drop(sender.send(catch_unwind(AssertUnwindSafe(work))));
    thread::Builder::new().name("regretta".into()).spawn(work)?;
    py.detach(move || {
        loop {
            match receiver.recv_timeout(SIGNAL_PERIOD) {
                Ok(result) => return or_raise(result),
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())?,
                Err(RecvTimeoutError::Disconnected) => return Err(bug(&"a thread ended with no result")),
            }
        }
    })
}

/// The way back into Python from work that runs without the GIL. It keeps the first exception.
pub(crate) struct Watch {
    polled: Instant,
    raised: Option<PyErr>,
}

impl Watch {
    /// Breaks if a signal's handler raises.
    pub(crate) fn poll(&mut self) -> ControlFlow<()> {
        if self.raised.is_none() && self.polled.elapsed() >= SIGNAL_PERIOD {
            self.attach(|py| py.check_signals());
            self.polled = Instant::now();
        }
        if self.raised.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Calls into Python. Returns `None` if this call raises, or an earlier one did.
    pub(crate) fn attach<T>(&mut self, call: impl FnOnce(Python<'_>) -> PyResult<T>) -> Option<T> {
        if self.raised.is_some() {
            return None;
        }
        Python::attach(call).map_err(|error| self.raised = Some(error)).ok()
    }

    /// Puts a failure before any interrupt, because the user must hear of it, as of that of the last save.
    pub(crate) fn must<T>(&mut self, result: regretta::Result<T>) -> regretta::Result<T> {
        result.inspect_err(|_| self.raised = None)
    }
}

/// Spells each item, for Python.
pub(crate) fn names(items: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

/// Reads the numbers in the bytes of a NumPy array of `float64`.
pub(crate) fn numbers(bytes: &[u8]) -> Vec<f64> {
    bytemuck::pod_collect_to_vec(bytes)
}

/// Does the same without a copy, where the bytes are aligned.
pub(crate) fn borrowed_numbers(bytes: &[u8]) -> Cow<'_, [f64]> {
    bytemuck::try_cast_slice(bytes).map_or_else(|_| numbers(bytes).into(), Cow::Borrowed)
}

/// Makes the bytes of a read-only NumPy array of `float64`.
pub(crate) fn bytes<'py>(py: Python<'py>, numbers: &[f64]) -> Bound<'py, PyBytes> {
    PyBytes::new(py, bytemuck::cast_slice(numbers))
}
