//! A short list that lives inline, so that making the next state allocates nothing.

use std::ops::{Deref, DerefMut};

/// Holds up to `N` moves. A game picks `N` for its longest history.
#[derive(Clone, Copy)]
pub(super) struct InlineVec<T, const N: usize> {
    moves: [T; N],
    len: u8,
}

impl<T, const N: usize> InlineVec<T, N> {
    pub(super) fn push(&mut self, last: T) {
        self.moves[usize::from(self.len)] = last;
        self.len += 1;
    }
}

impl<T: Copy + Default, const N: usize> Default for InlineVec<T, N> {
    fn default() -> Self {
        Self { moves: [T::default(); N], len: 0 }
    }
}

impl<T, const N: usize> Deref for InlineVec<T, N> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.moves[..usize::from(self.len)]
    }
}

impl<T, const N: usize> DerefMut for InlineVec<T, N> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.moves[..usize::from(self.len)]
    }
}
