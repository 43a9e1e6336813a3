//! The [matrices](crate::plan::range::matrices) of a plan on the device, and the tables of `kernels/products.cuh`.

use std::num::NonZeroUsize;

use bytemuck::{Pod, Zeroable};
use regretta_graph::Buffer;

use super::exchange::weight_place;
use super::layout::RowLayout;
use super::runouts;
use crate::Result;
use crate::engine::gpu::{Chunks, Gpu};
use crate::engine::real::Real;
use crate::engine::workers::Pool;
use crate::plan::range::RangePlan;
use crate::plan::range::matrices::{Classes, Product};

/// The threads of a block, and the classes and the ports that it has.
pub(super) const THREADS: usize = 128;
pub(super) const TILE_CLASSES: usize = 128;
pub(super) const TILE_PORTS: usize = 32;

/// Each thread makes about so many boards' matrices between two uploads.
const BOARDS_PER_THREAD: usize = 4;
/// More threads than this would wait for the uploads.
const MOST_THREADS: usize = 32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    matrices_at: u64,
    count: u32,
    planes: u32,
}

/// Where the matrices lie in their buffer.
#[derive(Default)]
pub(super) struct MatrixLayout {
    boards: Vec<Placed>,
    pub len: usize,
}

/// A board, and where its matrices start.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub level: usize,
    pub board: usize,
    pub at: usize,
}

impl MatrixLayout {
    /// Makes room for the matrices of a level. Returns, for each of its boards, where each player's classes are in the tables.
    pub(super) fn add(&mut self, plan: &RangePlan, level: usize, tables: &mut Chunks) -> Vec<[u32; 2]> {
        let (distinct, places) = plan.distinct_matrices(level);
        let planes = plan.levels[level].planes.len();
        if planes > 0 && tables.len() == 0 {
            // The place 0 means that a board has none.
            tables.zeros::<Header>(1);
        }
        let mut write = |index: usize| {
            let board = &plan.levels[level].boards[index];
            let classes = [0, 1].map(|player| Classes::new(board, player));
            let matrices_at = self.len as u64;
            self.boards.push(Placed { level, board: index, at: self.len });
            self.len += planes * classes[0].firsts.len() * classes[1].firsts.len();
            [0, 1].map(|player| {
                let (hands, Classes { firsts, sizes, .. }) = (&board.hands[player], &classes[player]);
                let places: Vec<usize> = RowLayout::new(hands.len()).places().collect();
                let class = |(&hand, &size): (&usize, &u8)| {
                    [hand as u16, weight_place(&hands[hand]), places[hand] as u16, size.into()]
                };
                let at =
                    tables.push(&[Header { matrices_at, count: firsts.len() as u32, planes: planes as u32 }]);
                tables.push(&firsts.iter().zip(sizes).map(class).collect::<Vec<_>>());
                at as u32
            })
        };
        let written: Vec<_> = distinct.into_iter().map(&mut write).collect();
        places.into_iter().map(|place| written[place]).collect()
    }

    /// Makes the matrices in their buffer.
    pub(super) fn fill<T: Real>(&self, gpu: &Gpu, plan: &RangePlan, buffer: &Buffer<T>) -> Result<()> {
        let (on_gpu, on_host): (Vec<_>, Vec<_>) =
            self.boards.iter().partition(|placed| runouts::can_fill(plan, placed));
        runouts::fill(gpu, plan, &on_gpu, buffer)?;
        if on_host.is_empty() { Ok(()) } else { upload(plan, &on_host, buffer) }
    }
}

/// Makes some matrices on the host's threads, a few at a time, and copies them to their buffer.
fn upload<T: Real>(plan: &RangePlan, all: &[Placed], buffer: &Buffer<T>) -> Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let threads = cores.min(MOST_THREADS).min(all.len());
    let mut pool = Pool::new(threads, fearless_simd::Level::new())?;
    for some in all.chunks(threads * BOARDS_PER_THREAD) {
        let mut made = vec![Vec::new(); some.len()];
        pool.run(|workers| {
            workers.chunks(&mut made, 1, &|index, made| {
                made[0] = plan.matrices(some[index].level, some[index].board).narrowed(T::narrow).numbers;
            });
        });
        for (placed, numbers) in some.iter().zip(made) {
            buffer.write(placed.at, &numbers)?;
        }
    }
    Ok(())
}

/// Returns the kernels' `Product`s of a level.
pub(super) fn products(plan: &RangePlan, level: usize, hero: usize) -> Vec<[u64; 4]> {
    let encode = |product: &Product| {
        let mut words = [0, 0, 0, product.port as u64];
        for (word, &plane) in words.iter_mut().zip(&plan.levels[level].planes) {
            *word = product.factors[hero][plane as usize].to_bits();
        }
        words
    };
    plan.products[level].iter().map(encode).collect()
}
