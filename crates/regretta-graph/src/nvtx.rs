//! Ranges on the timeline of Nsight. Without the feature `nvtx` they cost nothing.

use std::marker::PhantomData;

/// Lasts until it is dropped, on this thread.
pub(crate) struct Range(PhantomData<*const ()>);

#[inline]
pub(crate) fn range(_name: &str) -> Range {
    #[cfg(feature = "nvtx")]
    ::nvtx::range_push!("{}", _name.replace('\0', " "));
    Range(PhantomData)
}

#[cfg(feature = "nvtx")]
impl Drop for Range {
    fn drop(&mut self) {
        ::nvtx::range_pop!();
    }
}
