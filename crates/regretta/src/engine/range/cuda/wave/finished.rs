//! The state of a member that has left its wave, in the host's memory. A solution reads it, and nothing runs it.

use std::ops::Range;
use std::sync::Arc;

use super::member::DeviceMember;
use crate::Result;
use crate::engine::range::cell::{self, Cell};
use crate::engine::range::{Array, Backend, Port};
use crate::plan::range::{RangePlan, Span};

const ONLY_READ: &str = "no solver holds a finished member";

pub(super) struct Finished<C> {
    pub header: DeviceMember,
    pub cells: Vec<C>,
}

impl<C: Cell> Backend for Finished<C> {
    fn read(&mut self, span: &Span, array: Array) -> Result<Vec<f64>> {
        let side = self.header.sides[span.player];
        let (stride, mut entries) = (side.hands as usize, Vec::with_capacity(span.rows.len() * span.hands));
        let rows = &self.cells[array as usize * self.header.array_len as usize + side.state_at as usize..];
        cell::unpad(
            &rows[span.rows.start * stride..span.rows.end * stride],
            span.hands,
            stride,
            &mut entries,
        );
        Ok(entries)
    }

    fn port_values(&mut self, _: usize, _: Port) -> Result<Vec<f64>> {
        unreachable!("a river has no deal")
    }

    fn iterate(&mut self, _: Range<u64>) -> Result<()> {
        unreachable!("{ONLY_READ}")
    }

    fn judge(&mut self, _: usize) -> Result<[Vec<f64>; 2]> {
        unreachable!("{ONLY_READ}")
    }

    fn write(&mut self, _: &Span, _: Array, _: &[f64]) -> Result<()> {
        unreachable!("{ONLY_READ}")
    }

    fn restart(&mut self, _: &Arc<RangePlan>) -> Result<()> {
        unreachable!("{ONLY_READ}")
    }
}
