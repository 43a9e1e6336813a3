//! Streams that belong to other libraries, or are made for them.

use std::ffi::c_void;
use std::ptr;

use super::{Context, Current, check, sys};
use crate::{Error, Result};

type GetContext = unsafe extern "C" fn(sys::CUstream, *mut sys::CUcontext) -> sys::CUresult;
type GetDevice = unsafe extern "C" fn(*mut sys::CUdevice) -> sys::CUresult;

/// The ordinal of the GPU in whose primary context a stream is.
///
/// # Safety
///
/// `stream` must be a live stream.
pub(crate) unsafe fn ordinal_of_stream(stream: *mut c_void) -> Result<usize> {
    Context::count()?;
    let operation = "finding the stream's GPU";
    let mut context = ptr::null_mut();
    let mut primary = ptr::null_mut();
    let mut device = 0;
    // SAFETY: the driver is initialised and writes one handle in each call, and the caller vouches for the stream.
    // The types are those of `cuda.h`. The pop balances the push, and the release balances the retain.
    unsafe {
        let get_context: GetContext = sys::find(sys::library(), "cuStreamGetCtx")?;
        let get_device: GetDevice = sys::find(sys::library(), "cuCtxGetDevice")?;
        check(get_context(stream.cast(), &mut context), operation)?;
        check(sys::cuCtxPushCurrent_v2(context), operation)?;
        let result = get_device(&mut device);
        sys::cuCtxPopCurrent_v2(&mut ptr::null_mut());
        check(result, operation)?;
        check(sys::cuDevicePrimaryCtxRetain(&mut primary, device), operation)?;
        check(sys::cuDevicePrimaryCtxRelease_v2(device), operation)?;
    }
    if primary != context {
        return Err(Error::invalid("the stream is not in its GPU's primary context"));
    }
    Ok(device as usize)
}

impl Current<'_> {
    /// Makes a non-blocking stream, which the caller owns.
    pub(crate) fn new_stream(&self) -> Result<*mut c_void> {
        let mut stream = ptr::null_mut();
        let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the context is current, and the driver writes one handle.
        check(unsafe { sys::cuStreamCreate(&mut stream, flags) }, "making a stream")?;
        Ok(stream.cast())
    }
}
