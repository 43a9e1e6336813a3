//! Adds each kind of node to a driver graph. The graph's description holds the memory and the kernels named here.

use std::sync::Arc;
use std::{mem, ptr};

use super::callback::{Ticket, call_borrowed};
use super::launch::with_parameters;
use super::sys::{self, CUkernelNodeAttrID as Attribute, CUmemorytype};
use super::{BuiltGraph, GraphBuilder, HostCall, NodeHandle, Place, RawEvent, Scope, check};
use crate::Result;
use crate::graph::Branching;
use crate::memory::Region;
use crate::validate::CheckedLaunch;

/// `CUDA_CONDITIONAL_NODE_PARAMS`, whose bindings for CUDA 12.4 have no name for a SWITCH.
#[repr(C)]
struct ConditionalParameters {
    handle: sys::CUgraphConditionalHandle,
    kind: u32,
    size: u32,
    bodies: *mut sys::CUgraph,
    context: sys::CUcontext,
}

const _: () = assert!(size_of::<ConditionalParameters>() == size_of::<sys::CUDA_CONDITIONAL_NODE_PARAMS>());

impl GraphBuilder<'_> {
    pub(crate) fn kernel(&mut self, place: &Place<'_>, launch: &CheckedLaunch) -> Result<NodeHandle> {
        let node = with_parameters(launch, &self.graph.bindings, |params| {
            // SAFETY: a checked launch has an argument of the right size for each parameter, and whoever declared
            // the kernel vouches for what it does with them.
            place.add(|node, graph, after, count| unsafe {
                sys::cuGraphAddKernelNode_v2(node, graph, after, count, params)
            })
        })?;
        // The driver's highest priority is its lowest number.
        let priority = -i32::from(launch.get().priority.min(self.current.context.properties.max_priority));
        let cooperative = launch.get().shape().cooperative.into();
        let attributes = [
            (Attribute::CU_LAUNCH_ATTRIBUTE_COOPERATIVE, cooperative),
            (Attribute::CU_LAUNCH_ATTRIBUTE_PRIORITY, priority),
        ];
        for (attribute, number) in attributes.into_iter().filter(|&(_, number)| number != 0) {
            let mut value = sys::CUkernelNodeAttrValue { pad: [0; 64] };
            value.priority = number;
            // SAFETY: the node is a kernel node, and either attribute is the integer at the start of the value.
            place.check(unsafe { sys::cuGraphKernelNodeSetAttribute(node.0, attribute, &value) })?;
        }
        self.graph.has_priorities |= priority != 0;
        Ok(node)
    }

    /// Adds a kernel that may start before those that it comes after have ended, and waits for them by itself.
    pub(crate) fn early_kernel(&mut self, place: &Place<'_>, launch: &CheckedLaunch) -> Result<NodeHandle> {
        let node = self.kernel(&Place { after: Vec::new(), ..*place }, launch)?;
        let edge = sys::CUgraphEdgeData {
            from_port: sys::CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC as u8,
            to_port: 0,
            type_: sys::CUgraphDependencyType::CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC as u8,
            reserved: [0; 5],
        };
        for earlier in &place.after {
            // SAFETY: both nodes are kernels of this graph, and each of the three arrays has one element.
            place.check(unsafe {
                sys::cuGraphAddDependencies_v2(place.scope.0, &earlier.0, &node.0, &edge, 1)
            })?;
        }
        Ok(node)
    }

    pub(crate) fn copy(&mut self, place: &Place<'_>, from: &Region, to: &Region) -> Result<NodeHandle> {
        assert_eq!(from.bytes, to.bytes);
        if to.bytes == 0 {
            return place.add_empty();
        }
        let side = |region: &Region| match (region.is_on_host(), self.graph.bindings.address(region)) {
            (true, address) => (CUmemorytype::CU_MEMORYTYPE_HOST, address as *mut _, 0),
            (false, address) => (CUmemorytype::CU_MEMORYTYPE_DEVICE, ptr::null_mut(), address),
        };
        let ((from_type, from_host, from_device), (to_type, to_host, to_device)) = (side(from), side(to));
        let params = sys::CUDA_MEMCPY3D {
            srcXInBytes: 0,
            srcY: 0,
            srcZ: 0,
            srcLOD: 0,
            srcMemoryType: from_type,
            srcHost: from_host,
            srcDevice: from_device,
            srcArray: ptr::null_mut(),
            reserved0: ptr::null_mut(),
            srcPitch: 0,
            srcHeight: 0,
            dstXInBytes: 0,
            dstY: 0,
            dstZ: 0,
            dstLOD: 0,
            dstMemoryType: to_type,
            dstHost: to_host,
            dstDevice: to_device,
            dstArray: ptr::null_mut(),
            reserved1: ptr::null_mut(),
            dstPitch: 0,
            dstHeight: 0,
            WidthInBytes: to.bytes,
            Height: 1,
            Depth: 1,
        };
        // SAFETY: the ranges lie within their allocations.
        place.add(|node, graph, after, count| unsafe {
            sys::cuGraphAddMemcpyNode(node, graph, after, count, &params, self.current.context.raw)
        })
    }

    pub(crate) fn fill(
        &mut self,
        place: &Place<'_>,
        to: &Region,
        (value, width): (u32, usize),
    ) -> Result<NodeHandle> {
        if to.bytes == 0 {
            return place.add_empty();
        }
        let (dst, elements) = (self.graph.bindings.address(to), to.bytes / width);
        let params = sys::CUDA_MEMSET_NODE_PARAMS {
            dst,
            pitch: 0,
            value,
            elementSize: width as u32,
            width: elements,
            height: 1,
        };
        // SAFETY: the range lies within its allocation.
        place.add(|node, graph, after, count| unsafe {
            sys::cuGraphAddMemsetNode(node, graph, after, count, &params, self.current.context.raw)
        })
    }

    pub(crate) fn host(&mut self, place: &Place<'_>, call: &Arc<HostCall>) -> Result<NodeHandle> {
        let ticket = Arc::new(Ticket::new(call, self.current.context));
        let params = sys::CUDA_HOST_NODE_PARAMS {
            fn_: Some(call_borrowed),
            userData: Arc::as_ptr(&ticket).cast_mut().cast(),
        };
        self.graph.in_use.push(ticket);
        // SAFETY: the graph holds the ticket, and an executable waits for its launches before it lets go of it.
        place.add(|node, graph, after, count| unsafe {
            sys::cuGraphAddHostNode(node, graph, after, count, &params)
        })
    }

    pub(crate) fn record(&mut self, place: &Place<'_>, event: &Arc<RawEvent>) -> Result<NodeHandle> {
        self.graph.in_use.push(event.clone());
        // SAFETY: the graph holds the event.
        place.add(|node, graph, after, count| unsafe {
            sys::cuGraphAddEventRecordNode(node, graph, after, count, event.raw)
        })
    }

    pub(crate) fn wait(&mut self, place: &Place<'_>, event: &Arc<RawEvent>) -> Result<NodeHandle> {
        self.graph.in_use.push(event.clone());
        // SAFETY: the graph holds the event.
        place.add(|node, graph, after, count| unsafe {
            sys::cuGraphAddEventWaitNode(node, graph, after, count, event.raw)
        })
    }

    pub(crate) fn child(&mut self, place: &Place<'_>, mut child: BuiltGraph) -> Result<NodeHandle> {
        self.graph.in_use.append(&mut child.in_use);
        self.graph.has_priorities |= child.has_priorities;
        // SAFETY: the driver copies the child, and this graph now holds what that points to.
        place.add(|node, graph, after, count| unsafe {
            sys::cuGraphAddChildGraphNode(node, graph, after, count, child.raw)
        })
    }

    pub(crate) fn allocate(&mut self, place: &Place<'_>, slot: usize, bytes: usize) -> Result<NodeHandle> {
        if bytes == 0 {
            return place.add_empty();
        }
        // SAFETY: the fields are integers, pointers, and enums that have a 0.
        let mut params: sys::CUDA_MEM_ALLOC_NODE_PARAMS = unsafe { mem::zeroed() };
        params.bytesize = bytes;
        params.poolProps.allocType = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
        params.poolProps.location.type_ = sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE;
        params.poolProps.location.id = self.current.context.device;
        // SAFETY: the parameters ask for memory on this device, and the driver writes its address to them.
        let node = place.add(|node, graph, after, count| unsafe {
            sys::cuGraphAddMemAllocNode(node, graph, after, count, &mut params)
        })?;
        self.graph.bindings.transients[slot] = params.dptr;
        Ok(node)
    }

    pub(crate) fn free(&mut self, place: &Place<'_>, slot: usize) -> Result<NodeHandle> {
        match self.graph.bindings.transients[slot] {
            0 => place.add_empty(),
            // SAFETY: an earlier node of this graph allocates it, and every node that uses it comes before this one.
            address => place.add(|node, graph, after, count| unsafe {
                sys::cuGraphAddMemFreeNode(node, graph, after, count, address)
            }),
        }
    }

    /// Makes the handle of a condition whose node will be in `scope`. Each launch starts it at `initial`.
    pub(crate) fn condition(&mut self, scope: Scope, slot: usize, initial: u32) -> Result<()> {
        let (handle, context) = (&mut self.graph.bindings.handles[slot], self.current.context.raw);
        // SAFETY: the graph and the context are valid, and the driver writes one handle.
        let result = unsafe {
            sys::cuGraphConditionalHandleCreate(
                handle,
                scope.0,
                context,
                initial,
                sys::CU_GRAPH_COND_ASSIGN_DEFAULT,
            )
        };
        check(result, "making a condition")
    }

    /// Adds a conditional node, and returns it with its bodies.
    pub(crate) fn branch(
        &mut self,
        place: &Place<'_>,
        kind: Branching,
        slot: usize,
        bodies: usize,
    ) -> Result<(NodeHandle, Vec<Scope>)> {
        let kind = match kind {
            Branching::If => 0,
            Branching::While => 1,
            Branching::Switch => 2,
        };
        let (handle, context) = (self.graph.bindings.handles[slot], self.current.context.raw);
        // SAFETY: the fields are integers, a union, and an enum that has a 0. The driver wants unused bytes 0.
        let mut params: sys::CUgraphNodeParams = unsafe { mem::zeroed() };
        params.type_ = sys::CUgraphNodeType::CU_GRAPH_NODE_TYPE_CONDITIONAL;
        let own =
            ConditionalParameters { handle, kind, size: bodies as u32, bodies: ptr::null_mut(), context };
        // SAFETY: the union has a field of this layout.
        unsafe { (&raw mut params.__bindgen_anon_1).cast::<ConditionalParameters>().write(own) };
        // SAFETY: the parameters match their type, and null edge data means ordinary edges.
        let node = place.add(|node, graph, after, count| unsafe {
            sys::cuGraphAddNode_v2(node, graph, after, ptr::null(), count, &mut params)
        })?;
        // SAFETY: the driver has pointed that field at its array of bodies.
        let bodies = unsafe {
            std::slice::from_raw_parts(
                (*(&raw const params.__bindgen_anon_1).cast::<ConditionalParameters>()).bodies,
                bodies,
            )
        };
        Ok((node, bodies.iter().copied().map(Scope).collect()))
    }
}
