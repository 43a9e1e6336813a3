//! What the CUDA engines share: opening a GPU, and how work is laid out and launched on it.

use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::{Pod, Zeroable};
use regretta_graph::{Executable, Graph, Module};

use crate::{Device, Error, ErrorKind, Result};

/// The oldest GPUs for which the committed PTX compiles.
const COMPUTE_CAPABILITY: (u32, u32) = (7, 5);

/// Every handle that was opened, with its GPU's number. The driver destroys a GPU's context with its last handle, and
/// takes a few tenths of a second to make another, so a loop of single solves would spend most of its time there. A
/// handle that nobody holds is given out again, with the modules that it has loaded.
static OPENED: Mutex<Vec<(usize, Gpu)>> = Mutex::new(Vec::new());

/// An open GPU that loads each module once, for all the engines on it. Clones share it.
#[derive(Clone)]
pub(crate) struct Gpu {
    open: regretta_graph::Gpu,
    modules: Arc<Mutex<Vec<(&'static str, Module)>>>,
}

/// The sizes of a GPU that decide how work is laid out for it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Capacity {
    pub multiprocessors: u32,
    /// The most shared memory of a block.
    pub shared_bytes: u32,
}

impl Gpu {
    pub(crate) fn capacity(&self) -> Capacity {
        let properties = self.open.properties();
        Capacity {
            multiprocessors: properties.multiprocessors,
            shared_bytes: properties.shared_bytes_per_block,
        }
    }

    pub(crate) fn module(&self, ptx: &'static str) -> Result<Module> {
        let mut modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, module)) = modules.iter().find(|(known, _)| *known == ptx) {
            return Ok(module.clone());
        }
        let module = self.open.module(ptx)?;
        modules.push((ptx, module.clone()));
        Ok(module)
    }
}

impl Deref for Gpu {
    type Target = regretta_graph::Gpu;

    fn deref(&self) -> &Self::Target {
        &self.open
    }
}

/// Returns the GPU that `asked` means for a rank: those of one host take one each from there on, and then begin again.
pub(crate) fn ordinal(asked: Device, local_rank: usize) -> usize {
    let first = if let Device::Cuda(ordinal) = asked { ordinal } else { 0 };
    match (local_rank > 0).then(regretta_graph::Gpu::count) {
        Some(Ok(count)) if first < count => first + local_rank % (count - first),
        _ => first,
    }
}

/// Opens a GPU that can run the kernels. The handle has a stream that nobody else uses.
pub(crate) fn open(ordinal: usize) -> Result<Gpu> {
    match idle(ordinal) {
        Some(gpu) => Ok(gpu),
        None => accept(ordinal, regretta_graph::Gpu::open(ordinal)?),
    }
}

/// As [`open`], but a machine with no driver or no GPU at all gives `None`. An error says why a GPU that may be there
/// cannot be used.
pub(crate) fn open_if_present(ordinal: usize) -> Result<Option<Gpu>> {
    if let Some(gpu) = idle(ordinal) {
        return Ok(Some(gpu));
    }
    match regretta_graph::Gpu::open(ordinal) {
        Err(error) if error.is_absence() => Ok(None),
        opened => accept(ordinal, opened?).map(Some),
    }
}

/// Returns a handle that nobody holds, if there is one that still works. None does in a forked process.
fn idle(ordinal: usize) -> Option<Gpu> {
    let opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    let (_, gpu) =
        opened.iter().find(|(own, gpu)| *own == ordinal && Arc::strong_count(&gpu.modules) == 1)?;
    let gpu = gpu.clone();
    drop(opened);
    gpu.synchronize().is_ok().then_some(gpu)
}

/// Refuses a GPU that is too old for the kernels, and keeps any other started.
fn accept(ordinal: usize, gpu: regretta_graph::Gpu) -> Result<Gpu> {
    let name = &gpu.properties().name;
    let (major, minor) = gpu.properties().compute_capability;
    if (major, minor) < COMPUTE_CAPABILITY {
        let message =
            format!("the {name} has compute capability {major}.{minor}; 7.5 (Turing) or later is needed");
        return Err(Error::new(ErrorKind::Device, message));
    }
    let gpu = Gpu { open: gpu, modules: Arc::default() };
    OPENED.lock().unwrap_or_else(PoisonError::into_inner).push((ordinal, gpu.clone()));
    Ok(gpu)
}

impl From<regretta_graph::Error> for Error {
    fn from(error: regretta_graph::Error) -> Self {
        match error {
            regretta_graph::Error::OutOfMemory { .. } => {
                Self::limit(format!("{error}; solve on the CPU instead"))
            }
            _ if error.is_absence() => Self::new(ErrorKind::Device, format!("{error}, or solve on the CPU")),
            _ => Self::new(ErrorKind::Device, error.to_string()),
        }
    }
}

/// How a CUDA engine runs. The default is the fastest; tests and benchmarks try the rest.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tuning {
    /// Whether the sequence plan runs one kernel from check to check, in a loop that the device ends, rather
    /// than a kernel a step with the host deciding when to stop.
    pub fused: bool,
    /// Whether graphs are replayed, rather than launched kernel by kernel.
    pub replayed: bool,
    /// Whether a river spot gets the kernels that are made for it, rather than programs like any other spot.
    pub river_kernels: bool,
    /// Use no more shared memory a block than this, whatever the GPU has.
    pub max_shared_bytes: u32,
    /// Cut the work for this many multiprocessors, whatever the GPU has and the plan suggests.
    pub blocks: Option<u32>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { fused: true, replayed: true, river_kernels: true, max_shared_bytes: u32::MAX, blocks: None }
    }
}

/// A graph that is ready to run one way or the other.
pub(super) enum Runnable {
    Eager(Graph, Gpu),
    Replayed(Executable),
}

impl Runnable {
    pub(super) fn new(gpu: &Gpu, graph: Graph, tuning: Tuning) -> Result<Self> {
        Ok(if tuning.replayed {
            Self::Replayed(graph.instantiate(gpu)?)
        } else {
            Self::Eager(graph, gpu.clone())
        })
    }

    /// Only an eager one keeps its description.
    pub(super) fn graph(&self) -> Option<&Graph> {
        if let Self::Eager(graph, _) = self { Some(graph) } else { None }
    }

    /// Runs it some `times`, and returns how many launches that took the host.
    pub(super) fn run(&self, times: u32) -> Result<u64> {
        let launches = match self {
            Self::Eager(graph, gpu) => {
                (0..times).try_for_each(|_| graph.run_eagerly(gpu)).map(|()| graph.kernel_count())
            }
            Self::Replayed(executable) => (0..times).try_for_each(|_| executable.launch()).map(|()| 1),
        };
        Ok(launches? as u64 * u64::from(times))
    }
}

/// The unit in which kernels copy, and to which each array in device memory is aligned.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub(super) struct Chunk([u8; 16]);

/// Arrays of any types, one after the other, on their way to a device.
#[derive(Default)]
pub(super) struct Chunks(Vec<Chunk>);

impl Chunks {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn as_slice(&self) -> &[Chunk] {
        &self.0
    }

    /// Appends `len` zeros, and returns the chunk at which they start.
    pub(super) fn zeros<U>(&mut self, len: usize) -> usize {
        let first = self.len();
        self.0.resize(first + (len * size_of::<U>()).div_ceil(size_of::<Chunk>()), Chunk::zeroed());
        first
    }

    /// Appends an array, and returns the chunk at which it starts.
    pub(super) fn push<U: Pod>(&mut self, items: &[U]) -> usize {
        let first = self.zeros::<U>(items.len());
        bytemuck::cast_slice_mut::<_, u8>(&mut self.0[first..])[..size_of_val(items)]
            .copy_from_slice(bytemuck::cast_slice(items));
        first
    }
}
