//! Finds out whether the driver can be used, before cudarc would panic over it.

use std::sync::OnceLock;

use cudarc::driver::sys::{self, CUresult};

use super::check;
use crate::{Error, Result};

/// CUDA 12.4, which brought WHILE nodes and `cuFuncGetParamInfo`.
const OLDEST_VERSION: i32 = 12_040;

/// Every driver function that this crate calls.
const SYMBOLS: &str = "
    cuCtxPopCurrent_v2 cuCtxPushCurrent_v2 cuDeviceGet cuDeviceGetAttribute cuDeviceGetCount cuDeviceGetName
    cuDevicePrimaryCtxRelease_v2 cuDevicePrimaryCtxRetain cuDeviceTotalMem_v2 cuDriverGetVersion
    cuFuncGetAttribute cuFuncGetParamInfo cuFuncSetAttribute cuGetErrorString cuGraphAddEmptyNode
    cuGraphAddKernelNode_v2 cuGraphAddMemcpyNode cuGraphAddMemsetNode cuGraphAddNode_v2
    cuGraphConditionalHandleCreate cuGraphCreate cuGraphDestroy cuGraphExecDestroy cuGraphInstantiateWithFlags
    cuGraphKernelNodeSetAttribute cuGraphLaunch cuGraphUpload cuInit cuLaunchCooperativeKernel cuLaunchKernel
    cuMemAlloc_v2 cuMemFree_v2 cuMemGetInfo_v2 cuMemcpyDtoDAsync_v2 cuMemcpyDtoHAsync_v2 cuMemcpyHtoDAsync_v2
    cuMemsetD8Async cuModuleGetFunction cuModuleLoadDataEx cuModuleUnload
    cuOccupancyMaxActiveBlocksPerMultiprocessor cuStreamCreate cuStreamDestroy_v2 cuStreamSynchronize";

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
    let mut version = 0;
    // SAFETY: the symbol is there, and may be called before `cuInit`.
    if unsafe { sys::cuDriverGetVersion(&mut version) } != CUresult::CUDA_SUCCESS {
        return Err(Error::NoDriver);
    }
    check_version(version)?;
    SYMBOLS.split_whitespace().try_for_each(require)
}

fn check_version(version: i32) -> Result<()> {
    match version {
        ..=0 => Err(Error::NoDriver),
        OLDEST_VERSION.. => Ok(()),
        _ => Err(Error::DriverTooOld { found: (version as u32 / 1000, version as u32 % 1000 / 10) }),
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
        assert_eq!(check_version(12_040), Ok(()));
        assert_eq!(check_version(13_000), Ok(()));
    }

    #[test]
    fn exactly_the_functions_that_are_called_are_probed() {
        let sources = [
            include_str!("context.rs"),
            include_str!("graph.rs"),
            include_str!("launch.rs"),
            include_str!("memory.rs"),
            include_str!("mod.rs"),
            include_str!("module.rs"),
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
