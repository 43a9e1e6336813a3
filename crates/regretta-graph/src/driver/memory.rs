//! Device memory and pinned host memory, and the stream operations on them. The assertions here restate what
//! callers have checked.

use std::fmt::Display;
use std::ptr;
use std::sync::Arc;

use super::{Bindings, Context, Current, check, sys};
use crate::edges::Resource;
use crate::memory::Region;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Device,
    Host,
}

#[derive(Debug)]
pub(crate) struct Allocation {
    pub(super) context: Arc<Context>,
    pub(super) side: Side,
    /// Null when `bytes` is 0, which the driver does not allocate. Pinned memory has one address on both sides.
    pub(super) address: sys::CUdeviceptr,
    pub(super) bytes: usize,
    pub(super) resource: Resource,
}

impl Allocation {
    /// Pinned memory starts as zeros.
    pub(crate) fn new(context: &Arc<Context>, side: Side, bytes: usize) -> Result<Self> {
        let operation = format_args!("allocating {bytes} bytes");
        if bytes > isize::MAX as usize
            || side == Side::Device && bytes as u64 > context.properties.memory_bytes
        {
            return Err(Error::OutOfMemory { operation: operation.to_string() });
        }
        let (_current, mut address) = (context.enter()?, 0);
        if bytes > 0 && side == Side::Device {
            // SAFETY: the context is current, and the driver writes one address.
            check(unsafe { sys::cuMemAlloc_v2(&mut address, bytes) }, operation)?;
        } else if bytes > 0 {
            let mut host = ptr::null_mut();
            // SAFETY: as above.
            let result = unsafe { sys::cuMemHostAlloc(&mut host, bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP) };
            check(result, operation)?;
            // SAFETY: these bytes have just been allocated.
            unsafe { host.cast::<u8>().write_bytes(0, bytes) };
            address = host as u64;
        }
        Ok(Self { context: context.clone(), side, address, bytes, resource: Resource::new() })
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn resource(&self) -> Resource {
        self.resource
    }

    pub(crate) fn is_on_host(&self) -> bool {
        self.side == Side::Host
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let Self { address, side, .. } = *self;
        if address != 0 {
            // SAFETY: no handle is left to launch work on this memory, and earlier work has ended.
            self.context.when_idle(move || unsafe {
                match side {
                    Side::Device => sys::cuMemFree_v2(address),
                    Side::Host => sys::cuMemFreeHost(address as *mut _),
                };
            });
        }
    }
}

/// The host's access to a buffer's memory. It waits for the stream.
impl Region {
    pub(crate) fn write(&self, data: &[u8]) -> Result<()> {
        let (current, operation) = (self.enter()?, "writing a buffer");
        let to = Bindings::NONE.address(self);
        assert_eq!(data.len(), self.bytes);
        if self.is_on_host() && !data.is_empty() {
            // SAFETY: both ranges are in bounds, and nothing else touches the pinned one.
            return current
                .alone(operation, || unsafe { ptr::copy(data.as_ptr(), to as *mut u8, data.len()) });
        }
        if !data.is_empty() {
            let stream = current.context.stream;
            // SAFETY: both ranges are in bounds, and `data` stays borrowed until the stream has drained.
            let result = unsafe { sys::cuMemcpyHtoDAsync_v2(to, data.as_ptr().cast(), data.len(), stream) };
            check(result, operation)?;
        }
        current.synchronize(operation)
    }

    pub(crate) fn read(&self, data: &mut [u8]) -> Result<()> {
        self.enter()?.read(self, data, &Bindings::NONE, "reading a buffer")
    }

    fn enter(&self) -> Result<Current<'_>> {
        self.context().expect("the host touches only buffers").enter()
    }
}

impl Current<'_> {
    /// Runs `touch` while the GPU is idle and nobody can launch work on pinned memory.
    fn alone(&self, operation: impl Display, touch: impl FnOnce()) -> Result<()> {
        let _gate = self.context.host_gate();
        self.synchronize(operation).map(|()| touch())
    }

    pub(crate) fn read(
        &self,
        from: &Region,
        data: &mut [u8],
        bindings: &Bindings,
        operation: impl Display,
    ) -> Result<()> {
        let (address, stream) = (bindings.address(from), self.context.stream);
        assert_eq!(data.len(), from.bytes);
        if from.is_on_host() && !data.is_empty() {
            // SAFETY: both ranges are in bounds, and nothing else touches the pinned one.
            return self.alone(operation, || unsafe {
                ptr::copy(address as *const u8, data.as_mut_ptr(), data.len())
            });
        }
        if !data.is_empty() {
            // SAFETY: both ranges are in bounds, and `data` stays borrowed until the stream has drained.
            let result =
                unsafe { sys::cuMemcpyDtoHAsync_v2(data.as_mut_ptr().cast(), address, data.len(), stream) };
            check(result, &operation)?;
        }
        self.synchronize(operation)
    }

    /// Repeats a value of `width` bytes, which is 1, 2 or 4.
    pub(crate) fn fill(
        &self,
        to: &Region,
        (value, width): (u32, usize),
        bindings: &Bindings,
        operation: impl Display,
    ) -> Result<()> {
        let (address, count, stream) = (bindings.address(to), to.bytes / width, self.context.stream);
        // SAFETY: the range lies in device memory that is freed only after this work.
        let result = unsafe {
            match width {
                _ if count == 0 => return Ok(()),
                1 => sys::cuMemsetD8Async(address, value as u8, count, stream),
                2 => sys::cuMemsetD16Async(address, value as u16, count, stream),
                _ => sys::cuMemsetD32Async(address, value, count, stream),
            }
        };
        check(result, operation)
    }

    pub(crate) fn copy(
        &self,
        from: &Region,
        to: &Region,
        bindings: &Bindings,
        operation: impl Display,
    ) -> Result<()> {
        assert_eq!(from.bytes, to.bytes);
        if to.bytes == 0 {
            return Ok(());
        }
        // SAFETY: the ranges lie in memory that is freed only after this work.
        check(
            unsafe {
                sys::cuMemcpyAsync(
                    bindings.address(to),
                    bindings.address(from),
                    to.bytes,
                    self.context.stream,
                )
            },
            operation,
        )
    }

    /// Allocates in stream order, and returns the address.
    pub(crate) fn allocate(&self, bytes: usize, operation: impl Display) -> Result<u64> {
        let mut address = 0;
        if bytes > 0 {
            // SAFETY: the stream is alive, and the driver writes one address.
            check(unsafe { sys::cuMemAllocAsync(&mut address, bytes, self.context.stream) }, operation)?;
        }
        Ok(address)
    }

    /// Frees in stream order an address that [`Self::allocate`] gave, and leaves 0 in its place.
    pub(crate) fn free(&self, address: &mut u64, operation: impl Display) -> Result<()> {
        match std::mem::take(address) {
            0 => Ok(()),
            // SAFETY: it is freed once, and a graph refuses any later node that uses it.
            address => check(unsafe { sys::cuMemFreeAsync(address, self.context.stream) }, operation),
        }
    }
}
