//! Opens the driver's shared library.

use std::ffi::{c_int, c_void};

use libloading::Library;

use super::sys::{self, CUresult};
use crate::{Error, Result};

/// The name that the driver installs, and that CUDA's own programs load.
const DRIVER: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
/// The name for linkers. It is a link to the driver, or the toolkit's stub.
const LINKER_NAME: &str = "libcuda.so";

/// A library that goes by one of the driver's names.
pub(super) struct Found {
    pub(super) library: Library,
    name: &'static str,
    get_version: unsafe extern "C" fn(*mut c_int) -> CUresult,
}

impl Found {
    pub(super) fn open() -> Result<Self> {
        for name in [DRIVER, LINKER_NAME] {
            // SAFETY: loading the driver runs only its own initialisers.
            let error = match unsafe { Library::new(name) } {
                Ok(library) => {
                    // SAFETY: the type is that of `cuda.h`, and the library is kept beside the function.
                    let get_version = unsafe { sys::find(&library, "cuDriverGetVersion") }?;
                    return Ok(Self { library, name, get_version });
                }
                Err(error) => error,
            };
            // glibc starts with the name that it was given if it found no such library. Otherwise it starts with the
            // path of a damaged one, or with the name of a library that this one needs.
            let cause = std::error::Error::source(&error).unwrap_or(&error).to_string();
            if cfg!(all(target_os = "linux", target_env = "gnu")) && !cause.starts_with(name) {
                return Err(Error::BrokenDriver { cause });
            }
        }
        Err(Error::NoDriver)
    }

    /// The CUDA version that it supports, as in 12040 for 12.4. A stub has none.
    pub(super) fn version(&self) -> Option<c_int> {
        let mut version = 0;
        // SAFETY: the function may be called before `cuInit`, and writes one integer.
        let result = unsafe { (self.get_version)(&mut version) };
        (result == CUresult::CUDA_SUCCESS && version > 0).then_some(version)
    }

    /// The error to give if it turns out to be the stub.
    pub(super) fn stub_error(&self) -> Error {
        let path = path_of(self.get_version as *const c_void).unwrap_or_else(|| self.name.into());
        Error::StubDriver { path, may_hide_driver: self.name == DRIVER }
    }
}

/// The file that a function was loaded from.
#[cfg(unix)]
fn path_of(function: *const c_void) -> Option<String> {
    // SAFETY: the struct holds only pointers, and on success the loader points one at a C string.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(function, &mut info) == 0 || info.dli_fname.is_null() {
            return None;
        }
        Some(std::ffi::CStr::from_ptr(info.dli_fname).to_string_lossy().into_owned())
    }
}

#[cfg(not(unix))]
fn path_of(_function: *const c_void) -> Option<String> {
    None
}
