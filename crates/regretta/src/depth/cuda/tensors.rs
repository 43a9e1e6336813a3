//! What passes between a solve on a GPU and its leaf function.

use std::any::Any;

use regretta_graph::{Buffer, Gpu};

use super::super::CutGame;
use super::layout::Tensor;
use crate::holdem::{Combo, Line};
use crate::{Error, Result};

/// The L leaves of a street in a GPU's memory, as [`Leaves`](super::super::Leaves) has them on the host. Each sweep writes the
/// `ranges` anew, and the solve reads none of these buffers.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct GpuLeaves {
    /// The GPU. The buffers are ready for work on its stream, and for any other once it is [synchronised](Gpu::synchronize).
    pub gpu: Gpu,
    /// Its number, as in [`Device::Cuda`](crate::Device::Cuda).
    pub ordinal: usize,
    /// The steps from the root to each leaf, with its card if it has one.
    pub lines: Vec<Line>,
    /// `[L, 3 to 5]`: the boards. A card is four times its rank plus its suit.
    pub cards: Buffer<i64>,
    /// `[L]`: all that the players have put in.
    pub pots: Buffer<f32>,
    /// `[L, 2]`: what OOP and IP have behind.
    pub stacks: Buffer<f32>,
    /// `[L, 2, 1326]`: the ranges of OOP and IP.
    pub ranges: Buffer<f32>,
}

impl GpuLeaves {
    pub(super) fn new(gpu: &Gpu, ordinal: usize, game: &CutGame) -> Result<Self> {
        let mut lines = Vec::new();
        let mut cards = Vec::new();
        let mut pots = Vec::new();
        let mut stacks = Vec::new();
        for (node, deal) in game.frontier.leaves() {
            let walker = &game.trunk.nodes[node].walker;
            lines.push(deal.line_after(walker));
            cards.extend(deal.board.iter().map(|card| card.index() as i64));
            pots.push(walker.pot() as f32);
            stacks.extend(game.trunk.stacks(node).map(|chips| chips as f32));
        }
        Ok(Self {
            gpu: gpu.clone(),
            ordinal,
            cards: gpu.upload(&cards)?,
            pots: gpu.upload(&pots)?,
            stacks: gpu.upload(&stacks)?,
            ranges: gpu.zeroed(lines.len() * 2 * Combo::COUNT)?,
            lines,
        })
    }
}

/// The type of a tensor's elements.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Float {
    /// IEEE's half precision.
    F16,
    /// The upper half of an `f32`.
    Bf16,
    /// An `f32`.
    F32,
    /// An `f64`.
    F64,
}

/// A leaf function's `[L, 2, 1326]` values, on the leaves' GPU. They are read on its stream, so work on another stream
/// must be ordered before that.
#[derive(Debug)]
pub struct GpuValues {
    pub(super) elements: Elements,
    pub(super) tensor: Tensor,
    len: usize,
}

#[derive(Debug)]
pub(super) enum Elements {
    Buffer(Buffer<f32>),
    Foreign { address: u64, _owner: Box<dyn Any> },
}

impl GpuValues {
    /// Takes the values from a buffer that was made on [`GpuLeaves::gpu`].
    pub fn new(buffer: Buffer<f32>) -> Self {
        let strides = [2 * Combo::COUNT as i64, Combo::COUNT as i64, 1];
        let tensor = Tensor { strides, float: Float::F32 as u32, unused: 0 };
        Self { len: buffer.len(), elements: Elements::Buffer(buffer), tensor }
    }

    /// Takes the values from another library's tensor, with `strides` that count elements.
    ///
    /// # Safety
    ///
    /// Until `owner` is dropped, each index within `[leaves, 2, 1326]` must lead from `address` to an aligned element of
    /// this type that the leaves' GPU may read.
    pub unsafe fn foreign(
        address: u64,
        float: Float,
        leaves: usize,
        strides: [i64; 3],
        owner: impl Any,
    ) -> Self {
        Self {
            elements: Elements::Foreign { address, _owner: Box::new(owner) },
            tensor: Tensor { strides, float: float as u32, unused: 0 },
            len: leaves * 2 * Combo::COUNT,
        }
    }

    pub(super) fn check_len(&self, leaves: usize) -> Result<()> {
        if self.len == leaves * 2 * Combo::COUNT {
            return Ok(());
        }
        Err(Error::input(format!(
            "the leaf function was given {leaves} leaves, and returned {} values, not 2 × 1,326 for each",
            self.len
        )))
    }
}
