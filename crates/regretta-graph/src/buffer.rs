//! Memory that outlives any one graph: on the device, or pinned on the host.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;

use crate::Result;
use crate::driver::{Allocation, Bindings, Context, Side};
use crate::memory::{Region, memory};

/// An array in device memory. Clones share it, and it lives as long as any handle or graph uses it.
#[derive(Clone, Debug)]
pub struct Buffer<T> {
    region: Region,
    len: usize,
    element: PhantomData<fn() -> T>,
}

/// An array in pinned host memory, which copy nodes, kernels and [host nodes](crate::Graph::host) can use. Clones
/// share it, and it lives as long as any handle or graph uses it. It never lends its elements to the host.
#[derive(Clone, Debug)]
pub struct HostBuffer<T> {
    region: Region,
    len: usize,
    element: PhantomData<fn() -> T>,
}

macro_rules! buffer {
    ($kind:ident, $side:expr) => {
        memory!($kind);

        impl<T: Pod> $kind<T> {
            pub(crate) fn allocate(context: &Arc<Context>, len: usize) -> Result<Self> {
                // The driver aligns every allocation to this.
                const { assert!(align_of::<T>() <= 256) };
                Ok(Self::over(Allocation::new(context, $side, len.saturating_mul(size_of::<T>()))?, len))
            }

            pub(crate) fn over(memory: Allocation, len: usize) -> Self {
                Self { region: Region::whole(memory), len, element: PhantomData }
            }

            /// The address of the first element, for another library. It is 0 if nothing was allocated.
            pub fn address(&self) -> u64 {
                Bindings::NONE.address(&self.region)
            }

            /// Waits for all work launched before, and copies `data` to the elements from `offset` on.
            pub fn write(&self, offset: usize, data: &[T]) -> Result<()> {
                self.region
                    .part::<T>("write", self.len, offset, data.len())?
                    .write(bytemuck::cast_slice(data))
            }

            /// Waits for all work launched before, and fills `data` from the elements from `offset` on.
            pub fn read(&self, offset: usize, data: &mut [T]) -> Result<()> {
                self.region
                    .part::<T>("read", self.len, offset, data.len())?
                    .read(bytemuck::cast_slice_mut(data))
            }

            /// Waits for all work launched before, and returns every element.
            pub fn to_vec(&self) -> Result<Vec<T>> {
                let mut data = vec![T::zeroed(); self.len];
                self.read(0, &mut data)?;
                Ok(data)
            }
        }
    };
}

buffer!(Buffer, Side::Device);
buffer!(HostBuffer, Side::Host);
