//! The launches of a sweep: down the levels, the river, and back up with a sum over the cards at each deal.

use bytemuck::{Pod, Zeroable};

use super::draft::{Draft, RESIDENT_THREADS, Scratch};
use super::encode::PROBES;
use super::river::Hero;
use super::tables::{Boards, bunch, padded};
use crate::Result;
use crate::engine::gpu::Chunks;
use crate::engine::range::Port;
use crate::engine::real::Real;
use crate::plan::range::program::{
    Batch, Direction, Program, Purpose, REACH_LANES, ROWS_PER_ACTION, VALUE_LANES,
};
use crate::plan::range::{PlanSize, RangePlan};

pub(super) const WARP: usize = 32;
/// How many operations may wait for terminals, in the programs that are tried for a large launch.
const WAITING: [usize; 6] = [32, 7, 6, 5, 4, 3];
/// With this many blocks for each multiprocessor, little time is lost while the last ones finish.
const BLOCKS_PER_MULTIPROCESSOR: usize = 128;
/// A launch with few blocks gives each up to this many threads, since settling can use more than the hands can.
const SPARE_THREADS: usize = 512;
/// Programs whose rows are in device memory get this many blocks for each multiprocessor.
pub(super) const DEVICE_BLOCKS_PER_MULTIPROCESSOR: usize = 2;

/// Returns an upper estimate of a block's scratch in rows, if up to so many actions are `offered` along a line.
pub(super) fn most_block_rows(offered: f64) -> f64 {
    // With the longest wait a batch seldom keeps all these rows, which leaves room for the results and the walk.
    Batch { probes: PROBES, waiting: WAITING[0] }.most_rows() as f64 + ROWS_PER_ACTION * offered
}

/// `Stage` in `kernels/layout.cuh`, which explains the fields.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Stage {
    pub play_at: u64,
    pub sums_at: u64,
    pub predictions_at: u64,
    above_at: u64,
    below_at: u64,
    pub out_at: u64,
    first_board: u32,
    boards: u32,
    pub subtrees: u32,
    pub ports: u32,
    pub stride: u32,
    programs_at: u32,
    pub pieces: u32,
    pub scratch: Scratch,
    pub ahead: u32,
    lanes: u32,
    unused: [u32; 2],
    chance: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Work {
    RunInSharedMemory,
    RunInDeviceMemory,
    Collect,
    SettleTerminals,
    UpdateTiles,
    JudgeTiles,
    Advance,
    /// Fetches the slots of the other ranks. It is no kernel of ours.
    Gather,
}

impl Work {
    /// The name of each one's kernel.
    pub(super) const KERNELS: [&str; 7] = [
        "run_in_shared_memory",
        "run_in_device_memory",
        "collect",
        "settle_terminals",
        "update_tiles",
        "judge_tiles",
        "advance",
    ];
}

/// One launch.
#[derive(Debug, Clone, Copy)]
pub(super) struct Call {
    pub work: Work,
    pub blocks: usize,
    pub threads: usize,
    /// The numbers in shared memory, and in the device's scratch.
    pub shared_len: usize,
    pub device_len: usize,
    pub stage: Stage,
    /// What the kernels for a river spot take after the stage.
    pub heroes: Option<[Hero; 2]>,
}

impl Call {
    /// One thread, and no stage.
    pub(super) fn bare(work: Work) -> Self {
        Self {
            work,
            blocks: 1,
            threads: 1,
            shared_len: 0,
            device_len: 0,
            stage: Stage::default(),
            heroes: None,
        }
    }
}

/// Where the ports lie in the exchange.
pub(super) struct Exchange {
    /// Of a row.
    pub stride: usize,
    /// For each level: the reach that it takes in, the values that it sends up, and those that it collects.
    /// The root's reach is first, and its values have room for each hero.
    starts: Vec<[usize; 3]>,
    /// In a sharded plan with ports: where the slots start, and the length of each rank's.
    pub slots: Option<(usize, usize)>,
    pub len: usize,
}

impl Exchange {
    pub(super) fn new(plan: &RangePlan) -> Self {
        let stride = padded(plan.most_hands().into_iter().max().unwrap_or(0));
        let (mut starts, mut len, mut parents) = (Vec::new(), 0, 1);
        for (index, level) in plan.levels.iter().enumerate() {
            let (subtrees, boards) = (level.subtrees.len(), level.boards.len());
            let senders =
                plan.shard.as_ref().filter(|_| index == 1).map_or(boards, |shard| shard.slots.len());
            let rows = [
                parents * subtrees * REACH_LANES,
                if index == 0 { 2 } else { senders * subtrees } * VALUE_LANES,
                boards * plan.ports(index) * VALUE_LANES,
            ];
            starts.push(rows.map(|rows| {
                len += rows * stride;
                len - rows * stride
            }));
            parents = boards;
        }
        let shard = plan.shard.as_ref().filter(|_| plan.ports(0) > 0);
        let slots = shard.map(|shard| (starts[1][1], shard.width * plan.ports(0) * VALUE_LANES * stride));
        Self { stride, starts, slots, len }
    }

    /// Returns the rows that [`Self::new`] lays out for a plan of this size.
    pub(super) fn rows(size: &PlanSize) -> f64 {
        let mut rows = (REACH_LANES + 2 * VALUE_LANES) as f64;
        for (above, level) in size.levels.iter().zip(&size.levels[1..]) {
            let each_port =
                above.boards.len() * (REACH_LANES + VALUE_LANES) + level.boards.len() * VALUE_LANES;
            rows += above.ports * each_port as f64;
        }
        if let [river] = &size.levels[..] {
            // A cut makes a port of at most every other decision.
            rows += river.decisions / 2.0 * (REACH_LANES + 2 * VALUE_LANES) as f64;
        }
        rows
    }

    /// Where the first lane of values that came up to a port starts.
    pub(super) fn collected(&self, plan: &RangePlan, Port { level, board, index }: Port) -> usize {
        self.starts[level][2] + (board * plan.ports(level) + index) * VALUE_LANES * self.stride
    }

    /// Where a judge leaves the hero's values at the root. The second hero's follow the first's.
    pub(super) fn root_values(&self, hero: usize) -> usize {
        self.starts[0][1] + hero * VALUE_LANES * self.stride
    }
}

/// Writes programs to the tables, and lists the launches that run them.
pub(super) struct Scheduler<'a> {
    pub plan: &'a RangePlan,
    pub boards: &'a Boards,
    pub exchange: &'a Exchange,
    pub tables: &'a mut Chunks,
    pub multiprocessors: usize,
    /// The shared memory that a block may use, and that of a whole multiprocessor.
    pub shared_bytes: usize,
    pub multiprocessor_bytes: usize,
    pub predicts: bool,
}

impl Scheduler<'_> {
    pub(super) fn sweep<T: Real>(&mut self, purpose: &Purpose) -> Result<Vec<Call>> {
        let trunk = (0..self.plan.levels.len()).take_while(|&level| self.plan.ports(level) > 0).count();
        let mut calls = Vec::new();
        for level in 0..trunk {
            calls.push(self.run::<T>(level, purpose, Direction::Down)?);
        }
        for level in (0..=trunk).rev() {
            calls.extend(self.exchange.slots.filter(|_| level == 0).map(|_| Call::bare(Work::Gather)));
            calls.extend((level < trunk).then(|| self.collect::<T>(level, purpose)));
            calls.push(self.run::<T>(level, purpose, Direction::Up)?);
        }
        Ok(calls)
    }

    pub(super) fn stage(&self, index: usize) -> Stage {
        let (level, [above, _, below]) = (&self.plan.levels[index], self.exchange.starts[index]);
        Stage {
            above_at: above as u64,
            below_at: below as u64,
            first_board: self.boards.levels[index].0 as u32,
            boards: level.boards.len() as u32,
            subtrees: level.subtrees.len() as u32,
            ports: self.plan.ports(index) as u32,
            stride: self.exchange.stride as u32,
            ..Stage::default()
        }
    }

    /// A thread for each pair of hands.
    pub(super) fn threads(&self, level: usize) -> usize {
        let [first, second] = self.boards.levels[level].1;
        (first.hands.max(second.hands) / 2).max(1).next_multiple_of(WARP)
    }

    fn collect<T>(&self, level: usize, purpose: &Purpose) -> Call {
        let (mut stage, lanes) = (self.stage(level), purpose.lanes());
        stage.above_at = self.exchange.starts[level + 1][1] as u64;
        stage.chance = self.plan.levels[level + 1].chance;
        stage.lanes = lanes.iter().map(|&(lane, player)| 1 << lane | (player as u32) << (2 + lane)).sum();
        let blocks = stage.boards as usize * stage.ports as usize * lanes.len();
        Call {
            work: Work::Collect,
            blocks,
            threads: self.threads(level),
            shared_len: bunch::<T>() * self.exchange.stride,
            device_len: 0,
            stage,
            heroes: None,
        }
    }

    fn run<T: Real>(&mut self, index: usize, purpose: &Purpose, direction: Direction) -> Result<Call> {
        let (level, mut stage) = (&self.plan.levels[index], self.stage(index));
        let boards = self.plan.all_boards(index);
        let pieces = level.pieces((BLOCKS_PER_MULTIPROCESSOR * self.multiprocessors).div_ceil(boards));
        let (items, own_items) = (boards * pieces.len(), level.boards.len() * pieces.len());
        let threads = self.threads(index);
        let draft = |waiting| {
            let batch = Batch { probes: PROBES, waiting };
            let programs: Vec<_> = pieces
                .iter()
                .map(|piece| Program::new(self.plan, level, piece, (purpose, direction), batch))
                .collect();
            Draft::new::<T>(&programs, self.boards.levels[index].1, purpose, &stage, self.predicts)
        };
        let mut best = draft(WAITING[0])?;
        for &waiting in WAITING[1..].iter().filter(|_| items > 4 * self.multiprocessors) {
            let duration = |draft: &Draft| draft.duration::<T>(threads, self.multiprocessor_bytes);
            best = std::cmp::min_by(best, draft(waiting)?, |a, b| duration(a).total_cmp(&duration(b)));
        }

        // Blocks start in order, and the short ones should be those that finish last.
        best.programs.sort_by_key(|words| std::cmp::Reverse(words.len()));
        let mut starts: Vec<u32> = best.programs.iter().map(|words| self.tables.push(words) as u32).collect();
        starts.push(self.tables.len() as u32);
        stage.out_at = match (direction, purpose) {
            (Direction::Down, _) => self.exchange.starts[index + 1][0],
            (Direction::Up, &Purpose::Judge(hero)) if index == 0 => self.exchange.root_values(hero),
            (Direction::Up, _) => match (&self.plan.shard, self.exchange.slots) {
                (Some(shard), Some((first, len))) if index == 1 => first + shard.rank * len,
                _ => self.exchange.starts[index][1],
            },
        } as u64;
        (stage.programs_at, stage.pieces) = (self.tables.push(&starts) as u32, pieces.len() as u32);
        stage.scratch = best.scratch;

        let room = RESIDENT_THREADS / items.div_ceil(self.multiprocessors) / WARP * WARP;
        let spare = if direction == Direction::Up { room.min(SPARE_THREADS) } else { 0 };
        let (threads, len) = (threads.max(spare), best.scratch.len as usize);
        let (work, blocks, shared_len, device_len) = if len * size_of::<T>() <= self.shared_bytes {
            (Work::RunInSharedMemory, own_items, len, 0)
        } else {
            let blocks = own_items.min(DEVICE_BLOCKS_PER_MULTIPROCESSOR * self.multiprocessors);
            (Work::RunInDeviceMemory, blocks, 0, blocks * len)
        };
        let block_bytes = len * size_of::<T>();
        tracing::debug!(level = index, ?purpose, ?direction, kernel = ?work, blocks, block_bytes, "scheduled programs");
        Ok(Call { work, blocks, threads, shared_len, device_len, stage, heroes: None })
    }
}
