//! The launches of a sweep: down the levels, the last level, and back up with a sum over the cards at each deal.

use super::encode::{NO_ROW, encode};
use super::exchange::Exchange;
use super::layout::{Call, QUAD, Stage, WARP, Work};
use super::matrices;
use super::scratch::Scratch;
use super::tables::{BOARDS_AT_ONCE, Boards, LevelBoards};
use crate::Strategy;
use crate::engine::Algorithm;
use crate::engine::gpu::{Capacity, Chunks};
use crate::engine::range::Array;
use crate::engine::range::sweeps::{Aim, Copying, Sweep};
use crate::engine::real::Real;
use crate::plan::range::RangePlan;
use crate::plan::range::program::{Direction, Program, VALUE_CHANNELS};

/// With this many warps for each multiprocessor, little time is lost while the last blocks finish.
const WARPS_PER_MULTIPROCESSOR: usize = 96;
/// In a launch that leaves the GPU idle, a block has a warp for each task of a walk.
const WALK_THREADS: usize = 3 * WARP;
const IDLE_BLOCKS_PER_MULTIPROCESSOR: usize = 6;
/// Programs whose rows are in device memory get this many blocks for each multiprocessor.
pub(super) const DEVICE_BLOCKS_PER_MULTIPROCESSOR: usize = 2;

/// The launches of one sweep, in the three parts between which a sharded solve exchanges rows.
#[derive(Default)]
pub(super) struct SweepCalls {
    /// From the root to the ports of its board.
    pub to_ports: Vec<Call>,
    /// From there to the values of each card of the first deal.
    pub below: Vec<Call>,
    /// From there to the values at the root.
    pub to_root: Vec<Call>,
}

/// The programs of all sweeps, as launches that still lack their arrays of state.
pub(super) struct Launches {
    /// For each hero, and then for each level.
    levels: [Vec<LevelCalls>; 2],
    algorithm: Algorithm,
    array_quads: usize,
}

struct LevelCalls {
    down: Call,
    /// Each of these pairs is for an update and for an evaluation. A level may have no cards to sum over, and no products.
    collect: Option<[Call; 2]>,
    multiply: Option<[Call; 2]>,
    up: [Call; 2],
}

impl LevelCalls {
    fn has_ports(&self) -> bool {
        self.collect.is_some() || self.multiply.is_some()
    }
}

impl Launches {
    /// Returns the launches of a sweep. Whichever ends an iteration moves the cursor.
    pub(super) fn of(&self, sweep: Sweep) -> SweepCalls {
        let is_evaluation = sweep.aim == Aim::Evaluate;
        let levels = &self.levels[sweep.hero];
        let mut calls = SweepCalls::default();
        // Below a level that collects nothing, nothing is played.
        let played = &levels[..=levels.iter().take_while(|level| level.collect.is_some()).count()];
        for (index, level) in played.iter().enumerate() {
            if level.has_ports() || sweep.aim == Aim::Descend {
                let part = if index == 0 { &mut calls.to_ports } else { &mut calls.below };
                part.push(self.with_arrays(level.down, sweep, true));
            }
        }
        if sweep.aim == Aim::Descend {
            return calls;
        }
        for (index, level) in played.iter().enumerate().rev() {
            let part = if index == 0 { &mut calls.to_root } else { &mut calls.below };
            part.extend(
                [level.collect, level.multiply]
                    .into_iter()
                    .flatten()
                    .map(|pair| pair[usize::from(is_evaluation)]),
            );
            let mut up = self.with_arrays(level.up[usize::from(is_evaluation)], sweep, !level.has_ports());
            up.stage.advances = (index == 0 && sweep.ends_iteration()).into();
            part.push(up);
        }
        calls
    }

    /// Returns the launch of a sweep on the last level, which must not be the root's.
    pub(super) fn last_level(&self, sweep: Sweep) -> Call {
        let levels = &self.levels[sweep.hero];
        self.with_arrays(levels[levels.len() - 1].up[0], sweep, true)
    }

    /// Tells a launch which arrays its players play from. The sweep's update of the sums falls to the launch that
    /// `visits_every_decision` of its level.
    fn with_arrays(&self, mut call: Call, sweep: Sweep, visits_every_decision: bool) -> Call {
        let Algorithm { rule, strategy, .. } = &self.algorithm;
        let at = |array: usize| (array * self.array_quads) as u64;
        let plays = Array::of(if sweep.aim == Aim::Evaluate { *strategy } else { Strategy::Current }, rule);
        let stage = &mut call.stage;
        stage.hero_plays_at = at(plays as usize);
        stage.opponent_plays_at =
            at(if sweep.copy == Copying::Plays { Array::all(rule).len() } else { plays as usize });
        stage.channels = if sweep.aim == Aim::Evaluate { VALUE_CHANNELS as u32 } else { 1 };
        if let (Some(ahead), true) = (sweep.sums_ahead, visits_every_decision) {
            stage.sums_at = at(Array::Sums as usize);
            stage.sums_ahead = ahead as u32;
        }
        call
    }

    /// Returns the most that a launch takes of the device's scratch.
    pub(super) fn device_bytes(&self) -> usize {
        let calls = self.levels.iter().flatten().flat_map(|level| [&level.down, &level.up[0], &level.up[1]]);
        calls.map(Call::device_bytes).max().unwrap_or(0)
    }
}

/// Writes programs to the tables, and lists the launches that run them.
pub(super) struct Planner<'a> {
    pub plan: &'a RangePlan,
    pub boards: &'a Boards,
    pub exchange: &'a Exchange,
    pub tables: &'a mut Chunks,
    pub capacity: Capacity,
}

/// What the programs of one launch are for.
#[derive(Clone, Copy)]
struct Purpose {
    level: usize,
    hero: usize,
    direction: Direction,
    channels: usize,
}

impl Planner<'_> {
    pub(super) fn launches<T: Real>(&mut self, algorithm: Algorithm) -> Launches {
        let levels = [0, 1]
            .map(|hero| (0..self.plan.levels.len()).map(|level| self.level::<T>(level, hero)).collect());
        Launches { levels, algorithm, array_quads: self.boards.array_quads() }
    }

    fn level<T: Real>(&mut self, level: usize, hero: usize) -> LevelCalls {
        let up =
            [1, VALUE_CHANNELS].map(|channels| Purpose { level, hero, direction: Direction::Up, channels });
        LevelCalls {
            down: self.run::<T>(Purpose { direction: Direction::Down, ..up[0] }),
            collect: (self.plan.subtrees_below(level) > 0).then(|| up.map(|purpose| self.collect(purpose))),
            multiply: (!self.plan.products[level].is_empty())
                .then(|| up.map(|purpose| self.multiply(purpose))),
            up: up.map(|purpose| self.run::<T>(purpose)),
        }
    }

    fn stage(&self, Purpose { level: index, hero, channels, .. }: Purpose) -> Stage {
        let level = &self.plan.levels[index];
        let rows = self.exchange.levels[index];
        Stage {
            weights_at: self.exchange.weights(1 - hero) as u64,
            above_at: rows.reach as u64,
            below_at: rows.collected as u64,
            hero: hero as u32,
            first_board: self.boards.levels[index].first as u32,
            boards: level.boards.len() as u32,
            ports_above: index.checked_sub(1).map_or(1, |above| self.plan.ports(above)) as u32,
            ports: self.plan.ports(index) as u32,
            stride: self.exchange.stride as u32,
            channels: channels as u32,
            ..Stage::default()
        }
    }

    /// Returns the threads of a block: one for each quad of hands.
    fn threads(&self, level: usize) -> usize {
        self.boards.levels[level].quads.next_multiple_of(WARP)
    }

    fn multiply(&mut self, purpose: Purpose) -> Call {
        let level = purpose.level;
        let products = matrices::products(self.plan, level, purpose.hero);
        let stage = Stage {
            above_at: self.exchange.levels[level].exported as u64,
            programs_at: self.tables.push(&products) as u32,
            pieces: products.len() as u32,
            out_rows: self.plan.subtrees_below(level) as u32,
            ..self.stage(purpose)
        };
        let class_tiles = (QUAD * self.boards.levels[level].quads).div_ceil(matrices::TILE_CLASSES);
        let blocks = stage.boards as usize * class_tiles * products.len().div_ceil(matrices::TILE_PORTS);
        Call { work: Work::Multiply, blocks, threads: matrices::THREADS, stage }
    }

    fn collect(&mut self, purpose: Purpose) -> Call {
        let level = purpose.level;
        let subtrees =
            self.plan.levels[level].ports.iter().map(|to| to.map_or(NO_ROW, |subtree| subtree as u32));
        let stage = Stage {
            programs_at: self.tables.push(&subtrees.collect::<Vec<_>>()) as u32,
            out_rows: (self.plan.subtrees_below(level) * purpose.channels) as u32,
            above_at: self.exchange.levels[level + 1].values as u64,
            chance: self.plan.levels[level + 1].chance,
            scratch_bytes: (BOARDS_AT_ONCE * self.exchange.stride * size_of::<[f32; QUAD]>()) as u32,
            ..self.stage(purpose)
        };
        let blocks = (stage.boards * stage.ports) as usize * purpose.channels;
        Call { work: Work::Collect, blocks, threads: self.threads(level), stage }
    }

    /// Writes the programs of one launch to the tables, and returns it. An *item* of a launch is a pair of a board and a
    /// piece.
    fn run<T: Real>(&mut self, purpose: Purpose) -> Call {
        let Purpose { level: index, hero, direction, channels } = purpose;
        let level = &self.plan.levels[index];
        let multiprocessors = self.capacity.multiprocessors as usize;
        let mut threads = self.threads(index);
        let wanted_items = WARPS_PER_MULTIPROCESSOR * multiprocessors / (threads / WARP);
        let pieces = level.pieces(wanted_items.div_ceil(level.boards.len()));
        let items = level.boards.len() * pieces.len();
        if direction == Direction::Up && items <= IDLE_BLOCKS_PER_MULTIPROCESSOR * multiprocessors {
            threads = threads.max(WALK_THREADS);
        }

        let LevelBoards { quads, needs, .. } = self.boards.levels[index];
        let mut scratch = Scratch::new(size_of::<T>(), quads, needs[hero], channels > 1);
        let programs: Vec<Program> = pieces
            .iter()
            .map(|piece| Program::new(self.plan, level, piece, hero, direction, scratch.batching()))
            .collect();
        programs.iter().for_each(|program| scratch.fit(program));
        let mut encoded: Vec<_> = programs.iter().map(|program| encode::<T>(program, &scratch)).collect();
        // Blocks start in order, and the short ones should be those that finish last.
        encoded.sort_by_key(|program| std::cmp::Reverse(program.words.len()));
        scratch.fit_batch(encoded.iter().map(|program| program.largest_batch).max().unwrap_or(0));
        let starts: Vec<_> =
            encoded.iter().map(|program| program.start(self.tables.push(&program.words))).collect();

        let (out_at, out_rows) = self.output(purpose);
        let stage = Stage {
            out_at: out_at as u64,
            out_rows: out_rows as u32,
            programs_at: self.tables.push(&starts) as u32,
            pieces: pieces.len() as u32,
            weights_row: scratch.weights_row() as u32,
            batches_at: scratch.batches_at().map(|at| at as u32),
            probes_at: scratch.probes_at() as u32,
            probe_stride: scratch.stride() as u32,
            channel_stride: scratch.channel_stride() as u32,
            walk_at: if direction == Direction::Up { scratch.walk_at() as u32 } else { 0 },
            scratch_bytes: scratch.bytes() as u32,
            ..self.stage(purpose)
        };
        let work = match (scratch.bytes() <= self.capacity.shared_bytes as usize, channels) {
            (true, 1) => Work::UpdateInSharedMemory,
            (true, _) => Work::EvaluateInSharedMemory,
            (false, 1) => Work::UpdateInDeviceMemory,
            (false, _) => Work::EvaluateInDeviceMemory,
        };
        let most_blocks = DEVICE_BLOCKS_PER_MULTIPROCESSOR * multiprocessors;
        let blocks = if work.is_in_device_memory() { items.min(most_blocks) } else { items };
        tracing::debug!(
            level = index,
            hero,
            ?direction,
            ?work,
            blocks,
            threads,
            stage.scratch_bytes,
            "scheduled programs"
        );
        Call { work, blocks, threads, stage }
    }

    /// Returns where in the exchange a level's programs leave their reach or their values, and how many rows each board has.
    fn output(&self, Purpose { level: index, hero, direction, channels }: Purpose) -> (usize, usize) {
        let levels = &self.exchange.levels;
        if direction == Direction::Down {
            return (levels[index].exported, self.plan.ports(index));
        }
        let at = match (index, &self.plan.shard) {
            (0, _) => self.exchange.root_values(hero),
            (1, Some(shard)) => levels[1].values + shard.rank * self.exchange.rank_len(self.plan, channels),
            _ => levels[index].values,
        };
        (at, self.plan.levels[index].subtrees.len() * channels)
    }
}
