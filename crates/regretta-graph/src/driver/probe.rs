//! Starts the driver, or finds out why it cannot be used.

use std::sync::OnceLock;

use super::library::Found;
use super::sys::{self, CUresult};
use super::{check, fork};
use crate::{Error, Result};

/// CUDA 12.4, which brought WHILE nodes and `cuFuncGetParamInfo`.
const OLDEST_VERSION: i32 = 12_040;

/// Loads and initialises the driver once, and counts its GPUs. After success any function of `sys` may be called.
pub(super) fn device_count() -> Result<usize> {
    static COUNT: OnceLock<Result<usize>> = OnceLock::new();
    match COUNT.get() {
        // A failure holds for a forked process too, and says more than the fork does.
        Some(Err(error)) => return Err(error.clone()),
        Some(Ok(_)) => {}
        None => fork::watch(),
    }
    fork::check()?;
    COUNT.get_or_init(start).clone()
}

fn start() -> Result<usize> {
    let found = Found::open()?;
    let stub_error = found.stub_error();
    let Some(version) = found.version() else { return Err(stub_error) };
    // The version comes first, because it explains missing symbols better than their names do.
    check_version(version)?;
    sys::bind(found.library)?;

    // SAFETY: the function is bound, and 0 is the only valid flag.
    match unsafe { sys::cuInit(0) } {
        CUresult::CUDA_ERROR_STUB_LIBRARY => return Err(stub_error),
        CUresult::CUDA_ERROR_NO_DEVICE => return Err(Error::NoDevice),
        // The driver says so when another library, such as PyTorch, started it before this process was forked.
        CUresult::CUDA_ERROR_NOT_INITIALIZED => return Err(Error::NotStarted),
        result => check(result, "starting the driver")?,
    }
    let mut count = 0;
    // SAFETY: the driver is initialised and writes one integer.
    check(unsafe { sys::cuDeviceGetCount(&mut count) }, "counting GPUs")?;
    if count > 0 { Ok(count as usize) } else { Err(Error::NoDevice) }
}

/// The driver must have been started.
pub(super) fn driver_version() -> Result<(u32, u32)> {
    let mut version = 0;
    // SAFETY: the driver writes one integer.
    check(unsafe { sys::cuDriverGetVersion(&mut version) }, "reading the driver's version")?;
    check_version(version)
}

fn check_version(version: i32) -> Result<(u32, u32)> {
    let found = (version as u32 / 1000, version as u32 % 1000 / 10);
    if version >= OLDEST_VERSION { Ok(found) } else { Err(Error::DriverTooOld { found }) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drivers_before_cuda_12_4_are_too_old() {
        assert_eq!(check_version(11_080), Err(Error::DriverTooOld { found: (11, 8) }));
        assert_eq!(check_version(12_030), Err(Error::DriverTooOld { found: (12, 3) }));
        assert_eq!(check_version(12_040), Ok((12, 4)));
        assert_eq!(check_version(13_000), Ok((13, 0)));
    }
}
