//! An array that starts on a cache line, so that no SIMD load straddles two.

use std::ops::{Deref, DerefMut};

pub(super) const CACHE_LINE: usize = 64;

pub(super) struct Aligned<T> {
    items: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: bytemuck::Pod> Aligned<T> {
    pub(super) fn zeroed(len: usize) -> Self {
        let spare = CACHE_LINE / size_of::<T>();
        let items: Vec<T> = bytemuck::zeroed_vec(len + spare);
        Self { start: items.as_ptr().align_offset(CACHE_LINE).min(spare), items, len }
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items[self.start..][..self.len]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[self.start..][..self.len]
    }
}
