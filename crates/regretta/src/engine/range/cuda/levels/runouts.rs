//! Makes the matrices of flops and turns on the GPU, with `kernels/runouts.cu`. The host would take longer for them than the GPU
//! takes to solve the spot.

use bytemuck::{Pod, Zeroable};
use regretta_graph::{Buffer, Graph, Launch};

use super::matrices::Placed;
use crate::Result;
use crate::engine::gpu::Gpu;
use crate::engine::real::Real;
use crate::plan::range::RangePlan;
use crate::plan::range::matrices::{Classes, Plane};

/// The threads of a block, and the rows and the columns that it has.
const THREADS: u32 = 256;
const TILE: u32 = 64;
/// A launch has so many boards, whose tables take a few megabytes.
const BOARDS_AT_ONCE: usize = 256;

/// The two cards of a hand, the size of its class, and nothing.
type Member = [u8; 4];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Board {
    cards: u64,
    matrices_at: u64,
    members_at: u32,
    rows: u32,
    columns: u32,
    turns: u32,
    has_ties: u32,
    unused: u32,
}

/// Whether the kernel can make these matrices.
pub(super) fn can_fill(plan: &RangePlan, placed: &Placed) -> bool {
    matches!(plan.cards(placed.level, placed.board).count_ones(), 3 | 4)
        && matches!(plan.levels[placed.level].planes[..], [Plane::Lead] | [Plane::Lead, Plane::Ties])
}

pub(super) fn fill<T: Real>(gpu: &Gpu, plan: &RangePlan, all: &[Placed], matrices: &Buffer<T>) -> Result<()> {
    for some in all.chunks(BOARDS_AT_ONCE) {
        let mut members = Vec::new();
        let boards: Vec<Board> = some.iter().map(|placed| Board::new(plan, placed, &mut members)).collect();
        let tiles = boards.iter().map(|board| board.rows.max(board.columns).div_ceil(TILE)).fold(1, u32::max);
        let lens = [boards.len(), members.len(), matrices.len()];
        let check = move |launch: &Launch| {
            launch.expect_reads::<Board>(0, lens[0])?;
            launch.expect_reads::<Member>(1, lens[1])?;
            launch.expect_writes::<T>(2, lens[2])
        };
        let name = if size_of::<T>() == size_of::<f32>() { "fill_f32" } else { "fill_f64" };
        // SAFETY: the check covers every buffer's length, and the places in the boards were made for these lengths.
        let kernel = unsafe { gpu.module(include_str!("kernels/runouts.ptx"))?.kernel(name, check) }?;
        let launch = Launch::new(&kernel, [boards.len() as u32, tiles, tiles], THREADS);
        let mut graph = Graph::new();
        graph.kernel(
            name,
            launch.reads(&gpu.upload(&boards)?).reads(&gpu.upload(&members)?).writes(matrices),
        )?;
        graph.run_eagerly(gpu)?;
    }
    Ok(())
}

impl Board {
    /// Adds its hands to the `members`.
    fn new(plan: &RangePlan, &Placed { level, board, at }: &Placed, members: &mut Vec<Member>) -> Self {
        let planned = &plan.levels[level].boards[board];
        let [rows, columns] = [0, 1].map(|player| Classes::new(planned, player));
        let member = |player: usize, hand: usize, size: u8| {
            let [high, low] = planned.hands[player][hand].cards;
            [high, low, size, 0]
        };
        let members_at = members.len() as u32;
        members.extend(rows.firsts.iter().zip(&rows.sizes).map(|(&hand, &size)| member(0, hand, size)));

        let width = columns.firsts.len();
        let turns = columns.sizes.iter().copied().max().unwrap_or(0);
        let mut next: Vec<usize> = (members.len()..).take(width).collect();
        members.resize(members.len() + usize::from(turns) * width, [0; 4]);
        for (hand, &class) in columns.of.iter().enumerate() {
            members[next[class]] = member(1, hand, columns.sizes[class]);
            next[class] += width;
        }
        Self {
            cards: plan.cards(level, board),
            matrices_at: at as u64,
            members_at,
            rows: rows.firsts.len() as u32,
            columns: width as u32,
            turns: turns.into(),
            has_ties: plan.levels[level].planes.contains(&Plane::Ties).into(),
            unused: 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;
    use crate::holdem::Spot;
    use crate::plan::range::{Cut, Weights};

    #[test]
    #[ignore = "needs a GPU"]
    fn the_gpu_ranks_all_hands_as_the_host_does() {
        let text = "stack = 9\nposted.oop = 1\nicm.payouts = [1]\nranges = { oop = 'any', ip = 'any' }\n\
            flops = ['As5s4s', 'KsKhKd', 'TsTh9s', '8s6h2d']\n[preflop]\n[flop]\n[turn]\nbet = 'allin'\n[river]";
        let spot = Spot::parse(text, &Limits::default()).unwrap();
        let plan = RangePlan::compile(&spot, Weights::new(&spot), Cut::NEVER, None);
        let gpu = crate::engine::gpu::open(0).unwrap();
        let turns = (0..plan.levels[2].boards.len()).step_by(5).map(|board| (2, board));
        for (level, board) in (0..4).map(|board| (1, board)).chain(turns) {
            let want = plan.matrices(level, board).numbers;
            let buffer = gpu.zeroed::<f64>(want.len()).unwrap();
            fill(&gpu, &plan, &[Placed { level, board, at: 0 }], &buffer).unwrap();
            let got = buffer.to_vec().unwrap();
            assert!(got.iter().zip(&want).all(|(got, want)| (got - want).abs() < 1e-12), "{level}, {board}");
        }
    }
}
