//! The driver's functions, over cudarc's types.
//!
//! cudarc has these functions too, but its result is an enum, so a code that a later driver adds would be undefined
//! behaviour. It also loads `libcuda.so`, which may be the toolkit's stub, ahead of the driver.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{c_char, c_int, c_uchar, c_uint, c_ulonglong, c_ushort, c_void};
use std::sync::OnceLock;

pub(super) use cudarc::driver::sys::{
    CU_GRAPH_COND_ASSIGN_DEFAULT, CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, CU_MEMHOSTALLOC_DEVICEMAP,
    CUDA_CONDITIONAL_NODE_PARAMS, CUDA_HOST_NODE_PARAMS, CUDA_KERNEL_NODE_PARAMS, CUDA_MEM_ALLOC_NODE_PARAMS,
    CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS, CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUevent,
    CUevent_flags, CUfunction, CUfunction_attribute, CUgraph, CUgraphConditionalHandle,
    CUgraphDependencyType, CUgraphEdgeData, CUgraphExec, CUgraphExecUpdateResultInfo,
    CUgraphInstantiate_flags, CUgraphNode, CUgraphNodeParams, CUgraphNodeType, CUhostFn, CUjit_option,
    CUkernelNodeAttrID, CUkernelNodeAttrValue, CUmemAllocationType, CUmemLocationType, CUmemorytype,
    CUmodule, CUstream, CUstream_flags, CUstream_st, CUstreamCaptureMode, CUstreamCaptureStatus, CUuuid,
    cuuint64_t,
};
use libloading::Library;

use crate::{Error, Result};

/// What a driver function returns. It may be any number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(super) struct CUresult(pub(super) c_uint);

/// Gives `CUresult` a constant for each code that this crate tells from the others.
macro_rules! codes {
    ($($name:ident),*) => {
        impl CUresult {
            $(pub(super) const $name: Self = Self(cudarc::driver::sys::CUresult::$name as c_uint);)*
        }
    };
}

codes!(
    CUDA_SUCCESS,
    CUDA_ERROR_NO_DEVICE,
    CUDA_ERROR_NOT_INITIALIZED,
    CUDA_ERROR_NOT_READY,
    CUDA_ERROR_OUT_OF_MEMORY,
    CUDA_ERROR_STREAM_CAPTURE_INVALIDATED,
    CUDA_ERROR_STREAM_CAPTURE_UNJOINED,
    CUDA_ERROR_STUB_LIBRARY
);

/// Looks up one function.
///
/// # Safety
///
/// `F` must be the function's type, and the result must not be called once the library is dropped.
pub(super) unsafe fn find<F: Copy>(library: &Library, symbol: &'static str) -> Result<F> {
    // SAFETY: the caller vouches for the type.
    match unsafe { library.get::<F>(symbol) } {
        Ok(function) => Ok(*function),
        Err(_) => Err(Error::MissingSymbol { symbol }),
    }
}

static FUNCTIONS: OnceLock<Functions> = OnceLock::new();

fn functions() -> &'static Functions {
    FUNCTIONS.get().expect("`probe` binds the driver before any call")
}

/// The driver's library, for functions that a program needs only if it has streams of other libraries.
pub(super) fn library() -> &'static Library {
    &functions().library
}

/// Declares `bind`, and for each signature a function that calls the driver's.
macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $kind:ty),*);)*) => {
        struct Functions {
            $($name: unsafe extern "C" fn($($kind),*) -> CUresult,)*
            cuGetErrorString: unsafe extern "C" fn(CUresult, *mut *const c_char) -> CUresult,
            library: Library,
        }

        /// Finds every function in the driver's library, which then stays loaded.
        pub(super) fn bind(library: Library) -> Result<()> {
            // SAFETY: the types are those of `cuda.h`, and the table holds the library.
            let functions = unsafe {
                Functions {
                    $($name: find(&library, stringify!($name))?,)*
                    cuGetErrorString: find(&library, "cuGetErrorString")?,
                    library,
                }
            };
            FUNCTIONS.get_or_init(|| functions);
            Ok(())
        }

        $(
            // This compiles only if the parameters are those that cudarc generated from `cuda.h`.
            const _: unsafe fn($($kind),*) -> cudarc::driver::sys::CUresult = cudarc::driver::sys::$name;

            pub(super) unsafe fn $name($($argument: $kind),*) -> CUresult {
                // SAFETY: the caller keeps the contract of the driver's function.
                unsafe { (functions().$name)($($argument),*) }
            }
        )*
    };
}

/// This one takes a result, so its signature is not cudarc's.
pub(super) unsafe fn cuGetErrorString(result: CUresult, text: *mut *const c_char) -> CUresult {
    // SAFETY: the caller keeps the contract of the driver's function.
    unsafe { (functions().cuGetErrorString)(result, text) }
}

functions! {
    fn cuCtxGetStreamPriorityRange(least_priority: *mut c_int, greatest_priority: *mut c_int);
    fn cuCtxPopCurrent_v2(pctx: *mut CUcontext);
    fn cuCtxPushCurrent_v2(ctx: CUcontext);
    fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    fn cuDeviceGetAttribute(value: *mut c_int, attrib: CUdevice_attribute, dev: CUdevice);
    fn cuDeviceGetCount(count: *mut c_int);
    fn cuDeviceGetName(name: *mut c_char, len: c_int, dev: CUdevice);
    fn cuDeviceGetUuid_v2(uuid: *mut CUuuid, dev: CUdevice);
    fn cuDeviceGraphMemTrim(device: CUdevice);
    fn cuDevicePrimaryCtxRelease_v2(dev: CUdevice);
    fn cuDevicePrimaryCtxRetain(pctx: *mut CUcontext, dev: CUdevice);
    fn cuDeviceTotalMem_v2(bytes: *mut usize, dev: CUdevice);
    fn cuDriverGetVersion(driver_version: *mut c_int);
    fn cuEventCreate(event: *mut CUevent, flags: c_uint);
    fn cuEventDestroy_v2(event: CUevent);
    fn cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);
    fn cuEventQuery(event: CUevent);
    fn cuEventRecord(event: CUevent, stream: CUstream);
    fn cuEventSynchronize(event: CUevent);
    fn cuFuncGetAttribute(value: *mut c_int, attrib: CUfunction_attribute, hfunc: CUfunction);
    fn cuFuncGetParamInfo(
        func: CUfunction, param_index: usize, param_offset: *mut usize, param_size: *mut usize
    );
    fn cuFuncSetAttribute(hfunc: CUfunction, attrib: CUfunction_attribute, value: c_int);
    fn cuGraphAddChildGraphNode(
        graph_node: *mut CUgraphNode, graph: CUgraph, dependencies: *const CUgraphNode,
        num_dependencies: usize, child_graph: CUgraph
    );
    fn cuGraphAddDependencies_v2(
        graph: CUgraph, from: *const CUgraphNode, to: *const CUgraphNode, edge_data: *const CUgraphEdgeData,
        num_dependencies: usize
    );
    fn cuGraphAddEmptyNode(
        graph_node: *mut CUgraphNode, graph: CUgraph, dependencies: *const CUgraphNode,
        num_dependencies: usize
    );
    fn cuGraphAddEventRecordNode(
        graph_node: *mut CUgraphNode, graph: CUgraph, dependencies: *const CUgraphNode,
        num_dependencies: usize, event: CUevent
    );
    fn cuGraphAddEventWaitNode(
        graph_node: *mut CUgraphNode, graph: CUgraph, dependencies: *const CUgraphNode,
        num_dependencies: usize, event: CUevent
    );
    fn cuGraphAddHostNode(
        graph_node: *mut CUgraphNode, graph: CUgraph, dependencies: *const CUgraphNode,
        num_dependencies: usize, node_params: *const CUDA_HOST_NODE_PARAMS
    );
    fn cuGraphAddKernelNode_v2(
        graph_node: *mut CUgraphNode, graph: CUgraph, dependencies: *const CUgraphNode,
        num_dependencies: usize, node_params: *const CUDA_KERNEL_NODE_PARAMS
    );
    fn cuGraphAddMemAllocNode(
        graph_node: *mut CUgraphNode, graph: CUgraph, dependencies: *const CUgraphNode,
        num_dependencies: usize, node_params: *mut CUDA_MEM_ALLOC_NODE_PARAMS
    );
    fn cuGraphAddMemFreeNode(
        graph_node: *mut CUgraphNode, graph: CUgraph, dependencies: *const CUgraphNode,
        num_dependencies: usize, dptr: CUdeviceptr
    );
    fn cuGraphAddMemcpyNode(
        graph_node: *mut CUgraphNode, graph: CUgraph, dependencies: *const CUgraphNode,
        num_dependencies: usize, copy_params: *const CUDA_MEMCPY3D, ctx: CUcontext
    );
    fn cuGraphAddMemsetNode(
        graph_node: *mut CUgraphNode, graph: CUgraph, dependencies: *const CUgraphNode,
        num_dependencies: usize, memset_params: *const CUDA_MEMSET_NODE_PARAMS, ctx: CUcontext
    );
    fn cuGraphAddNode_v2(
        graph_node: *mut CUgraphNode, graph: CUgraph, dependencies: *const CUgraphNode,
        dependency_data: *const CUgraphEdgeData, num_dependencies: usize, node_params: *mut CUgraphNodeParams
    );
    fn cuGraphConditionalHandleCreate(
        handle_out: *mut CUgraphConditionalHandle, graph: CUgraph, ctx: CUcontext,
        default_launch_value: c_uint, flags: c_uint
    );
    fn cuGraphCreate(graph: *mut CUgraph, flags: c_uint);
    fn cuGraphDestroy(graph: CUgraph);
    fn cuGraphExecDestroy(graph_exec: CUgraphExec);
    fn cuGraphExecKernelNodeSetParams_v2(
        graph_exec: CUgraphExec, node: CUgraphNode, node_params: *const CUDA_KERNEL_NODE_PARAMS
    );
    fn cuGraphExecUpdate_v2(
        graph_exec: CUgraphExec, graph: CUgraph, result_info: *mut CUgraphExecUpdateResultInfo
    );
    fn cuGraphInstantiateWithFlags(graph_exec: *mut CUgraphExec, graph: CUgraph, flags: c_ulonglong);
    fn cuGraphKernelNodeSetAttribute(
        node: CUgraphNode, attr: CUkernelNodeAttrID, value: *const CUkernelNodeAttrValue
    );
    fn cuGraphLaunch(graph_exec: CUgraphExec, stream: CUstream);
    fn cuGraphUpload(graph_exec: CUgraphExec, stream: CUstream);
    fn cuInit(flags: c_uint);
    fn cuLaunchCooperativeKernel(
        function: CUfunction, grid_dim_x: c_uint, grid_dim_y: c_uint, grid_dim_z: c_uint, block_dim_x: c_uint,
        block_dim_y: c_uint, block_dim_z: c_uint, shared_mem_bytes: c_uint, stream: CUstream,
        kernel_params: *mut *mut c_void
    );
    fn cuLaunchHostFunc(stream: CUstream, callback: CUhostFn, user_data: *mut c_void);
    fn cuLaunchKernel(
        function: CUfunction, grid_dim_x: c_uint, grid_dim_y: c_uint, grid_dim_z: c_uint, block_dim_x: c_uint,
        block_dim_y: c_uint, block_dim_z: c_uint, shared_mem_bytes: c_uint, stream: CUstream,
        kernel_params: *mut *mut c_void, extra: *mut *mut c_void
    );
    fn cuMemAllocAsync(dptr: *mut CUdeviceptr, bytesize: usize, stream: CUstream);
    fn cuMemAlloc_v2(dptr: *mut CUdeviceptr, bytesize: usize);
    fn cuMemFreeAsync(dptr: CUdeviceptr, stream: CUstream);
    fn cuMemFreeHost(pointer: *mut c_void);
    fn cuMemFree_v2(dptr: CUdeviceptr);
    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    fn cuMemHostAlloc(pp: *mut *mut c_void, bytesize: usize, flags: c_uint);
    fn cuMemcpyAsync(dst: CUdeviceptr, src: CUdeviceptr, byte_count: usize, stream: CUstream);
    fn cuMemcpyDtoHAsync_v2(
        dst_host: *mut c_void, src_device: CUdeviceptr, byte_count: usize, stream: CUstream
    );
    fn cuMemcpyHtoDAsync_v2(
        dst_device: CUdeviceptr, src_host: *const c_void, byte_count: usize, stream: CUstream
    );
    fn cuMemsetD16Async(dst_device: CUdeviceptr, value: c_ushort, count: usize, stream: CUstream);
    fn cuMemsetD32Async(dst_device: CUdeviceptr, value: c_uint, count: usize, stream: CUstream);
    fn cuMemsetD8Async(dst_device: CUdeviceptr, value: c_uchar, count: usize, stream: CUstream);
    fn cuModuleGetFunction(hfunc: *mut CUfunction, hmod: CUmodule, name: *const c_char);
    fn cuModuleLoadDataEx(
        module: *mut CUmodule, image: *const c_void, num_options: c_uint, options: *mut CUjit_option,
        option_values: *mut *mut c_void
    );
    fn cuModuleUnload(hmod: CUmodule);
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
        num_blocks: *mut c_int, func: CUfunction, block_size: c_int, dynamic_s_mem_size: usize
    );
    fn cuStreamBeginCaptureToGraph(
        stream: CUstream, graph: CUgraph, dependencies: *const CUgraphNode,
        dependency_data: *const CUgraphEdgeData, num_dependencies: usize, mode: CUstreamCaptureMode
    );
    fn cuStreamBeginCapture_v2(stream: CUstream, mode: CUstreamCaptureMode);
    fn cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    fn cuStreamDestroy_v2(stream: CUstream);
    fn cuStreamEndCapture(stream: CUstream, graph: *mut CUgraph);
    fn cuStreamGetCaptureInfo_v2(
        stream: CUstream, capture_status_out: *mut CUstreamCaptureStatus, id_out: *mut cuuint64_t,
        graph_out: *mut CUgraph, dependencies_out: *mut *const CUgraphNode, num_dependencies_out: *mut usize
    );
    fn cuStreamQuery(stream: CUstream);
    fn cuStreamSynchronize(stream: CUstream);
    fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
}
