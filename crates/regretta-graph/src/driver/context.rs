//! A device's primary context and the stream that all work goes to.

use std::ffi::CStr;
use std::fmt::Display;
use std::marker::PhantomData;
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::sys::{self, CUdevice_attribute as Attribute};
use super::{Handle, check, fork, probe, restriction};
use crate::{Error, Properties, Result};

#[derive(Debug)]
pub(crate) struct Context {
    pub(super) device: sys::CUdevice,
    pub(super) raw: sys::CUcontext,
    pub(super) stream: sys::CUstream,
    pub(super) properties: Properties,
    /// The first panic of a host callback that has not been reported.
    pub(super) panic: Arc<Mutex<Option<Error>>>,
    /// Held while the host touches pinned memory, and while work that uses any is launched.
    pub(super) host_gate: Mutex<()>,
}

// SAFETY: the driver lets any thread use a context and a stream, and `enter` makes the context current there.
unsafe impl Send for Context {}
// SAFETY: as above; the driver serialises concurrent calls on both.
unsafe impl Sync for Context {}

impl Context {
    pub(crate) fn count() -> Result<usize> {
        restriction::check()?;
        probe::device_count()
    }

    pub(crate) fn open(ordinal: usize) -> Result<Self> {
        let count = Self::count()?;
        if ordinal >= count {
            return Err(Error::BadOrdinal { ordinal, count });
        }
        let operation = format_args!("opening GPU {ordinal}");
        let (mut device, mut raw, mut stream) = (0, ptr::null_mut(), ptr::null_mut());
        // SAFETY: the driver is initialised and writes one handle.
        check(unsafe { sys::cuDeviceGet(&mut device, ordinal as i32) }, operation)?;
        let properties = properties(device)?;
        // SAFETY: as above. `drop` releases the context.
        check(unsafe { sys::cuDevicePrimaryCtxRetain(&mut raw, device) }, operation)?;
        let mut context =
            Self { device, raw, stream, properties, panic: Arc::default(), host_gate: Mutex::default() };

        let current = context.enter()?;
        let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the context is current, and the driver writes one handle.
        check(unsafe { sys::cuStreamCreate(&mut stream, flags) }, operation)?;
        let (mut lowest, mut highest) = (0, 0);
        // SAFETY: the context is current, and the driver writes two integers.
        let range = unsafe { sys::cuCtxGetStreamPriorityRange(&mut lowest, &mut highest) };
        drop(current);
        context.stream = stream;
        check(range, operation)?;
        context.properties.max_priority = (lowest - highest).clamp(0, u8::MAX.into()) as u8;
        Ok(context)
    }

    pub(crate) fn stream_address(&self) -> usize {
        self.stream.expose_provenance()
    }

    pub(crate) fn properties(&self) -> &Properties {
        &self.properties
    }

    /// Makes the context current on this thread until the result is dropped.
    pub(crate) fn enter(&self) -> Result<Current<'_>> {
        restriction::check()?;
        fork::check()?;
        #[cfg(test)]
        if self.raw.is_null() {
            return Err(Error::NoDriver);
        }
        // SAFETY: the context is retained while `self` lives.
        check(unsafe { sys::cuCtxPushCurrent_v2(self.raw) }, "making the context current")?;
        Ok(Current { context: self, this_thread: PhantomData })
    }

    pub(crate) fn host_gate(&self) -> MutexGuard<'_, ()> {
        self.host_gate.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `free` with the context current, once no work launched so far is running.
    pub(crate) fn when_idle(self: &Arc<Self>, free: impl FnOnce() + Send + 'static) {
        let stream = Handle(self.stream);
        self.release(move || {
            // SAFETY: the stream is alive. It fails to drain only after a fault, which has ended all work.
            unsafe { sys::cuStreamSynchronize(stream.get()) };
            free();
        });
    }

    /// Runs `free` with the context current, on a thread that may call the driver.
    pub(super) fn release(self: &Arc<Self>, free: impl FnOnce() + Send + 'static) {
        let context = self.clone();
        restriction::escape(move || {
            if let Ok(_current) = context.enter() {
                free();
            }
        });
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if self.raw.is_null() || fork::check().is_err() {
            return;
        }
        let (device, raw, stream) = (self.device, Handle(self.raw), Handle(self.stream));
        // SAFETY: all that used the stream held this context, and is gone. The pop balances the push, and the
        // release the retain in `open`.
        restriction::escape(move || unsafe {
            if !stream.get().is_null() && sys::cuCtxPushCurrent_v2(raw.get()) == sys::CUresult::CUDA_SUCCESS {
                sys::cuStreamSynchronize(stream.get());
                sys::cuStreamDestroy_v2(stream.get());
                sys::cuCtxPopCurrent_v2(&mut ptr::null_mut());
            }
            sys::cuDevicePrimaryCtxRelease_v2(device);
        });
    }
}

/// Proof that a context is current on this thread.
pub(crate) struct Current<'a> {
    pub(super) context: &'a Context,
    this_thread: PhantomData<*const ()>,
}

impl Current<'_> {
    pub(crate) fn synchronize(&self, operation: impl Display) -> Result<()> {
        // SAFETY: the stream is alive.
        check(unsafe { sys::cuStreamSynchronize(self.context.stream) }, operation)?;
        self.context.panic.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }

    /// Waits for the stream, and leaves any fault or panic for the next call that reports one.
    pub(super) fn drain(&self) {
        // SAFETY: the stream is alive.
        unsafe { sys::cuStreamSynchronize(self.context.stream) };
    }

    /// Whether all work launched so far has ended, as it has after a fault.
    pub(super) fn is_idle(&self) -> bool {
        // SAFETY: the stream is alive.
        unsafe { sys::cuStreamQuery(self.context.stream) != sys::CUresult::CUDA_ERROR_NOT_READY }
    }

    pub(crate) fn free_bytes(&self) -> Result<u64> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the context is current, and the driver writes two sizes.
        check(unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) }, "measuring free memory")?;
        Ok(free as u64)
    }
}

impl Drop for Current<'_> {
    fn drop(&mut self) {
        let mut popped = ptr::null_mut();
        // SAFETY: this balances the push in `enter`, on the same thread.
        unsafe { sys::cuCtxPopCurrent_v2(&mut popped) };
    }
}

fn properties(device: sys::CUdevice) -> Result<Properties> {
    let operation = "reading the GPU's properties";
    let attribute = |attribute| {
        let mut value = 0;
        // SAFETY: the device is valid, and the driver writes one integer.
        check(unsafe { sys::cuDeviceGetAttribute(&mut value, attribute, device) }, operation)?;
        Ok(value as u32)
    };
    let (mut name, mut memory_bytes) = ([0_u8; 256], 0);
    // SAFETY: the driver writes no more bytes than it is told there are.
    check(unsafe { sys::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device) }, operation)?;
    // SAFETY: the driver writes one size.
    check(unsafe { sys::cuDeviceTotalMem_v2(&mut memory_bytes, device) }, operation)?;
    let mut uuid = sys::CUuuid { bytes: [0; 16] };
    // SAFETY: the driver writes one identifier.
    check(unsafe { sys::cuDeviceGetUuid_v2(&mut uuid, device) }, operation)?;
    Ok(Properties {
        uuid: bytemuck::cast(uuid.bytes),
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
        multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        shared_bytes_per_block: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
        compute_capability: (
            attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ),
        memory_bytes: memory_bytes as u64,
        driver_version: probe::driver_version()?,
        max_priority: 0,
        is_under_mps: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MPS_ENABLED)? != 0,
    })
}
