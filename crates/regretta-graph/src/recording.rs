//! Captures whatever any library launches on a stream of its own, for languages that have no closures to lend.

use std::ffi::c_void;

use crate::driver::{self, OpenCapture, StreamGraph};
use crate::{Gpu, Pooled, Result, nvtx};

/// A stream that is being captured. Dropping it throws the capture away and leaves the stream usable.
///
/// Until it ends, this crate's other calls on this thread give [`Error::Forbidden`](crate::Error::Forbidden).
#[derive(Debug)]
#[must_use = "dropping it throws the capture away"]
pub struct Recorder(OpenCapture);

/// What a [`Recorder`] captured, instantiated. It keeps nothing alive, and dropping it waits for its launches.
#[derive(Debug)]
pub struct Recording(StreamGraph);

#[allow(unsafe_code)]
impl Gpu {
    /// The ordinal of the GPU to open for a `CUstream` or `cudaStream_t`. A stream outside that GPU's primary
    /// context is refused.
    ///
    /// # Safety
    ///
    /// `stream` must be a live stream.
    pub unsafe fn ordinal_of_stream(stream: *mut c_void) -> Result<usize> {
        // SAFETY: the caller's contract is the same.
        unsafe { driver::ordinal_of_stream(stream) }
    }

    /// Makes a non-blocking `CUstream` for another library to launch on. It lasts as long as the primary context.
    pub fn leak_stream(&self) -> Result<*mut c_void> {
        self.context.enter()?.new_stream()
    }
}

#[allow(unsafe_code)]
impl Recorder {
    /// Begins to capture a `CUstream` or `cudaStream_t`, which cannot be the default stream. `name` serves messages.
    ///
    /// # Safety
    ///
    /// `stream` must be a stream in the primary context of `gpu`'s device, and outlive the recorder.
    pub unsafe fn begin(gpu: &Gpu, stream: *mut c_void, name: &str) -> Result<Self> {
        // SAFETY: the caller's contract is the same.
        unsafe { OpenCapture::begin(&gpu.context, stream, name) }.map(Self)
    }

    /// Ends the capture and instantiates it. On an error, too, the stream is usable again.
    pub fn end(self) -> Result<Recording> {
        self.0.instantiate().map(Recording)
    }
}

#[allow(unsafe_code)]
impl Recording {
    /// Starts one replay on `stream`, where null is the default stream.
    ///
    /// # Safety
    ///
    /// `stream` must be a stream in the same context, and all memory that the captured work uses must stay valid
    /// until the replay has ended.
    pub unsafe fn launch(&self, stream: *mut c_void) -> Result<()> {
        let _range = nvtx::range("replay");
        // SAFETY: the caller's contract is the same.
        unsafe { self.0.launch(stream) }
    }

    /// Waits for its last launch.
    pub fn synchronize(&self) -> Result<()> {
        self.0.last_launch().map_or(Ok(()), |event| event.synchronize())
    }
}

impl Pooled for Recording {
    /// It is 0, since a recording owns none of the memory that it uses.
    fn bytes(&self) -> u64 {
        0
    }

    fn is_in_flight(&self) -> bool {
        self.0.last_launch().is_some_and(|event| event.has_happened() != Ok(true))
    }
}
