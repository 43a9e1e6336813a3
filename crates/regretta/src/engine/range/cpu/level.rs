//! A level on the CPU: its tasks, and what they need.
//!
//! A task is one piece on one board, and leaves that board's values. On the river of a flop it is one piece on all boards
//! of a parent instead, and leaves only their sum. So those values, which are as many as a tenth of the state, are summed
//! while they are in the cache and never all exist.

use std::ops::Range;
use std::sync::Arc;

use super::interpreter::{CpuProgram, batching};
use super::pass::{Compiled, Context, Pass, Task};
use super::play::Play;
use super::ports::{Ports, Sent};
use super::products::Products;
use super::scratch::ScratchSize;
use super::state::State;
use super::tile::{Number, Stored, Tile, numbers, numbers_mut};
use super::walk::Walk;
use crate::Updates;
use crate::aligned::Aligned;
use crate::engine::Algorithm;
use crate::engine::range::Array;
use crate::engine::range::sweeps::{Aim, Copying};
use crate::engine::real::Real;
use crate::engine::workers::Workers;
use crate::plan::range::program::{Direction, Piece, Program, VALUE_CHANNELS};
use crate::plan::range::{Level, RangePlan, Shard, Span};
use crate::ranks::Ranks;

/// With this many tasks for each thread between two joins, little time is lost at the joins.
const TASKS_PER_THREAD: usize = 8;
/// A piece should have this many terminals and ports, so that its batches are full and its tasks worth sharing.
const SMALLEST_PIECE: usize = 24;
/// A task on many boards comes back to the rows of its subtrees on each, so it should have no more tiles of them than this.
const CACHED_TILES: usize = 1024;

pub(super) struct CpuLevel<C: Stored> {
    compiled: Compiled<C::Real>,
    pub state: State<C>,
    ports: Ports<C::Real>,
    products: Products<C::Real>,
    /// For each slot, subtree and channel, the values on their way up.
    sent: Aligned<Tile<C::Real>>,
}

/// Returns whether a level with so many `above` it sends up only the sum over the boards of each parent. The first deal never
/// does, since its cards may be shared among ranks.
pub(super) fn is_by_parent(above: usize, has_ports: bool) -> bool {
    above >= 2 && !has_ports
}

/// Cuts a level into pieces, which change no result. Few pieces fill their batches best.
fn pieces(level: &Level, slots: usize, threads: usize, tiles_kept: usize) -> Vec<Piece> {
    let size: usize = level.subtrees.iter().map(|subtree| subtree.terminals + subtree.ports.len()).sum();
    let for_threads = if threads > 1 { (TASKS_PER_THREAD * threads).div_ceil(slots.max(1)) } else { 1 };
    let for_cache = tiles_kept.div_ceil(CACHED_TILES);
    level.pieces(for_threads.max(for_cache).min(size / SMALLEST_PIECE).max(1))
}

impl<C: Stored> CpuLevel<C> {
    /// Makes the level with this `index`, which still needs its [payoffs](Self::set_payoffs) and
    /// [ranges](Self::set_ranges).
    pub(super) fn new(
        plan: &RangePlan,
        index: usize,
        algorithm: &Algorithm,
        stride: usize,
        threads: usize,
        workers: Workers,
    ) -> Self {
        let level = &plan.levels[index];
        let parents = index.checked_sub(1).map(|above| &plan.levels[above].boards);
        let tiles_of = |board: usize| {
            let hands = parents.map_or(plan.most_hands(), |parents| {
                parents[level.boards[board].parent].hands.each_ref().map(Vec::len)
            });
            hands.map(C::Real::tiles)
        };
        let is_by_parent = is_by_parent(index, plan.ports(index) > 0);
        let slots: Vec<Range<usize>> = match parents {
            Some(parents) if is_by_parent => parents.iter().map(|parent| parent.children.clone()).collect(),
            _ => (0..level.boards.len()).map(|board| board..board + 1).collect(),
        };
        let tiles_kept = if is_by_parent { level.subtrees.len() * stride } else { 0 };
        let pieces = pieces(level, slots.len(), threads, tiles_kept);

        let mut tasks = Vec::with_capacity(slots.len() * pieces.len());
        let mut ends = [0; 2];
        for (slot, boards) in slots.iter().enumerate() {
            let tiles = tiles_of(boards.start);
            for (piece, Piece { rows, .. }) in pieces.iter().enumerate() {
                tasks.push(Task { boards: boards.clone(), piece, slot, tiles, starts: ends });
                ends = [0, 1].map(|player| ends[player] + boards.len() * rows[player].len() * tiles[player]);
            }
        }
        let mut walks: Vec<[Walk; 2]> = level.boards.iter().map(|_| Default::default()).collect();
        workers.chunks(&mut walks, 1, &|board, walks| {
            let places = tiles_of(board).map(|tiles| tiles * C::Real::LANES);
            walks[0] = [0, 1].map(|hero| Walk::new(&level.boards[board], hero, places));
        });
        let ports_above = index.checked_sub(1).map_or(1, |above| plan.ports(above));
        let ranges = Aligned::zeroed(parents.map_or(1, Vec::len) * 2 * stride);
        let arrays = Array::all(&algorithm.rule).len();
        Self {
            compiled: Compiled {
                pieces,
                tasks,
                is_by_parent,
                ports_above,
                programs: Vec::new(),
                walks,
                ranges,
            },
            state: State::new(ends, arrays, algorithm.updates == Updates::Simultaneous),
            ports: Ports::new(plan, index, stride),
            products: Products::new(plan, index, workers),
            sent: Aligned::zeroed(slots.len() * level.subtrees.len() * VALUE_CHANNELS * stride),
        }
    }

    /// Has the values of the first deal gathered from all ranks. Those of one card take `slot_len` tiles.
    pub(super) fn share(cpu_levels: &mut [Self], shard: &Shard, slot_len: usize, ranks: Arc<dyn Ranks>) {
        cpu_levels[0].ports.share(shard, slot_len, ranks);
        cpu_levels[1].sent = Aligned::zeroed(shard.width * slot_len);
    }

    /// Makes the programs of the level with this `index`, whose operands the payoffs are.
    pub(super) fn set_payoffs(&mut self, plan: &RangePlan, index: usize) {
        let level = &plan.levels[index];
        self.products.products.clone_from(&plan.products[index]);
        let program = |piece, hero, direction| {
            CpuProgram::new(Program::new(plan, level, piece, hero, direction, batching(C::Real::LANES)))
        };
        let programs =
            |piece| [0, 1].map(|hero| [Direction::Down, Direction::Up].map(|way| program(piece, hero, way)));
        self.compiled.programs = self.compiled.pieces.iter().map(programs).collect();
    }

    /// Takes each player's weights on each parent.
    pub(super) fn set_ranges(&mut self, ranges: &[[Vec<f64>; 2]], stride: usize) {
        for (row, weights) in self.compiled.ranges.chunks_mut(stride).zip(ranges.iter().flatten()) {
            for (to, &weight) in numbers_mut::<C::Real>(row).iter_mut().zip(weights) {
                *to = C::Real::narrow(weight);
            }
        }
    }

    pub(super) fn fit(&self, size: &mut ScratchSize) {
        for CpuProgram { program, .. } in self.compiled.programs.iter().flatten().flatten() {
            size.fit_program(program);
        }
        for walk in self.compiled.walks.iter().flatten() {
            size.fit_walk(walk);
        }
    }

    /// Returns a row of the values that were sent up. There is one for each slot, subtree and channel.
    pub(super) fn sent(&self, row: usize, stride: usize) -> &[C::Real] {
        numbers(&self.sent[row * stride..][..stride])
    }

    pub(super) fn reach_at_ports(&self) -> &[Tile<C::Real>] {
        &self.ports.reach
    }

    /// Returns the first channel of the values that came up to a port.
    pub(super) fn port_values(&self, board: usize, port: usize, stride: usize) -> &[C::Real] {
        numbers(&self.ports.values[(board * self.ports.count + port) * VALUE_CHANNELS * stride..][..stride])
    }

    /// Visits the rows of a span in their order. A hand's cell is at its place on the parent board.
    pub(super) fn each_row(
        &mut self,
        level: &Level,
        span: &Span,
        array: Array,
        mut visit: impl FnMut(&mut [C]),
    ) {
        let Compiled { pieces, tasks, is_by_parent, .. } = &self.compiled;
        let slot = if *is_by_parent { level.boards[span.board].parent } else { span.board };
        let cells = self.state.cells(span.player, array);
        for (task, piece) in tasks[slot * pieces.len()..].iter().zip(pieces) {
            let own = &piece.rows[span.player];
            let len = task.tiles[span.player] * C::Real::LANES;
            let start = task.starts[span.player] * C::Real::LANES
                + (span.board - task.boards.start) * own.len() * len;
            for row in span.rows.start.max(own.start)..span.rows.end.min(own.end) {
                visit(&mut cells[start + (row - own.start) * len..][..len]);
            }
        }
    }

    /// Sweeps the first of some levels with all that is below it, and leaves its values in `sent`. `above` is the reach at
    /// the ports of the level above.
    pub(super) fn sweep(
        cpu_levels: &mut [Self],
        levels: &[Level],
        above: &[Tile<C::Real>],
        context: &Context<C::Real>,
    ) {
        let [this, cpu_levels @ ..] = cpu_levels else { return };
        let [level, levels @ ..] = levels else { return };
        let Play { sweep, weights, .. } = *context.play;
        if sweep.copy == Copying::Makes {
            this.state.make_copy(weights, context.workers);
        }
        let has_ports = this.ports.count > 0;
        if has_ports || sweep.aim == Aim::Descend {
            this.run(level, Direction::Down, above, context);
            Self::sweep(cpu_levels, levels, &this.ports.reach, context);
        }
        if sweep.aim == Aim::Descend {
            return;
        }
        let goes_on = levels.first().is_some_and(|below| !below.subtrees.is_empty());
        if goes_on {
            let below = &cpu_levels[0];
            let sent =
                Sent { values: &below.sent, is_by_parent: below.compiled.is_by_parent, level: &levels[0] };
            this.ports.collect(level, sent, context);
        }
        if !level.planes.is_empty() {
            this.products.add(level, &mut this.ports, &this.compiled.ranges, !goes_on, context);
        }
        this.run(level, Direction::Up, above, context);
    }

    fn run(
        &mut self,
        level: &Level,
        direction: Direction,
        above: &[Tile<C::Real>],
        context: &Context<C::Real>,
    ) {
        let Play { sweep, weights, .. } = *context.play;
        let Ports { count: ports, reach, values: below, .. } = &mut self.ports;
        // Only the first pass over a level comes to every decision of the opponent.
        let updates_sums = sweep.sums_ahead.is_some() && (direction == Direction::Down || *ports == 0);
        let out = if direction == Direction::Down { reach } else { &mut self.sent };
        let pass = Pass { compiled: &self.compiled, level, direction, ports: *ports, above, below, context };
        pass.run(&self.compiled.tasks, self.state.swept(sweep, weights, updates_sums), out);
    }
}
