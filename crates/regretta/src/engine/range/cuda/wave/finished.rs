//! The state of a member that has left its wave, in the host's memory. A solution reads it, and nothing runs it.

use super::member::DeviceMember;
use crate::Result;
use crate::engine::range::cell::{self, Cell};
use crate::engine::range::{Array, RangeState};
use crate::plan::range::Span;

pub(super) struct Finished<C> {
    pub header: DeviceMember,
    pub cells: Vec<C>,
    pub root_values: [Vec<f64>; 2],
}

impl<C: Cell> RangeState for Finished<C> {
    fn read(&mut self, span: &Span, array: Array) -> Result<Vec<f64>> {
        let side = self.header.sides[span.player];
        let stride = side.hands as usize;
        let mut entries = Vec::with_capacity(span.rows.len() * span.hands);
        let rows = &self.cells[array as usize * self.header.array_len as usize + side.state_at as usize..];
        cell::unpad(
            &rows[span.rows.start * stride..span.rows.end * stride],
            span.hands,
            stride,
            &mut entries,
        );
        Ok(entries)
    }

    fn root_values(&mut self, hero: usize) -> Result<Vec<f64>> {
        Ok(self.root_values[hero].clone())
    }
}
