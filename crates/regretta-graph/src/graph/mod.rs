//! The description of a graph. `eager` and `replay` run it.

mod capture;
mod control;
mod dot;
mod foreign;
mod nodes;
mod work;

use std::collections::HashMap;
use std::sync::Arc;

pub use capture::Stream;
pub use control::Condition;
pub(crate) use control::{Branching, Declared, MAX_CONDITIONS};
pub use foreign::{Foreign, ForeignCall};
pub(crate) use work::{Kind, Work};

use crate::driver::Context;
use crate::edges::{Access, Edges, Resource};
use crate::memory::{Backing, Region};
use crate::{Error, Gpu, Result};

/// Work for a GPU, as plain data that keeps its buffers and kernels alive. A clone is cheap, and can be changed and
/// instantiated apart from its original.
///
/// The result is that of running the nodes in the order they were added. In a replay, two nodes may overlap
/// unless one writes a buffer that the other uses, or an [edge](Self::edge) joins them. Names serve messages and
/// tools, and need not be unique.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub(crate) nodes: Vec<Arc<Node>>,
    pub(crate) edges: Edges,
    /// Whether uses of device buffers imply no edges.
    has_stated_edges: bool,
    /// The GPU of the first node that has one, which all others must share.
    context: Option<Arc<Context>>,
    /// Set in the body of a conditional node.
    body: Option<control::Body>,
    /// Those that its kernels may set: its own, after those of the graphs around it.
    pub(crate) conditions: Vec<Declared>,
    /// The allocations that have not been freed, each with the name of its node.
    pub(crate) live: Vec<(Region, String)>,
    /// How many conditions and allocations there are so far, in the outermost graph and all bodies.
    pub(crate) condition_slots: usize,
    pub(crate) transient_slots: usize,
    pub(crate) uses_host_memory: bool,
}

/// A node's place in the graph or body that it was added to. It holds for clones too, and for a graph that is built
/// alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(crate) usize, pub(crate) Depth);

/// How many bodies are around a node.
pub(crate) type Depth = u8;

#[derive(Debug)]
pub(crate) struct Node {
    pub(crate) name: String,
    pub(crate) work: Work,
}

impl Graph {
    /// Makes an empty graph, whose edges follow from what its nodes read and write.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes an empty graph in which device buffers imply no edges, so that nodes can work side by side on parts
    /// of one. All else still orders nodes: pinned memory, allocations, conditions, events and callbacks.
    pub fn with_stated_edges() -> Self {
        Self { has_stated_edges: true, ..Self::default() }
    }

    /// Makes `to` wait for `from`, whichever was added first. A cycle is refused.
    pub fn edge(&mut self, from: NodeId, to: NodeId) -> Result<()> {
        self.node(from).and(self.node(to))?;
        let name = |node: NodeId| self.nodes[node.0].name.clone();
        self.edges
            .state(from, to)
            .map_err(|cycle| Error::Cycle { nodes: cycle.into_iter().map(name).collect() })
    }

    /// The nodes that a node waits for. Inferred edges leave out those that it waits for through others.
    pub fn dependencies(&self, node: NodeId) -> &[NodeId] {
        self.edges.dependencies(node)
    }

    /// The number of kernel nodes. Those in a body count once.
    pub fn kernel_count(&self) -> usize {
        let kernels = |node: &Arc<Node>| match &node.work {
            Work::Kernel(_) => 1,
            work => work.graphs().iter().map(Self::kernel_count).sum(),
        };
        self.nodes.iter().map(kernels).sum()
    }

    /// The memory that it keeps alive or allocates. A buffer counts whole, whoever else uses it.
    pub fn bytes(&self) -> u64 {
        let mut sizes = HashMap::new();
        self.for_each_use(&mut |_, region, _| {
            let whole =
                region.allocation().map_or(region.start + region.bytes, |allocation| allocation.bytes());
            sizes
                .entry(region.resource())
                .and_modify(|size: &mut usize| *size = whole.max(*size))
                .or_insert(whole);
        });
        sizes.into_values().sum::<usize>() as u64
    }

    pub(crate) fn node(&self, node: NodeId) -> Result<&Node> {
        if node.1 != self.edges.depth {
            return Err(Error::invalid(
                "a node of a loop's or a branch's body is known only within it, and no other is known there; to change \
                 such a kernel, update the whole graph",
            ));
        }
        let unknown = || {
            Error::invalid(format!(
                "node {} is from another graph: this one has {} nodes",
                node.0,
                self.nodes.len()
            ))
        };
        self.nodes.get(node.0).map(|node| &**node).ok_or_else(unknown)
    }

    /// Calls `visit` with the memory of each node in turn, and the node's name.
    pub(crate) fn for_each_use<'a>(&'a self, visit: &mut dyn FnMut(&'a str, &'a Region, Access)) {
        for node in self.edges.order().iter().map(|node| &self.nodes[node.0]) {
            node.work.for_each_use(&node.name, visit);
        }
    }

    /// The first node, here or further in, whose work is `wanted`.
    pub(crate) fn find(&self, wanted: &dyn Fn(&Work) -> bool) -> Option<&Node> {
        self.nodes.iter().find_map(|node| {
            if wanted(&node.work) {
                Some(&**node)
            } else {
                node.work.graphs().iter().find_map(|inner| inner.find(wanted))
            }
        })
    }

    /// How deep its child graphs nest.
    fn height(&self) -> usize {
        self.nodes
            .iter()
            .flat_map(|node| node.work.graphs())
            .map(|inner| inner.height() + 1)
            .max()
            .unwrap_or(0)
    }

    pub(crate) fn check_runs_on(&self, gpu: &Gpu) -> Result<()> {
        let first = self.nodes.first().map_or("", |first| &first.name);
        if self.body.is_some() {
            return Err(Error::node(first, "is in a body, which cannot run without its loop or branch"));
        }
        self.check_conditions()?;
        self.context.iter().try_for_each(|context| same_gpu(first, context, &gpu.context))
    }

    /// Refuses work that cannot be here, and returns its GPU if it has one.
    fn admit(&self, name: &str, work: &Work) -> Result<Option<Arc<Context>>> {
        let is_misfit = |work: &Work| {
            matches!(work.kind(), Kind::Host | Kind::Record | Kind::Wait | Kind::Allocate | Kind::Free)
        };
        if self.body.is_some() {
            let inner = work.graphs().iter().find_map(|inner| inner.find(&is_misfit));
            if let Some((name, work)) =
                inner.map(|node| (&*node.name, &node.work)).or(is_misfit(work).then_some((name, work)))
            {
                return Err(Error::node(
                    name,
                    format!("the body of a loop or a branch cannot hold {}", work.kind()),
                ));
            }
        }
        let (mut contexts, mut is_dead) = (Vec::new(), false);
        work.for_each_use(name, &mut |_, region, _| match region.backing {
            Backing::Owned(ref allocation) => contexts.push(allocation.context()),
            Backing::Transient { resource, .. } => {
                is_dead |= !self.live.iter().any(|(live, _)| live.resource() == resource)
            }
        });
        if is_dead && work.kind() != Kind::Allocate {
            return Err(Error::node(name, "uses an allocation that has been freed, or is another graph's"));
        }
        contexts.extend(work.context());
        contexts.extend(work.graphs().iter().filter_map(|inner| inner.context.as_ref()));
        let context = self.context.as_ref().or(contexts.first().copied());
        context
            .iter()
            .try_for_each(|context| contexts.iter().try_for_each(|other| same_gpu(name, context, other)))?;
        Ok(context.cloned())
    }

    fn add(&mut self, name: &str, work: Work) -> Result<NodeId> {
        self.context = self.admit(name, &work)?;
        self.nodes.push(Arc::new(Node { name: name.to_owned(), work }));
        Ok(self.infer_edges(self.nodes.len() - 1))
    }

    /// Gives the next node that has no edges its own.
    fn infer_edges(&mut self, index: usize) -> NodeId {
        let work = &self.nodes[index].work;
        self.uses_host_memory |= work.uses_host_memory();
        self.edges.add(self.hazards(work))
    }

    /// What orders a node among the others.
    fn hazards(&self, work: &Work) -> Vec<(Resource, Access)> {
        let mut hazards =
            vec![(Resource::ORDER, if work.is_barrier() { Access::Write } else { Access::Read })];
        work.for_each_use("", &mut |_, region, access| {
            if !self.has_stated_edges || region.allocation().is_none_or(|allocation| allocation.is_on_host())
            {
                hazards.push((region.resource(), access));
            }
        });
        work.for_each_condition(&mut |condition, access| hazards.push((condition.resource, access)));
        hazards
    }
}

fn same_gpu(node: &str, one: &Arc<Context>, other: &Arc<Context>) -> Result<()> {
    if Arc::ptr_eq(one, other) { Ok(()) } else { Err(Error::OtherGpu { node: node.to_owned() }) }
}
