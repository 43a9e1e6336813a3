//! An array that starts on a cache line, so that no SIMD load straddles two. A large one asks for huge pages.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

pub(crate) const CACHE_LINE: usize = 64;

#[derive(Debug)]
pub(crate) struct Aligned<T> {
    /// The system's allocator leaves large blocks of zeros untouched only if they need no special alignment.
    bytes: Vec<u8>,
    start: usize,
    len: usize,
    items: PhantomData<T>,
}

impl<T: Pod> Aligned<T> {
    pub(crate) fn zeroed(len: usize) -> Self {
        let mut bytes = vec![0; len * size_of::<T>() + CACHE_LINE];
        ask_for_huge_pages(&mut bytes);
        let start = bytes.as_mut_ptr().addr().wrapping_neg() % CACHE_LINE;
        Self { bytes, start, len, items: PhantomData }
    }
}

/// They save most of the time of the first touch, and a stream through them seldom waits for a page's address.
#[cfg(target_os = "linux")]
pub(crate) fn ask_for_huge_pages<T>(items: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = items.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    let len = size_of_val(items).saturating_sub(start) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        // SAFETY: the pages lie within `items`, and this advice changes none of their contents. It may be refused.
        unsafe { libc::madvise(items.as_mut_ptr().byte_add(start).cast(), len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn ask_for_huge_pages<T>(_: &mut [T]) {}

/// Asks for the line at an address, which may be any, to come to the second-level cache.
#[inline(always)]
#[cfg_attr(
    not(target_arch = "x86_64"),
    expect(unused_variables, reason = "only x86-64 has a stable way to ask")
)]
pub(crate) fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that never faults, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address));
    }
}

impl<T: Pod> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.bytes[self.start..][..self.len * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.bytes[self.start..][..self.len * size_of::<T>()])
    }
}
