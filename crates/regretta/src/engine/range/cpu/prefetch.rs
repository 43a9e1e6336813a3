//! Brings state towards the core a little at a time, from within work that needs none of it.
//!
//! A program alternates between streaming state and evaluating probes, and the processor's own prefetcher stops whenever
//! the streaming does.

use std::ops::Range;

use crate::aligned::CACHE_LINE;

/// Addresses that are still to be fetched.
#[derive(Clone, Copy)]
pub(super) struct Stream {
    next: usize,
    step: usize,
}

impl Stream {
    /// Spreads the `wanted` items over so many `steps`, as far as a cache line for each goes. They may lie past the end
    /// of the slice.
    pub(super) fn new<T>(items: &[T], wanted: Range<usize>, steps: usize) -> Self {
        let step = (wanted.len() * size_of::<T>()).div_ceil(steps.max(1)).min(CACHE_LINE);
        Self { next: items.as_ptr().wrapping_add(wanted.start).addr(), step }
    }

    #[inline(always)]
    pub(super) fn advance(&mut self) {
        crate::aligned::prefetch(self.next);
        self.next += self.step;
    }
}
