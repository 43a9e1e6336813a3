//! A level on the CPU: its tasks, its programs, and the ports that its boards write.
//!
//! A sweep goes down to the level below for a *group* of a few boards at a time. The values of the river, which are as
//! many as a tenth of the state, then never all exist at once, and are summed while they are still in the cache.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::aligned::Aligned;
use super::task::{Job, Play, Ports, Scratch, Task};
use crate::engine::range::cell::{Cell, MOST_LANES};
use crate::engine::real::Real;
use crate::engine::workers::Workers;
use crate::plan::range::program::{
    Direction, Piece, Program, Purpose, REACH_CHANNELS, ROWS_PER_ACTION, TerminalBatch, VALUE_CHANNELS,
    ValueChannel,
};
use crate::plan::range::{Board, Level, LevelSize, RangePlan, Shard};
use crate::ranks::Ranks;

/// With this many tasks for each thread between two joins, little time is lost at the joins.
const TASKS_PER_THREAD: usize = 8;
/// A level with few boards is cut into about this many pieces, so that the threads have tasks.
const PIECES: usize = 64;
/// It is the same for every SIMD width, since it decides the order of sums.
const BATCH: TerminalBatch = TerminalBatch { probes: MOST_LANES, waiting: 32 };
/// A task sums this many ports, whose values on a board lie side by side.
const PORTS_PER_TASK: usize = 8;

pub(super) struct CpuLevel<C: Cell> {
    pieces: Vec<Piece>,
    /// There is a task for each board and piece.
    pub tasks: Vec<Task<C>>,
    /// For each purpose and piece: down, then up.
    programs: Vec<Vec<[Program; 2]>>,
    ports: usize,
    /// How many boards go down together.
    group_len: usize,
    /// For each board and port, the reach on its way down, and the values that came up.
    reach: Aligned<C::Real>,
    collected: Aligned<C::Real>,
    /// For each board of the group above and each subtree, the values on their way up.
    pub values: Aligned<C::Real>,
    /// On the root's level of a sharded plan.
    gathering: Option<Gathering<C::Real>>,
}

struct Gathering<T> {
    shard: Arc<Shard>,
    ranks: Arc<dyn Ranks>,
    /// The values in every slot.
    values: Aligned<T>,
}

/// What is the same on every level of a sweep.
pub(super) struct Sweep<'a, T> {
    pub workers: Workers,
    pub scratch: &'a [Mutex<Scratch<T>>],
    pub stride: usize,
    pub purpose: usize,
    /// The [channels](Purpose::channels) of the purpose.
    pub channels: &'a [ValueChannel],
    pub play: Play,
}

impl<T> Sweep<'_, T> {
    fn scratch(&self) -> MutexGuard<'_, Scratch<T>> {
        self.scratch[self.workers.index()].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn programs(
    plan: &RangePlan,
    level: &Level,
    pieces: &[Piece],
    purposes: &[Purpose],
) -> Vec<Vec<[Program; 2]>> {
    let both_ways = |piece, purpose| {
        [Direction::Down, Direction::Up].map(|way| Program::new(plan, level, piece, purpose, way, BATCH))
    };
    purposes.iter().map(|purpose| pieces.iter().map(|piece| both_ways(piece, purpose)).collect()).collect()
}

/// Returns how many of a level's `boards` go down together, so that their `children` keep the `threads` busy.
fn group_len(threads: usize, boards: usize, children: usize) -> usize {
    TASKS_PER_THREAD.saturating_mul(threads).div_ceil(children.max(1)).min(boards)
}

/// Returns the rows that [`CpuLevel::all`] allocates for the ports of a level: their `reach` and what is `collected`,
/// and the `values` of the level below.
pub(super) fn port_rows(level: &LevelSize, threads: usize) -> f64 {
    let boards = level.boards.len();
    let children = level.most_children();
    let children_at_once = group_len(threads, boards, children) * children;
    level.ports * (boards * (REACH_CHANNELS + VALUE_CHANNELS) + children_at_once * VALUE_CHANNELS) as f64
}

/// Returns an upper estimate of a thread's [`Scratch`] in rows, if up to so many actions are `offered` along a line.
pub(super) fn scratch_rows(offered: f64) -> f64 {
    // The terminals are transposed into two arrays of columns. Simultaneous updates double the programs' rows.
    (2 * MOST_LANES + 2 * BATCH.most_rows()) as f64 + ROWS_PER_ACTION * offered
}

impl<C: Cell> CpuLevel<C> {
    /// Makes every level of a plan.
    pub(super) fn all(
        plan: &RangePlan,
        purposes: &[Purpose],
        arrays: usize,
        stride: usize,
        threads: usize,
    ) -> Vec<Self> {
        let mut cpu_levels = Vec::new();
        let mut boards_at_once = 1;
        for (index, level) in plan.levels.iter().enumerate() {
            // The pieces decide which terminals are evaluated together, and so the order of sums. They must
            // not depend on the threads or the ranks.
            let has_many_boards = index + 1 == plan.levels.len() && plan.all_boards(index) > 1;
            let pieces = level.pieces(if has_many_boards { 1 } else { PIECES });
            let mut tasks = Vec::with_capacity(level.boards.len() * pieces.len());
            for board in 0..level.boards.len() {
                tasks.extend((0..pieces.len()).map(|piece| Task::new(level, &pieces, board, piece, arrays)));
            }
            let ports = plan.ports(index);
            let children = level.boards.iter().map(|board| board.children.len()).max().unwrap_or(0);
            let group_len = group_len(threads, level.boards.len(), children);
            cpu_levels.push(Self {
                programs: programs(plan, level, &pieces, purposes),
                tasks,
                ports,
                group_len,
                reach: Aligned::zeroed(level.boards.len() * ports * REACH_CHANNELS * stride),
                collected: Aligned::zeroed(level.boards.len() * ports * VALUE_CHANNELS * stride),
                values: Aligned::zeroed(boards_at_once * level.subtrees.len() * VALUE_CHANNELS * stride),
                pieces,
                gathering: None,
            });
            boards_at_once = group_len * children;
        }
        cpu_levels
    }

    /// Has the values of the first deal gathered from all ranks.
    pub(super) fn share(cpu_levels: &mut [Self], shard: Arc<Shard>, ranks: Arc<dyn Ranks>, stride: usize) {
        let slot_len = cpu_levels[0].ports * VALUE_CHANNELS * stride;
        cpu_levels[1].values = Aligned::zeroed(shard.width * slot_len);
        cpu_levels[0].gathering =
            Some(Gathering { values: Aligned::zeroed(shard.slots.len() * slot_len), shard, ranks });
    }

    pub(super) fn programs(&self) -> impl Iterator<Item = &Program> + Clone {
        self.programs.iter().flatten().flatten()
    }

    /// Payoffs are operands of the programs, and change nothing else in them.
    pub(super) fn set_payoffs(&mut self, plan: &RangePlan, level: &Level, purposes: &[Purpose]) {
        self.programs = programs(plan, level, &self.pieces, purposes);
    }

    /// Returns the first channel of values that came up to a port, and what follows it.
    pub(super) fn collected(&self, board: usize, port: usize, stride: usize) -> &[C::Real] {
        &self.collected[(board * self.ports + port) * VALUE_CHANNELS * stride..]
    }

    pub(super) fn tasks_of(&mut self, board: usize) -> &mut [Task<C>] {
        &mut self.tasks[board * self.pieces.len()..][..self.pieces.len()]
    }

    /// Runs some boards of the first level, with all that is below them, and leaves their `values`. `above`
    /// is the reach of the level above.
    pub(super) fn sweep(
        cpu_levels: &mut [Self],
        levels: &[Level],
        boards: Range<usize>,
        above: &[C::Real],
        sweep: &Sweep<C::Real>,
    ) {
        let [this, cpu_levels @ ..] = cpu_levels else { return };
        let [level, levels @ ..] = levels else { return };
        if this.ports > 0 {
            this.run(level, boards.clone(), Direction::Down, above, sweep);
            for first in boards.clone().step_by(this.group_len) {
                let group = first..boards.end.min(first + this.group_len);
                let children =
                    level.boards[group.start].children.start..level.boards[group.end - 1].children.end;
                Self::sweep(cpu_levels, levels, children, &this.reach, sweep);
                this.collect(level, group, &levels[0], &cpu_levels[0].values, sweep);
            }
        }
        this.run(level, boards, Direction::Up, above, sweep);
    }

    fn run(
        &mut self,
        level: &Level,
        boards: Range<usize>,
        direction: Direction,
        above: &[C::Real],
        sweep: &Sweep<C::Real>,
    ) {
        let Self { pieces, tasks, programs, ports, reach, collected, values, .. } = self;
        let stride = sweep.stride;
        let subtrees = level.subtrees.len();
        let out = match direction {
            Direction::Down => &mut reach[boards.start * *ports * REACH_CHANNELS * stride..],
            Direction::Up => &mut values[..],
        };
        let start = |task: &Task<C>| match direction {
            Direction::Down => {
                (task.board * *ports + pieces[task.piece].ports.start) * REACH_CHANNELS * stride
            }
            Direction::Up => {
                (task.board * subtrees + pieces[task.piece].subtrees.start) * VALUE_CHANNELS * stride
            }
        };
        let tasks = &mut tasks[boards.start * pieces.len()..boards.end * pieces.len()];
        sweep.workers.each(tasks, out, &start, &|task, out| {
            let board = &level.boards[task.board];
            let program = &programs[sweep.purpose][task.piece][direction as usize];
            let job = Job { board, piece: &pieces[task.piece], program };
            let above = &above[board.parent * subtrees * REACH_CHANNELS * stride..];
            let ports = Ports {
                stride,
                above,
                below: &collected[task.board * *ports * VALUE_CHANNELS * stride..],
                out,
            };
            task.run(sweep.workers.level, job, ports, &sweep.play, &mut sweep.scratch());
        });
    }

    /// Sums the values of the children of some boards, card by card.
    fn collect(
        &mut self,
        level: &Level,
        boards: Range<usize>,
        below: &Level,
        values: &[C::Real],
        sweep: &Sweep<C::Real>,
    ) {
        let (parents, children, values): (&[Board], _, _) = match &mut self.gathering {
            None => (&level.boards, &below.boards, values),
            Some(Gathering { shard, ranks, values: all }) => {
                ranks.gather(bytemuck::cast_slice(values), bytemuck::cast_slice_mut(all));
                (std::slice::from_ref(&shard.root), &shard.slots, &all[..])
            }
        };
        let stride = sweep.stride;
        let ports = self.ports;
        let first_child = parents[boards.start].children.start;
        let port_len = VALUE_CHANNELS * stride;
        let collected = &mut self.collected[boards.start * ports * port_len..boards.end * ports * port_len];
        sweep.workers.chunks(collected, ports * port_len, &|index, collected| {
            let board = &parents[boards.start + index];
            sweep.workers.chunks(collected, PORTS_PER_TASK * port_len, &|group, totals| {
                for &ValueChannel { channel, hero: player } in sweep.channels {
                    let totals = &mut totals[channel * stride..];
                    totals.chunks_mut(port_len).for_each(|total| total[..stride].fill(C::Real::ZERO));
                    for index in board.children.clone() {
                        let from = ((index - first_child) * ports + group * PORTS_PER_TASK) * port_len
                            + channel * stride;
                        let child = &children[index];
                        let weight = C::Real::narrow(child.weight);
                        for (total, values) in
                            totals.chunks_mut(port_len).zip(values[from..].chunks(port_len))
                        {
                            for (hand, &value) in child.hands[player].iter().zip(values) {
                                total[usize::from(hand.above)] += weight * value;
                            }
                        }
                    }
                    for total in totals.chunks_mut(port_len) {
                        board.symmetrise(
                            player,
                            total,
                            &mut sweep.scratch().orbits,
                            C::Real::narrow(below.chance),
                        );
                    }
                }
            });
        });
    }
}
