//! Brings state towards the core a line at a time, from within work that needs none of it.
//!
//! A program alternates between streaming state and evaluating terminals, and the processor's own prefetcher
//! stops whenever the streaming does.

use std::ops::Range;

use super::aligned::CACHE_LINE;

/// Addresses that are still to be fetched.
#[derive(Default)]
pub(super) struct Prefetcher {
    current: Range<usize>,
    waiting: [Range<usize>; 6],
    count: usize,
}

impl Prefetcher {
    /// The last that is added goes first. There is room for every array of both players.
    pub(super) fn add<T>(&mut self, items: &[T]) {
        let Range { start, end } = items.as_ptr_range();
        self.waiting[self.count] = start.addr()..end.addr();
        self.count += 1;
    }

    #[inline(always)]
    pub(super) fn advance(&mut self) {
        if self.current.start < self.current.end {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: a prefetch is a hint that never faults, and every x86-64 processor has it.
            unsafe {
                use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
                _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(self.current.start));
            }
            self.current.start += CACHE_LINE;
        } else if self.count > 0 {
            self.count -= 1;
            self.current = self.waiting[self.count].clone();
        }
    }
}
