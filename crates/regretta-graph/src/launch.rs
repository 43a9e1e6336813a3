//! A kernel with its shape and arguments, and what a kernel's check can ask of them.

use bytemuck::Pod;

use crate::driver::ConditionParameter;
use crate::memory::Region;
use crate::{Condition, DeviceGraph, Kernel, Memory};

/// A kernel with its shape and arguments. Each argument is one parameter, in the kernel's order.
#[derive(Clone, Debug)]
#[must_use = "a launch does nothing until it is added to a graph"]
pub struct Launch {
    pub(crate) kernel: Kernel,
    shape: Shape,
    pub(crate) priority: u8,
    arguments: Vec<Argument>,
}

/// The size of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// Blocks in the grid, over all dimensions.
    pub blocks: u32,
    /// Threads in a block, over all dimensions.
    pub threads: u32,
    /// The grid's size along x, y and z.
    pub grid: [u32; 3],
    /// A block's size along x, y and z.
    pub block: [u32; 3],
    /// Dynamic shared memory of a block.
    pub shared_bytes: u32,
    /// Whether all blocks are resident at once.
    pub cooperative: bool,
}

/// The size of a grid or a block: a number, or an array of two or three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent([u32; 3]);

impl From<u32> for Extent {
    fn from(x: u32) -> Self {
        Self([x, 1, 1])
    }
}

impl From<[u32; 2]> for Extent {
    fn from([x, y]: [u32; 2]) -> Self {
        Self([x, y, 1])
    }
}

impl From<[u32; 3]> for Extent {
    fn from(sizes: [u32; 3]) -> Self {
        Self(sizes)
    }
}

impl Launch {
    /// Starts a launch with no arguments and no dynamic shared memory.
    pub fn new(kernel: &Kernel, blocks: impl Into<Extent>, threads: impl Into<Extent>) -> Self {
        let (Extent(grid), Extent(block)) = (blocks.into(), threads.into());
        let [blocks, threads] = [grid, block].map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
        let shape = Shape { blocks, threads, grid, block, shared_bytes: 0, cooperative: false };
        Self { kernel: kernel.clone(), shape, priority: 0, arguments: Vec::new() }
    }

    /// In a replay, the blocks of a kernel with a higher priority start first. The default is 0, the lowest, and
    /// any past [`Properties::max_priority`](crate::Properties::max_priority) counts as that.
    pub fn priority(mut self, priority: u8) -> Self {
        self.priority = priority;
        self
    }

    /// Gives each block dynamic shared memory, up to [`Kernel::max_shared_bytes`].
    pub fn shared_bytes(mut self, bytes: u32) -> Self {
        self.shape.shared_bytes = bytes;
        self
    }

    /// Makes all blocks resident at once, so that they may wait for each other. There can be at most
    /// [`Kernel::resident_blocks`].
    pub fn cooperative(mut self) -> Self {
        self.shape.cooperative = true;
        self
    }

    /// Passes a pointer to a buffer that the kernel only reads.
    pub fn reads(self, buffer: &impl Memory) -> Self {
        self.with(Payload::Reads(buffer.region().clone()))
    }

    /// Passes a pointer to a buffer that the kernel writes, and may also read.
    pub fn writes(self, buffer: &impl Memory) -> Self {
        self.with(Payload::Writes(buffer.region().clone()))
    }

    /// Passes a number or a struct by value.
    pub fn value<T: Pod>(self, value: T) -> Self {
        self.with(Payload::Value(bytemuck::bytes_of(&value).into()))
    }

    /// Passes a condition for the kernel to set, as a `regretta_graph::Condition`.
    pub fn condition(self, condition: &Condition) -> Self {
        self.with(Payload::Condition(condition.clone()))
    }

    /// Passes a graph for the kernel to launch, as a `regretta_graph::DeviceGraph`.
    ///
    /// Later nodes wait for the kernel, but not for that graph, which is sure to have ended only when the whole replay
    /// has. Read its results after the replay.
    pub fn graph(self, graph: &DeviceGraph) -> Self {
        self.with(Payload::Graph(graph.clone()))
    }

    fn with(mut self, payload: Payload) -> Self {
        self.arguments.push(Argument(payload));
        self
    }
}

/// What a kernel's check looks at. Arguments count from 0.
impl Launch {
    /// The grid, the block and the shared memory.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The arguments, in the kernel's order.
    pub fn arguments(&self) -> &[Argument] {
        &self.arguments
    }

    /// Requires a buffer, read or written, with room for `len` elements of `T`.
    pub fn expect_reads<T: Pod>(&self, index: usize, len: usize) -> Result<(), String> {
        let argument = self.expect(index, &[ArgumentKind::Reads, ArgumentKind::Writes], "a buffer")?;
        argument.expect_room::<T>(index, len)
    }

    /// Requires a buffer passed with [`Launch::writes`], with room for `len` elements of `T`.
    pub fn expect_writes<T: Pod>(&self, index: usize, len: usize) -> Result<(), String> {
        self.expect(index, &[ArgumentKind::Writes], "a buffer passed with `writes`")?
            .expect_room::<T>(index, len)
    }

    /// Requires a value of the size of `T`, and returns it.
    pub fn expect_value<T: Pod>(&self, index: usize) -> Result<T, String> {
        let value = self.expect(index, &[ArgumentKind::Value], "a value")?.value();
        value.ok_or_else(|| format!("argument {index} must be a value of {} bytes", size_of::<T>()))
    }

    /// Requires a condition.
    pub fn expect_condition(&self, index: usize) -> Result<(), String> {
        self.expect(index, &[ArgumentKind::Condition], "a condition").map(|_| ())
    }

    /// Requires a graph to launch.
    pub fn expect_graph(&self, index: usize) -> Result<(), String> {
        self.expect(index, &[ArgumentKind::Graph], "a graph").map(|_| ())
    }

    fn expect(&self, index: usize, kinds: &[ArgumentKind], what: &str) -> Result<&Argument, String> {
        let found = self.arguments.get(index).filter(|argument| kinds.contains(&argument.kind()));
        found.ok_or_else(|| format!("argument {index} must be {what}"))
    }
}

/// One argument of a [`Launch`].
#[derive(Clone, Debug)]
pub struct Argument(pub(crate) Payload);

#[derive(Clone, Debug)]
pub(crate) enum Payload {
    Reads(Region),
    Writes(Region),
    Value(Box<[u8]>),
    Condition(Condition),
    Graph(DeviceGraph),
}

/// Which method of [`Launch`] passed an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArgumentKind {
    /// [`Launch::reads`].
    Reads,
    /// [`Launch::writes`].
    Writes,
    /// [`Launch::value`].
    Value,
    /// [`Launch::condition`].
    Condition,
    /// [`Launch::graph`].
    Graph,
}

impl Argument {
    /// How it was passed.
    pub fn kind(&self) -> ArgumentKind {
        match self.0 {
            Payload::Reads(_) => ArgumentKind::Reads,
            Payload::Writes(_) => ArgumentKind::Writes,
            Payload::Value(_) => ArgumentKind::Value,
            Payload::Condition(_) => ArgumentKind::Condition,
            Payload::Graph(_) => ArgumentKind::Graph,
        }
    }

    /// The bytes in a buffer, or the size of any other argument.
    pub fn byte_len(&self) -> usize {
        self.memory().map_or_else(|| self.parameter_bytes(), |memory| memory.bytes)
    }

    /// The value, if this is one and has the size of `T`.
    pub fn value<T: Pod>(&self) -> Option<T> {
        match &self.0 {
            Payload::Value(bytes) => bytemuck::try_pod_read_unaligned(bytes).ok(),
            _ => None,
        }
    }

    pub(crate) fn memory(&self) -> Option<&Region> {
        match &self.0 {
            Payload::Reads(memory) | Payload::Writes(memory) => Some(memory),
            _ => None,
        }
    }

    /// The size of the kernel parameter that this fills.
    pub(crate) fn parameter_bytes(&self) -> usize {
        match &self.0 {
            Payload::Reads(_) | Payload::Writes(_) | Payload::Graph(_) => size_of::<u64>(),
            Payload::Value(bytes) => bytes.len(),
            Payload::Condition(_) => size_of::<ConditionParameter>(),
        }
    }

    fn expect_room<T>(&self, index: usize, len: usize) -> Result<(), String> {
        let (held, needed) = (self.byte_len(), len.saturating_mul(size_of::<T>()));
        if held < needed {
            return Err(format!("argument {index} holds {held} bytes, but the kernel uses {needed}"));
        }
        if self.memory().is_some_and(|memory| memory.start % align_of::<T>() != 0) {
            return Err(format!(
                "argument {index} is a slice that is not aligned to {} bytes",
                align_of::<T>()
            ));
        }
        Ok(())
    }
}
