//! The description of a graph. `eager` and `replay` run it.

use std::sync::Arc;

use bytemuck::Pod;

use crate::driver::{Allocation, Context};
use crate::edges::{Access, Edges, Resource};
use crate::launch::Payload;
use crate::validate::CheckedLaunch;
use crate::{Buffer, Error, Gpu, Launch, Result};

/// Work for a GPU, as plain data that keeps its buffers and kernels alive.
///
/// The result is that of running the nodes in the order they were added. In a replay, two nodes may overlap
/// unless one writes a buffer that the other uses. Names serve error messages and need not be unique.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub(crate) nodes: Vec<Node>,
    edges: Edges,
    /// The GPU of the first node, which all others must share.
    context: Option<Arc<Context>>,
    /// Set in the body of a loop.
    condition: Option<Condition>,
}

/// A node's place in the graph or loop body that it was added to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(crate) usize);

/// Whether a loop takes another turn. A kernel gets it through [`Launch::condition`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition(Resource);

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) name: String,
    pub(crate) work: Work,
}

#[derive(Clone, Debug)]
pub(crate) enum Work {
    Kernel(Arc<CheckedLaunch>),
    Copy { from: Arc<Allocation>, to: Arc<Allocation> },
    Zero(Arc<Allocation>),
    Repeat(Graph),
}

impl Graph {
    /// Makes an empty graph.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a kernel, if the launch fits the kernel's limits and parameters and passes its check.
    pub fn kernel(&mut self, name: &str, launch: Launch) -> Result<NodeId> {
        let context = launch.kernel.function.context().clone();
        let mut uses = Vec::new();
        for argument in launch.arguments() {
            if let Some(memory) = argument.memory() {
                same_gpu(name, &context, memory.context())?;
            }
            match &argument.0 {
                Payload::Reads(memory) => uses.push((memory.resource(), Access::Read)),
                Payload::Writes(memory) => uses.push((memory.resource(), Access::Write)),
                Payload::Value(_) => {}
                Payload::Condition(condition) if self.condition.as_ref() == Some(condition) => {
                    uses.push((condition.0, Access::Write));
                }
                Payload::Condition(_) => {
                    return Err(Error::node(name, "takes the condition of a loop that it is not in"));
                }
            }
        }
        let work = Work::Kernel(Arc::new(CheckedLaunch::new(name, launch)?));
        self.add(name, work, &context, &uses)
    }

    /// Adds a copy of a whole buffer to another of the same length.
    pub fn copy<T: Pod>(&mut self, name: &str, from: &Buffer<T>, to: &Buffer<T>) -> Result<NodeId> {
        if from.len() != to.len() {
            let problem = format!("copies {} elements to a buffer of {}", from.len(), to.len());
            return Err(Error::node(name, problem));
        }
        let (from, to) = (&from.memory, &to.memory);
        if Arc::ptr_eq(from, to) {
            return Err(Error::node(name, "copies a buffer to itself"));
        }
        same_gpu(name, from.context(), to.context())?;
        let uses = [(from.resource(), Access::Read), (to.resource(), Access::Write)];
        self.add(name, Work::Copy { from: from.clone(), to: to.clone() }, to.context(), &uses)
    }

    /// Adds a node that sets every byte of a buffer to zero.
    pub fn zero<T: Pod>(&mut self, name: &str, buffer: &Buffer<T>) -> Result<NodeId> {
        let memory = &buffer.memory;
        self.add(name, Work::Zero(memory.clone()), memory.context(), &[(memory.resource(), Access::Write)])
    }

    /// Adds a loop, whose body `describe` fills in. In a replay it is a WHILE node.
    ///
    /// The body runs once, and then again for as long as its kernels leave the condition true. The
    /// condition is true whenever the loop starts. A body in which no kernel takes it is refused, and so is
    /// a loop within a loop.
    pub fn repeat(
        &mut self,
        name: &str,
        describe: impl FnOnce(&mut Graph, &Condition) -> Result<()>,
    ) -> Result<NodeId> {
        // CUDA resets a condition once for each launch, so an inner loop would start only once.
        if self.condition.is_some() {
            return Err(Error::node(name, "a loop's body cannot hold another loop"));
        }
        let condition = Condition(Resource::new());
        let mut body = Self { condition: Some(condition.clone()), ..Self::default() };
        describe(&mut body, &condition)?;

        let uses = body.edges.uses();
        match body.context.clone() {
            Some(context) if uses.contains(&(condition.0, Access::Write)) => {
                self.add(name, Work::Repeat(body), &context, &uses)
            }
            _ => Err(Error::node(name, "no kernel in the body takes the condition, so it would never end")),
        }
    }

    /// The number of kernel nodes. Those in a loop's body count once.
    pub fn kernel_count(&self) -> usize {
        let kernels = |node: &Node| match &node.work {
            Work::Kernel(_) => 1,
            Work::Repeat(body) => body.kernel_count(),
            Work::Copy { .. } | Work::Zero(_) => 0,
        };
        self.nodes.iter().map(kernels).sum()
    }

    /// The nodes that a node of this graph waits for, leaving out those that it waits for through others.
    pub fn dependencies(&self, node: NodeId) -> &[NodeId] {
        self.edges.dependencies(node)
    }

    pub(crate) fn check_runs_on(&self, gpu: &Gpu) -> Result<()> {
        let (Some(first), Some(context)) = (self.nodes.first(), &self.context) else { return Ok(()) };
        if self.condition.is_some() {
            return Err(Error::node(&first.name, "is in a loop's body, which cannot run without its loop"));
        }
        same_gpu(&first.name, context, &gpu.context)
    }

    fn add(
        &mut self,
        name: &str,
        work: Work,
        on: &Arc<Context>,
        uses: &[(Resource, Access)],
    ) -> Result<NodeId> {
        same_gpu(name, self.context.get_or_insert_with(|| on.clone()), on)?;
        self.nodes.push(Node { name: name.to_owned(), work });
        Ok(self.edges.add(uses))
    }
}

fn same_gpu(node: &str, one: &Arc<Context>, other: &Arc<Context>) -> Result<()> {
    if Arc::ptr_eq(one, other) { Ok(()) } else { Err(Error::OtherGpu { node: node.to_owned() }) }
}
