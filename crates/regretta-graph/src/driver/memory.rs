//! Device memory, and the stream operations on it. The assertions here restate what callers have checked.

use std::fmt::Display;
use std::sync::Arc;

use cudarc::driver::sys;

use super::{Context, Current, check};
use crate::edges::Resource;
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct Allocation {
    pub(super) context: Arc<Context>,
    /// Null when `bytes` is 0, which the driver does not allocate.
    pub(super) address: sys::CUdeviceptr,
    pub(super) bytes: usize,
    pub(super) resource: Resource,
}

impl Allocation {
    pub(crate) fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let operation = format_args!("allocating {bytes} bytes");
        if bytes as u64 > context.properties.memory_bytes {
            return Err(Error::OutOfMemory { operation: operation.to_string() });
        }
        let mut address = 0;
        if bytes > 0 {
            let _current = context.enter()?;
            // SAFETY: the context is current, and the driver writes one address.
            check(unsafe { sys::cuMemAlloc_v2(&mut address, bytes) }, operation)?;
        }
        Ok(Self { context: context.clone(), address, bytes, resource: Resource::new() })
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

    pub(crate) fn write(&self, start: usize, data: &[u8]) -> Result<()> {
        let (current, operation) = (self.context.enter()?, "writing a buffer");
        let (to, stream) = (self.address_of(start, data.len()), self.context.stream);
        if !data.is_empty() {
            // SAFETY: both ranges are in bounds, and `data` stays borrowed until the stream has drained.
            let result = unsafe { sys::cuMemcpyHtoDAsync_v2(to, data.as_ptr().cast(), data.len(), stream) };
            check(result, operation)?;
        }
        current.synchronize(operation)
    }

    pub(crate) fn read(&self, start: usize, data: &mut [u8]) -> Result<()> {
        self.context.enter()?.read(self, start, data, "reading a buffer")
    }

    fn address_of(&self, start: usize, bytes: usize) -> sys::CUdeviceptr {
        assert!(start <= self.bytes && bytes <= self.bytes - start);
        self.address + start as u64
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.address != 0 {
            self.context.when_idle(|| {
                // SAFETY: no handle is left to launch work on this memory, and earlier work has ended.
                unsafe { sys::cuMemFree_v2(self.address) };
            });
        }
    }
}

impl Current<'_> {
    pub(crate) fn read(
        &self,
        memory: &Allocation,
        start: usize,
        data: &mut [u8],
        operation: impl Display,
    ) -> Result<()> {
        let (from, stream) = (memory.address_of(start, data.len()), self.context.stream);
        if !data.is_empty() {
            // SAFETY: both ranges are in bounds, and `data` stays borrowed until the stream has drained.
            let result =
                unsafe { sys::cuMemcpyDtoHAsync_v2(data.as_mut_ptr().cast(), from, data.len(), stream) };
            check(result, &operation)?;
        }
        self.synchronize(operation)
    }

    pub(crate) fn fill(&self, memory: &Allocation, byte: u8, operation: impl Display) -> Result<()> {
        if memory.bytes == 0 {
            return Ok(());
        }
        // SAFETY: the range is the whole allocation, which waits for the stream before it is freed.
        check(
            unsafe { sys::cuMemsetD8Async(memory.address, byte, memory.bytes, self.context.stream) },
            operation,
        )
    }

    pub(crate) fn copy(&self, from: &Allocation, to: &Allocation, operation: impl Display) -> Result<()> {
        assert_eq!(from.bytes, to.bytes);
        if to.bytes == 0 {
            return Ok(());
        }
        let stream = self.context.stream;
        // SAFETY: the ranges are whole allocations, which wait for the stream before they are freed.
        check(unsafe { sys::cuMemcpyDtoDAsync_v2(to.address, from.address, to.bytes, stream) }, operation)
    }
}
