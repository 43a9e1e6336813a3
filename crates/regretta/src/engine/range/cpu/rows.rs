//! A thread's rows of reach or of values.

use std::cell::Cell;

use fearless_simd::prelude::*;

use super::tile::{Number, Tile, Vector, load};
use crate::aligned::Aligned;

/// After a program's rows come one that stays zero and one for what nobody reads.
pub(super) const EXTRA_ROWS: usize = 2;

pub(super) struct Rows<T: Number> {
    tiles: Aligned<Tile<T>>,
    count: usize,
    stride: usize,
}

impl<T: Number> Rows<T> {
    pub(super) fn new(count: usize, most_tiles: usize) -> Self {
        // An odd number of cache lines keeps the rows from all falling into a few sets of the cache.
        let stride = most_tiles | 1;
        Self { tiles: Aligned::zeroed((count + EXTRA_ROWS) * stride), count, stride }
    }

    /// Returns where a row starts among [all tiles](Self::all). If there is none, it is one that nobody reads.
    #[inline(always)]
    pub(super) fn start(&self, index: Option<usize>) -> usize {
        index.unwrap_or(self.count + 1) * self.stride
    }

    #[inline(always)]
    pub(super) fn all(&mut self) -> &mut [Tile<T>] {
        &mut self.tiles
    }

    #[inline(always)]
    pub(super) fn row(&self, index: usize, len: usize) -> &[Tile<T>] {
        &self.tiles[index * self.stride..][..len]
    }

    #[inline(always)]
    pub(super) fn row_mut(&mut self, index: usize, len: usize) -> &mut [Tile<T>] {
        &mut self.tiles[index * self.stride..][..len]
    }

    /// Returns the rows for a board on which each has `len` tiles.
    #[inline(always)]
    pub(super) fn view(&mut self, len: usize) -> RowsView<'_, T> {
        let tiles = Cell::from_mut(&mut *self.tiles).as_slice_of_cells();
        RowsView { tiles, count: self.count, stride: self.stride, len }
    }
}

/// Lends rows that may be the same, since a step may write the row that it reads.
#[derive(Clone, Copy)]
pub(super) struct RowsView<'a, T: Number> {
    tiles: &'a [Cell<Tile<T>>],
    count: usize,
    stride: usize,
    /// The tiles of a row.
    pub len: usize,
}

impl<'a, T: Number> RowsView<'a, T> {
    #[inline(always)]
    pub(super) fn row(&self, index: usize) -> Row<'a, T> {
        Row(&self.tiles[index * self.stride..][..self.len])
    }

    /// Returns a row to read, which has zeros if there is none.
    #[inline(always)]
    pub(super) fn or_zeros(&self, index: Option<usize>) -> Row<'a, T> {
        self.row(index.unwrap_or(self.count))
    }
}

/// All rows of a view have one length, so a loop over their tiles needs no checks of bounds.
#[derive(Clone, Copy)]
pub(super) struct Row<'a, T: Number>(&'a [Cell<Tile<T>>]);

impl<'a, T: Number> Row<'a, T> {
    #[inline(always)]
    pub(super) fn of(tiles: &'a mut [Tile<T>]) -> Self {
        Self(Cell::from_mut(tiles).as_slice_of_cells())
    }

    #[inline(always)]
    pub(super) fn get<S: Simd>(self, simd: S, tile: usize) -> Vector<S, T> {
        load::<S, T>(simd, &self.0[tile].get())
    }

    #[inline(always)]
    pub(super) fn set<S: Simd>(self, tile: usize, values: Vector<S, T>) {
        self.0[tile].set(values.to_array());
    }

    /// Adds to a tile, or sets it if the row is `fresh`.
    #[inline(always)]
    pub(super) fn add<S: Simd>(self, simd: S, tile: usize, values: Vector<S, T>, fresh: bool) {
        self.set::<S>(tile, if fresh { values } else { self.get(simd, tile) + values });
    }
}
