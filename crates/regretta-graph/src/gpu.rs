//! An opened GPU, and what is made on it.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;

use crate::driver::{Bindings, Context};
use crate::graph::MAX_CONDITIONS;
use crate::memory::Sealed;
use crate::{Buffer, HostBuffer, Module, Result};

/// A GPU's primary context and one non-blocking stream on it. Clones share both.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) context: Arc<Context>,
    eager_flags: Arc<Mutex<Buffer<u32>>>,
}

/// What a GPU is and what it can hold.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// The product's name.
    pub name: String,
    /// What tells this GPU from every other, on any host.
    pub uuid: [u8; 16],
    /// The number of streaming multiprocessors.
    pub multiprocessors: u32,
    /// The most shared memory that a block can opt into.
    pub shared_bytes_per_block: u32,
    /// Major and minor.
    pub compute_capability: (u32, u32),
    /// All device memory, free or not.
    pub memory_bytes: u64,
    /// The major and minor CUDA version that the driver supports.
    pub driver_version: (u32, u32),
    /// The highest [priority](crate::Launch::priority) that it tells from the others.
    pub max_priority: u8,
    /// Whether the GPU is shared through NVIDIA's Multi-Process Service. CUDA then forbids a cooperative launch in
    /// the body of a loop or a branch.
    pub is_under_mps: bool,
}

impl Properties {
    /// Whether a replayed loop or branch may hold a cooperative launch. CUDA forbids that under MPS, and NVIDIA's
    /// NeMo found that it fails on drivers before CUDA 12.6 (<https://github.com/NVIDIA/NeMo/pull/9869>).
    pub fn allows_cooperative_bodies(&self) -> bool {
        !self.is_under_mps && self.driver_version >= (12, 6)
    }
}

impl Gpu {
    /// Loads the driver and opens a GPU. A missing or old driver and a missing GPU are errors.
    ///
    /// Each call makes a stream of its own, so what comes from two calls does not mix, even on one device.
    pub fn open(ordinal: usize) -> Result<Self> {
        let context = Arc::new(Context::open(ordinal)?);
        let eager_flags = Arc::new(Mutex::new(Buffer::allocate(&context, MAX_CONDITIONS)?));
        Ok(Self { context, eager_flags })
    }

    /// Loads the driver, and counts the GPUs that can be opened. Having none is an error, as in [`open`](Self::open).
    pub fn count() -> Result<usize> {
        Context::count()
    }

    /// The GPU's name and limits.
    pub fn properties(&self) -> &Properties {
        self.context.properties()
    }

    /// The `CUstream`, or `cudaStream_t`, as a number. Another library can have it wait for its own work, as a producer of
    /// DLPack does. It is valid as long as this handle is.
    pub fn stream_address(&self) -> usize {
        self.context.stream_address()
    }

    /// How much device memory is free now.
    pub fn free_bytes(&self) -> Result<u64> {
        self.context.enter()?.free_bytes()
    }

    /// Waits for all work launched so far, and reports a fault in any of it.
    pub fn synchronize(&self) -> Result<()> {
        self.context.enter()?.synchronize("waiting for launched work")
    }

    /// Makes a buffer that holds a copy of `data`.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let buffer = Buffer::allocate(&self.context, data.len())?;
        buffer.write(0, data)?;
        Ok(buffer)
    }

    /// Makes a buffer of `len` elements whose bytes are all zero.
    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = Buffer::allocate(&self.context, len)?;
        self.context.enter()?.fill(buffer.region(), (0, 1), &Bindings::NONE, "zeroing a new buffer")?;
        Ok(buffer)
    }

    /// Makes a buffer of `len` elements in pinned host memory, whose bytes are all zero.
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<HostBuffer<T>> {
        HostBuffer::allocate(&self.context, len)
    }

    /// Compiles PTX for this GPU. The driver caches the result on disk.
    pub fn module(&self, ptx: &str) -> Result<Module> {
        Module::load(&self.context, ptx)
    }

    /// The words that stand for conditions in eager runs. Runs take turns with them, so that a description
    /// needs no device memory of its own.
    pub(crate) fn eager_flags(&self) -> MutexGuard<'_, Buffer<u32>> {
        self.eager_flags.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gpu").field(self.properties()).finish()
    }
}
