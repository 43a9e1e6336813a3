use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;

use crate::driver::{Allocation, Context};
use crate::{Error, Result};

/// An array in device memory. Clones share it, and it lives as long as any handle or graph uses it.
#[derive(Clone, Debug)]
pub struct Buffer<T> {
    pub(crate) memory: Arc<Allocation>,
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn allocate(context: &Arc<Context>, len: usize) -> Result<Self> {
        let memory = Allocation::new(context, len.saturating_mul(size_of::<T>()))?;
        Ok(Self::over(memory, len))
    }

    pub(crate) fn over(memory: Allocation, len: usize) -> Self {
        Self { memory: Arc::new(memory), len, element: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements. A kernel gets such a buffer as a null pointer.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Waits for all work launched before, and copies `data` to the elements from `offset` on.
    pub fn write(&self, offset: usize, data: &[T]) -> Result<()> {
        let start = self.byte_offset("write", offset, data.len())?;
        self.memory.write(start, bytemuck::cast_slice(data))
    }

    /// Waits for all work launched before, and fills `data` from the elements from `offset` on.
    pub fn read(&self, offset: usize, data: &mut [T]) -> Result<()> {
        let start = self.byte_offset("read", offset, data.len())?;
        self.memory.read(start, bytemuck::cast_slice_mut(data))
    }

    /// Waits for all work launched before, and returns every element.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut data = vec![T::zeroed(); self.len];
        self.read(0, &mut data)?;
        Ok(data)
    }

    fn byte_offset(&self, operation: &'static str, offset: usize, count: usize) -> Result<usize> {
        match offset.checked_add(count) {
            Some(end) if end <= self.len => Ok(offset * size_of::<T>()),
            _ => Err(Error::OutOfBounds { operation, offset, count, len: self.len }),
        }
    }
}
