//! What the three kinds of memory have in common, and the kind that a graph allocates itself.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use bytemuck::Pod;

use crate::driver::{Allocation, Context};
use crate::edges::Resource;
use crate::{Error, Result};

/// What a node can read or write: a [`Buffer`](crate::Buffer), a [`HostBuffer`](crate::HostBuffer) or a
/// [`Transient`]. It cannot be implemented elsewhere.
pub trait Memory: Sealed {
    /// What it holds.
    type Element: Pod;
}

/// It is `pub`, as is [`Region`], only because a supertrait must be. Neither is exported.
pub trait Sealed {
    #[doc(hidden)]
    fn region(&self) -> &Region;
}

/// Some bytes of an allocation.
#[derive(Clone, Debug)]
pub struct Region {
    pub(crate) backing: Backing,
    pub(crate) start: usize,
    pub(crate) bytes: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Backing {
    Owned(Arc<Allocation>),
    /// Its address is known only once its graph is built or run. `slot` counts the graph's allocations.
    Transient {
        resource: Resource,
        slot: usize,
    },
}

impl Region {
    pub(crate) fn whole(allocation: Allocation) -> Self {
        Self { start: 0, bytes: allocation.bytes(), backing: Backing::Owned(Arc::new(allocation)) }
    }

    pub(crate) fn allocation(&self) -> Option<&Arc<Allocation>> {
        if let Backing::Owned(allocation) = &self.backing { Some(allocation) } else { None }
    }

    pub(crate) fn context(&self) -> Option<&Arc<Context>> {
        self.allocation().map(|allocation| allocation.context())
    }

    pub(crate) fn is_on_host(&self) -> bool {
        self.allocation().is_some_and(|allocation| allocation.is_on_host())
    }

    pub(crate) fn resource(&self) -> Resource {
        match &self.backing {
            Backing::Owned(allocation) => allocation.resource(),
            Backing::Transient { resource, .. } => *resource,
        }
    }

    /// Whether one instantiation gives the two the same address and size.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let same_backing = match (&self.backing, &other.backing) {
            (Backing::Transient { slot, .. }, Backing::Transient { slot: other, .. }) => slot == other,
            _ => self.resource() == other.resource(),
        };
        same_backing && (self.start, self.bytes) == (other.start, other.bytes)
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let apart = self.start + self.bytes <= other.start || other.start + other.bytes <= self.start;
        self.resource() == other.resource() && !apart
    }

    /// The bytes of `count` elements from `offset` on, if they lie within the `len` that there are.
    pub(crate) fn part<T>(
        &self,
        operation: &'static str,
        len: usize,
        offset: usize,
        count: usize,
    ) -> Result<Self> {
        if offset.checked_add(count).is_none_or(|end| end > len) {
            return Err(Error::OutOfBounds { operation, offset, count, len });
        }
        let (start, bytes) = (self.start + offset * size_of::<T>(), count * size_of::<T>());
        Ok(Self { backing: self.backing.clone(), start, bytes })
    }

    /// As [`Self::part`], with the number of its elements.
    pub(crate) fn slice<T>(&self, len: usize, range: impl RangeBounds<usize>) -> Result<(Self, usize)> {
        let after = |bound: Bound<&usize>, unbounded: usize, inclusive: bool| match bound {
            Bound::Included(&index) => index.saturating_add(inclusive.into()),
            Bound::Excluded(&index) => index.saturating_add((!inclusive).into()),
            Bound::Unbounded => unbounded,
        };
        let (start, end) = (after(range.start_bound(), 0, false), after(range.end_bound(), len, true));
        let count = end.checked_sub(start).ok_or(Error::OutOfBounds {
            operation: "slice",
            offset: start,
            count: 0,
            len: end,
        })?;
        Ok((self.part::<T>("slice", len, start, count)?, count))
    }
}

/// Device memory that exists between two nodes of one graph, from [`Graph::allocate`](crate::Graph::allocate). The
/// host has no way to touch it while the graph runs.
#[derive(Clone, Debug)]
pub struct Transient<T> {
    pub(crate) region: Region,
    pub(crate) len: usize,
    pub(crate) element: PhantomData<fn() -> T>,
}

/// Implements what every kind of memory has.
macro_rules! memory {
    ($kind:ident) => {
        impl<T: Pod> $kind<T> {
            /// The number of elements.
            pub fn len(&self) -> usize {
                self.len
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len == 0
            }

            /// A handle to some of the elements. For the order of nodes it counts as the whole.
            pub fn slice(&self, range: impl std::ops::RangeBounds<usize>) -> Result<Self> {
                let (region, len) = self.region.slice::<T>(self.len, range)?;
                Ok(Self { region, len, element: PhantomData })
            }
        }

        impl<T: Pod> $crate::Memory for $kind<T> {
            type Element = T;
        }

        impl<T> $crate::memory::Sealed for $kind<T> {
            fn region(&self) -> &Region {
                &self.region
            }
        }
    };
}
pub(crate) use memory;

memory!(Transient);
