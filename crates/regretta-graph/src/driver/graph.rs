//! A driver graph that is being built, and where its next node goes. `nodes` adds them.

use std::any::Any;
use std::ptr;
use std::sync::Arc;

use super::sys::{self, CUgraph, CUgraphNode, CUresult};
use super::{Bindings, Context, Current, Handle, check};
use crate::Result;

/// A builder's own graph, or the body of one of its conditional nodes. Valid only with that builder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Scope(pub(super) CUgraph);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct NodeHandle(pub(super) CUgraphNode);

// SAFETY: it is only a name, which the driver takes from any thread.
unsafe impl Send for NodeHandle {}
// SAFETY: as above.
unsafe impl Sync for NodeHandle {}

/// Where a new node goes: into `scope`, after some of the nodes there.
pub(crate) struct Place<'a> {
    pub(crate) scope: Scope,
    pub(crate) after: Vec<NodeHandle>,
    pub(crate) name: &'a str,
}

impl Place<'_> {
    /// Calls `add` with the four arguments that all of the driver's functions for adding a node start with.
    pub(super) fn add(
        &self,
        add: impl FnOnce(&mut CUgraphNode, CUgraph, *const CUgraphNode, usize) -> CUresult,
    ) -> Result<NodeHandle> {
        let mut node = ptr::null_mut();
        self.check(add(&mut node, self.scope.0, self.dependencies(), self.after.len()))?;
        Ok(NodeHandle(node))
    }

    pub(super) fn dependencies(&self) -> *const CUgraphNode {
        if self.after.is_empty() { ptr::null() } else { self.after.as_ptr().cast() }
    }

    /// It also stands in for work on no bytes, which the driver refuses.
    pub(crate) fn add_empty(&self) -> Result<NodeHandle> {
        // SAFETY: the graph and the dependencies are valid.
        self.add(|node, graph, after, count| unsafe { sys::cuGraphAddEmptyNode(node, graph, after, count) })
    }

    pub(super) fn check(&self, result: CUresult) -> Result<()> {
        check(result, format_args!("adding node `{}`", self.name))
    }
}

/// A driver graph. Whoever launches it must also hold its description, whose buffers and kernels each wait for the
/// stream before they go.
#[derive(Debug)]
pub(crate) struct BuiltGraph {
    /// Null once the driver has destroyed it.
    pub(super) raw: CUgraph,
    pub(super) context: Arc<Context>,
    pub(crate) bindings: Bindings,
    /// What its nodes point to that does not wait so.
    pub(super) in_use: Vec<Arc<dyn Any + Send + Sync>>,
    pub(super) has_priorities: bool,
}

// SAFETY: any thread may use the driver's graph objects, one at a time.
unsafe impl Send for BuiltGraph {}
// SAFETY: no call goes through a shared reference.
unsafe impl Sync for BuiltGraph {}

impl BuiltGraph {
    pub(super) fn owning(raw: CUgraph, context: &Arc<Context>) -> Self {
        Self {
            raw,
            context: context.clone(),
            bindings: Bindings::NONE,
            in_use: Vec::new(),
            has_priorities: false,
        }
    }
}

impl Drop for BuiltGraph {
    fn drop(&mut self) {
        let raw = Handle(self.raw);
        if !self.raw.is_null() {
            self.context.release(move || {
                // SAFETY: the graph is owned, and owns the bodies of its conditional nodes.
                unsafe { sys::cuGraphDestroy(raw.get()) };
            });
        }
    }
}

/// After an error it must be dropped, since a capture that fails destroys the graph.
pub(crate) struct GraphBuilder<'a> {
    pub(crate) graph: BuiltGraph,
    pub(super) current: Current<'a>,
}

impl<'a> GraphBuilder<'a> {
    pub(crate) fn new(context: &'a Arc<Context>) -> Result<Self> {
        let (current, mut raw) = (context.enter()?, ptr::null_mut());
        // SAFETY: the driver writes one handle, and 0 is the only valid flag.
        check(unsafe { sys::cuGraphCreate(&mut raw, 0) }, "creating a graph")?;
        Ok(Self { graph: BuiltGraph::owning(raw, context), current })
    }

    pub(crate) fn root(&self) -> Scope {
        Scope(self.graph.raw)
    }
}
