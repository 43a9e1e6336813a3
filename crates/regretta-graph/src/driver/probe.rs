//! Finds out whether the driver can be used, before cudarc would panic over it.

use std::sync::OnceLock;

use cudarc::driver::sys::{self, CUresult};

use super::check;
use crate::{Error, Result};

/// CUDA 12.4, which brought WHILE nodes and `cuFuncGetParamInfo`.
const OLDEST_VERSION: i32 = 12_040;

/// Every driver function that this crate calls.
const SYMBOLS: &str = "
    cuCtxGetStreamPriorityRange cuCtxPopCurrent_v2 cuCtxPushCurrent_v2 cuDeviceGet cuDeviceGetAttribute
    cuDeviceGetCount cuDeviceGetName cuDeviceGetUuid_v2 cuDeviceGraphMemTrim cuDevicePrimaryCtxRelease_v2
    cuDevicePrimaryCtxRetain cuDeviceTotalMem_v2 cuDriverGetVersion cuEventCreate cuEventDestroy_v2
    cuEventElapsedTime cuEventQuery cuEventRecord cuEventSynchronize cuFuncGetAttribute cuFuncGetParamInfo
    cuFuncSetAttribute cuGetErrorString cuGraphAddChildGraphNode cuGraphAddEmptyNode
    cuGraphAddEventRecordNode cuGraphAddEventWaitNode cuGraphAddHostNode cuGraphAddKernelNode_v2
    cuGraphAddMemAllocNode cuGraphAddMemFreeNode cuGraphAddMemcpyNode cuGraphAddMemsetNode cuGraphAddNode_v2
    cuGraphConditionalHandleCreate cuGraphCreate cuGraphDestroy cuGraphExecDestroy
    cuGraphExecKernelNodeSetParams_v2 cuGraphExecUpdate_v2 cuGraphInstantiateWithFlags
    cuGraphKernelNodeSetAttribute cuGraphLaunch cuGraphUpload cuInit cuLaunchCooperativeKernel
    cuLaunchHostFunc cuLaunchKernel cuMemAllocAsync cuMemAlloc_v2 cuMemFreeAsync cuMemFreeHost cuMemFree_v2
    cuMemGetInfo_v2 cuMemHostAlloc cuMemcpyAsync cuMemcpyDtoHAsync_v2 cuMemcpyHtoDAsync_v2 cuMemsetD16Async
    cuMemsetD32Async cuMemsetD8Async cuModuleGetFunction cuModuleLoadDataEx cuModuleUnload
    cuOccupancyMaxActiveBlocksPerMultiprocessor cuStreamBeginCaptureToGraph cuStreamBeginCapture_v2
    cuStreamCreate cuStreamDestroy_v2 cuStreamEndCapture cuStreamGetCaptureInfo_v2 cuStreamQuery
    cuStreamSynchronize cuStreamWaitEvent";

/// Loads and initialises the driver once, and counts its GPUs. After success any of `SYMBOLS` may be called.
pub(super) fn device_count() -> Result<usize> {
    static COUNT: OnceLock<Result<usize>> = OnceLock::new();
    COUNT.get_or_init(|| load().and_then(|()| initialise())).clone()
}

fn load() -> Result<()> {
    // SAFETY: loading the driver runs only its own initialisers.
    if !unsafe { sys::is_culib_present() } {
        return Err(Error::NoDriver);
    }
    let require = |symbol: &'static str| {
        // SAFETY: the library is there, and the symbol is only looked up, not called.
        let found = unsafe { sys::culib().get::<unsafe extern "C" fn()>(symbol.as_bytes()) };
        found.map(|_| ()).map_err(|_| Error::MissingSymbol { symbol })
    };

    // The version comes first, because it explains missing symbols better than their names do.
    require("cuDriverGetVersion")?;
    driver_version()?;
    SYMBOLS.split_whitespace().try_for_each(require)
}

/// Its symbol must have been found.
pub(super) fn driver_version() -> Result<(u32, u32)> {
    let mut version = 0;
    // SAFETY: the symbol is there, and may be called before `cuInit`.
    if unsafe { sys::cuDriverGetVersion(&mut version) } != CUresult::CUDA_SUCCESS {
        return Err(Error::NoDriver);
    }
    check_version(version)
}

fn check_version(version: i32) -> Result<(u32, u32)> {
    let found = (version as u32 / 1000, version as u32 % 1000 / 10);
    match version {
        ..=0 => Err(Error::NoDriver),
        OLDEST_VERSION.. => Ok(found),
        _ => Err(Error::DriverTooOld { found }),
    }
}

fn initialise() -> Result<usize> {
    // SAFETY: `load` found the symbol, and 0 is the only valid flag.
    match unsafe { sys::cuInit(0) } {
        CUresult::CUDA_ERROR_STUB_LIBRARY => return Err(Error::NoDriver),
        CUresult::CUDA_ERROR_NO_DEVICE => return Err(Error::NoDevice),
        result => check(result, "starting the driver")?,
    }
    let mut count = 0;
    // SAFETY: the driver is initialised and writes one integer.
    check(unsafe { sys::cuDeviceGetCount(&mut count) }, "counting GPUs")?;
    if count > 0 { Ok(count as usize) } else { Err(Error::NoDevice) }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn drivers_before_cuda_12_4_are_too_old() {
        assert_eq!(check_version(11_080), Err(Error::DriverTooOld { found: (11, 8) }));
        assert_eq!(check_version(12_030), Err(Error::DriverTooOld { found: (12, 3) }));
        assert_eq!(check_version(12_040), Ok((12, 4)));
        assert_eq!(check_version(13_000), Ok((13, 0)));
    }

    #[test]
    fn exactly_the_functions_that_are_called_are_probed() {
        let sources = [
            include_str!("callback.rs"),
            include_str!("capture.rs"),
            include_str!("context.rs"),
            include_str!("event.rs"),
            include_str!("exec.rs"),
            include_str!("graph.rs"),
            include_str!("launch.rs"),
            include_str!("memory.rs"),
            include_str!("mod.rs"),
            include_str!("module.rs"),
            include_str!("nodes.rs"),
            include_str!("probe.rs"),
        ];
        let called: BTreeSet<_> = sources
            .iter()
            .flat_map(|source| source.split("sys::").skip(1))
            .filter_map(|rest| rest.split('(').next())
            .filter(|name| name.strip_prefix("cu").is_some_and(|rest| rest.starts_with(char::is_uppercase)))
            .collect();
        assert_eq!(called, SYMBOLS.split_whitespace().collect());
    }
}
