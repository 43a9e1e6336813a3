//! Stream capture, the pool and the buckets of `regretta-graph`. A stream is its handle, as an integer, and whoever
//! passes one vouches for it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList};
use regretta_graph::{Error, Gpu, Oversize, Pooled, Recorder};

thread_local! {
    /// This thread's capture, and what owns its stream. A thread that ends throws it away.
    static OPEN: RefCell<Option<(Recorder, Py<PyAny>)>> = const { RefCell::new(None) };
}

pub(crate) fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Invalid { .. } => PyValueError::new_err(message),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// A GPU is opened once, and stays open.
fn open(ordinal: usize) -> PyResult<Gpu> {
    static OPENED: Mutex<BTreeMap<usize, Gpu>> = Mutex::new(BTreeMap::new());
    let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(gpu) = opened.get(&ordinal) {
        return Ok(gpu.clone());
    }
    let gpu = Gpu::open(ordinal).map_err(exception)?;
    opened.insert(ordinal, gpu.clone());
    Ok(gpu)
}

fn gpu_of(stream: usize) -> PyResult<Gpu> {
    // SAFETY: the caller vouches for the stream.
    open(unsafe { Gpu::ordinal_of_stream(stream as _) }.map_err(exception)?)
}

/// Makes a non-blocking stream that lasts as long as the process. PyTorch's own come from a pool of 32, so another
/// thread's work could end up in a capture of one.
#[pyfunction]
pub(crate) fn new_stream(py: Python<'_>, ordinal: usize) -> PyResult<usize> {
    py.detach(|| Ok(open(ordinal)?.leak_stream().map_err(exception)? as usize))
}

/// Returns bytes that stay the same for as long as these dicts have the very same objects as values. Each replay of a
/// model checks thousands of them, so the loop is not in Python.
#[pyfunction]
pub(crate) fn identities<'py>(dicts: &Bound<'py, PyList>) -> PyResult<Bound<'py, PyBytes>> {
    let mut bytes = Vec::new();
    for dict in dicts {
        let dict = dict.cast::<PyDict>()?;
        bytes.extend(dict.len().to_ne_bytes());
        for (_, value) in dict {
            bytes.extend(value.as_ptr().addr().to_ne_bytes());
        }
    }
    Ok(PyBytes::new(dicts.py(), &bytes))
}

/// Throws away any capture that this thread has left open. `owner` keeps the stream alive.
#[pyfunction]
pub(crate) fn begin_capture(py: Python<'_>, stream: usize, owner: Py<PyAny>, name: &str) -> PyResult<()> {
    discard_capture();
    let gpu = py.detach(|| gpu_of(stream))?;
    // SAFETY: the stream is in this GPU's primary context, and its owner is dropped after the recorder.
    let recorder = unsafe { Recorder::begin(&gpu, stream as _, name) }.map_err(exception)?;
    OPEN.set(Some((recorder, owner)));
    Ok(())
}

#[pyfunction]
pub(crate) fn end_capture(py: Python<'_>) -> PyResult<Recording> {
    let ended = py.detach(|| OPEN.take().map(|(recorder, _owner)| recorder.end()));
    let recording = ended.ok_or_else(|| PyRuntimeError::new_err("this thread has no capture to end"))?;
    recording.map(Recording).map_err(exception)
}

#[pyfunction]
pub(crate) fn discard_capture() {
    drop(OPEN.take());
}

/// Dropping it waits for its launches with the GIL held, so `synchronize` comes first.
#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Recording(regretta_graph::Recording);

#[pymethods]
impl Recording {
    fn launch(&self, py: Python<'_>, stream: usize) -> PyResult<()> {
        // SAFETY: the caller vouches for the stream, and keeps alive what was captured.
        py.detach(|| unsafe { self.0.launch(stream as _) }).map_err(exception)
    }

    fn synchronize(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.0.synchronize()).map_err(exception)
    }
}

/// A recording, the bytes that it uses, and the object that holds them.
#[derive(FromPyObject)]
struct Entry(Py<Recording>, u64, Py<PyAny>);

impl Pooled for Entry {
    fn bytes(&self) -> u64 {
        self.1
    }

    fn is_in_flight(&self) -> bool {
        self.0.get().0.is_in_flight()
    }
}

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Pool(regretta_graph::Pool<String, Entry>);

#[pymethods]
impl Pool {
    #[new]
    fn new(max_count: usize, max_bytes: u64) -> Self {
        Self(regretta_graph::Pool::new(max_count, max_bytes))
    }

    /// The object of a key's entry. The others that are over the limits and have landed are evicted.
    fn get_or_build(&self, py: Python<'_>, key: String, build: Py<PyAny>) -> PyResult<Py<PyAny>> {
        let entry = py.detach(|| {
            let build = || Python::attach(|py| build.bind(py).call0()?.extract::<Entry>());
            self.0.get_or_build(&key, build).inspect(|_| self.0.trim())
        })?;
        Ok(entry.2.clone_ref(py))
    }

    fn clear(&self, py: Python<'_>) {
        py.detach(|| self.0.clear());
    }

    /// Hits, misses, evictions, entries and bytes.
    fn stats(&self) -> (u64, u64, u64, usize, u64) {
        let stats = self.0.stats();
        (stats.hits, stats.misses, stats.evictions, stats.count, stats.bytes)
    }
}

#[pyclass(frozen, module = "regretta._native")]
pub(crate) struct Buckets(regretta_graph::Buckets);

#[pymethods]
impl Buckets {
    #[new]
    fn new(sizes: Vec<usize>, split: bool) -> PyResult<Self> {
        let oversize = if split { Oversize::Split } else { Oversize::Eager };
        regretta_graph::Buckets::new(sizes, oversize).map(Self).map_err(exception)
    }

    /// The start, the end and the bucket of each piece.
    fn pieces(&self, len: usize) -> Vec<(usize, usize, Option<usize>)> {
        self.0.pieces(len).map(|piece| (piece.items.start, piece.items.end, piece.bucket)).collect()
    }
}
