//! Builds, instantiates and launches the driver's graphs.

use std::fmt::Debug;
use std::sync::{Arc, Mutex, PoisonError};
use std::{mem, ptr};

use cudarc::driver::sys::{self, CUgraph, CUgraphNode, CUmemorytype, CUresult};

use super::launch::parameters;
use super::{Allocation, ConditionParameter, Context, Current, check};
use crate::Result;
use crate::validate::CheckedLaunch;

/// The root of a builder's graph or the body of one of its loops. Valid only with that builder.
#[derive(Clone, Copy)]
pub(crate) struct Scope {
    graph: CUgraph,
    condition: ConditionParameter,
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct NodeHandle(CUgraphNode);

/// Where a new node goes: into `scope`, after some of the nodes there.
pub(crate) struct Place<'a> {
    pub(crate) scope: Scope,
    pub(crate) after: Vec<NodeHandle>,
    pub(crate) name: &'a str,
}

impl Place<'_> {
    /// Calls `add` with the four arguments that all of the driver's functions for adding a node start with.
    fn add(
        &self,
        add: impl FnOnce(&mut CUgraphNode, CUgraph, *const CUgraphNode, usize) -> CUresult,
    ) -> Result<NodeHandle> {
        let mut node = ptr::null_mut();
        let after = if self.after.is_empty() { ptr::null() } else { self.after.as_ptr().cast() };
        self.check(add(&mut node, self.scope.graph, after, self.after.len()))?;
        Ok(NodeHandle(node))
    }

    /// Stands in for a copy or fill of no bytes, which the driver refuses.
    fn add_empty(&self) -> Result<NodeHandle> {
        // SAFETY: the graph and the dependencies are valid.
        self.add(|node, graph, after, count| unsafe { sys::cuGraphAddEmptyNode(node, graph, after, count) })
    }

    fn check(&self, result: CUresult) -> Result<()> {
        check(result, format_args!("adding node `{}`", self.name))
    }
}

pub(crate) struct GraphBuilder<'a> {
    graph: OwnedGraph,
    current: Current<'a>,
}

/// A driver graph with all that its nodes point to.
#[derive(Debug)]
struct OwnedGraph {
    raw: CUgraph,
    in_use: Vec<Arc<dyn Debug + Send + Sync>>,
    context: Arc<Context>,
}

impl Drop for OwnedGraph {
    fn drop(&mut self) {
        if let Ok(_current) = self.context.enter() {
            // SAFETY: the graph is owned, and owns the bodies of its loops.
            unsafe { sys::cuGraphDestroy(self.raw) };
        }
    }
}

impl<'a> GraphBuilder<'a> {
    pub(crate) fn new(context: &'a Arc<Context>) -> Result<Self> {
        let current = context.enter()?;
        let mut raw = ptr::null_mut();
        // SAFETY: the driver writes one handle, and 0 is the only valid flag.
        check(unsafe { sys::cuGraphCreate(&mut raw, 0) }, "creating a graph")?;
        Ok(Self { graph: OwnedGraph { raw, in_use: Vec::new(), context: context.clone() }, current })
    }

    pub(crate) fn root(&self) -> Scope {
        Scope { graph: self.graph.raw, condition: ConditionParameter::NONE }
    }

    pub(crate) fn kernel(&mut self, place: &Place<'_>, launch: &Arc<CheckedLaunch>) -> Result<NodeHandle> {
        self.graph.in_use.push(launch.clone());
        let shape = launch.get().shape();
        let mut table = parameters(launch, &place.scope.condition);
        let params = sys::CUDA_KERNEL_NODE_PARAMS {
            func: launch.get().kernel.function.raw,
            gridDimX: shape.blocks,
            gridDimY: 1,
            gridDimZ: 1,
            blockDimX: shape.threads,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: shape.shared_bytes,
            kernelParams: table.as_mut_ptr(),
            extra: ptr::null_mut(),
            // These two are read only when `func` is null.
            kern: ptr::null_mut(),
            ctx: ptr::null_mut(),
        };
        // SAFETY: a checked launch has an argument of the right size for each parameter, and whoever declared
        // the kernel vouches for what it does with them. The graph holds its buffers and module.
        let node = place.add(|node, graph, after, count| unsafe {
            sys::cuGraphAddKernelNode_v2(node, graph, after, count, &params)
        })?;
        if shape.cooperative {
            let mut value = sys::CUkernelNodeAttrValue { pad: [0; 64] };
            value.cooperative = 1;
            let attribute = sys::CUkernelNodeAttrID::CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
            // SAFETY: the node is a kernel node, and the value's field is the attribute's.
            place.check(unsafe { sys::cuGraphKernelNodeSetAttribute(node.0, attribute, &value) })?;
        }
        Ok(node)
    }

    pub(crate) fn copy(
        &mut self,
        place: &Place<'_>,
        from: &Arc<Allocation>,
        to: &Arc<Allocation>,
    ) -> Result<NodeHandle> {
        assert_eq!(from.bytes, to.bytes);
        if to.bytes == 0 {
            return place.add_empty();
        }
        self.graph.in_use.push(from.clone());
        self.graph.in_use.push(to.clone());
        let params = sys::CUDA_MEMCPY3D {
            srcXInBytes: 0,
            srcY: 0,
            srcZ: 0,
            srcLOD: 0,
            srcMemoryType: CUmemorytype::CU_MEMORYTYPE_DEVICE,
            srcHost: ptr::null(),
            srcDevice: from.address,
            srcArray: ptr::null_mut(),
            reserved0: ptr::null_mut(),
            srcPitch: 0,
            srcHeight: 0,
            dstXInBytes: 0,
            dstY: 0,
            dstZ: 0,
            dstLOD: 0,
            dstMemoryType: CUmemorytype::CU_MEMORYTYPE_DEVICE,
            dstHost: ptr::null_mut(),
            dstDevice: to.address,
            dstArray: ptr::null_mut(),
            reserved1: ptr::null_mut(),
            dstPitch: 0,
            dstHeight: 0,
            WidthInBytes: to.bytes,
            Height: 1,
            Depth: 1,
        };
        // SAFETY: the ranges are whole allocations, which the graph holds.
        place.add(|node, graph, after, count| unsafe {
            sys::cuGraphAddMemcpyNode(node, graph, after, count, &params, self.current.context.raw)
        })
    }

    pub(crate) fn zero(&mut self, place: &Place<'_>, memory: &Arc<Allocation>) -> Result<NodeHandle> {
        if memory.bytes == 0 {
            return place.add_empty();
        }
        self.graph.in_use.push(memory.clone());
        let (dst, width) = (memory.address, memory.bytes);
        let params =
            sys::CUDA_MEMSET_NODE_PARAMS { dst, pitch: 0, value: 0, elementSize: 1, width, height: 1 };
        // SAFETY: the range is a whole allocation, which the graph holds.
        place.add(|node, graph, after, count| unsafe {
            sys::cuGraphAddMemsetNode(node, graph, after, count, &params, self.current.context.raw)
        })
    }

    /// Adds a WHILE node whose condition is true at the start of each launch, and returns it with its body.
    pub(crate) fn repeat(&mut self, place: &Place<'_>) -> Result<(NodeHandle, Scope)> {
        let (ctx, flags) = (self.current.context.raw, sys::CU_GRAPH_COND_ASSIGN_DEFAULT);
        let mut handle = 0;
        // SAFETY: the graph and the context are valid, and the driver writes one handle.
        place.check(unsafe {
            sys::cuGraphConditionalHandleCreate(&mut handle, place.scope.graph, ctx, 1, flags)
        })?;

        // SAFETY: the fields are integers, a union, and an enum that has a 0. The driver wants unused bytes 0.
        let mut params: sys::CUgraphNodeParams = unsafe { mem::zeroed() };
        params.type_ = sys::CUgraphNodeType::CU_GRAPH_NODE_TYPE_CONDITIONAL;
        params.__bindgen_anon_1.conditional = sys::CUDA_CONDITIONAL_NODE_PARAMS {
            handle,
            type_: sys::CUgraphConditionalNodeType::CU_GRAPH_COND_TYPE_WHILE,
            size: 1,
            phGraph_out: ptr::null_mut(),
            ctx,
        };
        // SAFETY: the parameters match their type, and null edge data means ordinary edges.
        let node = place.add(|node, graph, after, count| unsafe {
            sys::cuGraphAddNode_v2(node, graph, after, ptr::null(), count, &mut params)
        })?;
        // SAFETY: the driver has pointed `phGraph_out` at its array of `size` bodies.
        let body = unsafe { *params.__bindgen_anon_1.conditional.phGraph_out };
        Ok((node, Scope { graph: body, condition: ConditionParameter::replayed(handle) }))
    }

    pub(crate) fn instantiate(self) -> Result<GraphExec> {
        let mut raw = ptr::null_mut();
        // SAFETY: the graph is valid, and the driver writes one handle.
        let result = unsafe { sys::cuGraphInstantiateWithFlags(&mut raw, self.graph.raw, 0) };
        check(result, "instantiating a graph")?;
        let exec = GraphExec { raw, launching: Mutex::new(()), graph: self.graph };
        // SAFETY: both handles are valid. Uploading now spares the first launch the cost.
        check(unsafe { sys::cuGraphUpload(raw, self.current.context.stream) }, "uploading a graph")?;
        Ok(exec)
    }
}

#[derive(Debug)]
pub(crate) struct GraphExec {
    raw: sys::CUgraphExec,
    launching: Mutex<()>,
    graph: OwnedGraph,
}

// SAFETY: any thread may use the driver's graph objects, one at a time.
unsafe impl Send for GraphExec {}
// SAFETY: `launch` is the only call through a shared reference, and it holds a lock.
unsafe impl Sync for GraphExec {}

impl GraphExec {
    pub(crate) fn launch(&self) -> Result<()> {
        let current = self.graph.context.enter()?;
        let _launching = self.launching.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: `graph` holds all that the nodes use, and `drop` waits for the stream.
        check(unsafe { sys::cuGraphLaunch(self.raw, current.context.stream) }, "launching a graph")
    }
}

impl Drop for GraphExec {
    fn drop(&mut self) {
        self.graph.context.when_idle(|| {
            // SAFETY: the handle is owned, and its launches have ended.
            unsafe { sys::cuGraphExecDestroy(self.raw) };
        });
    }
}
