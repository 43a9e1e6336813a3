//! The buffers of a wave and the graphs over them. Both outlast it, and the next wave only writes other data.

use std::ops::Range;

use regretta_graph::{Buckets, Buffer, Executable, Graph, Kernel, Launch, Oversize, Pool};

use super::super::factors::FactorTable;
use super::super::layout::FACTORS_LEN;
use super::super::river::TILE_ARRAYS;
use super::member::DeviceMember;
use super::shape::{Blocks, Shape, WaveArgs};
use crate::engine::Algorithm;
use crate::engine::gpu::{Chunk, Gpu};
use crate::engine::range::Array;
use crate::engine::range::cell::Cell;
use crate::plan::range::program::VALUE_CHANNELS;
use crate::{Result, Strategy};

/// The most members of a wave.
pub(crate) const MOST_MEMBERS: usize = 256;
/// The places in a list of active members that graphs are built for.
const BUCKETS: [usize; 6] = [4, 16, 32, 64, 128, MOST_MEMBERS];
const NO_MEMBER: u32 = u32::MAX;
/// The iterations in the long graph.
const LONG: u32 = 8;
/// All the graphs of three shapes.
const MOST_GRAPHS: usize = 3 * 3 * BUCKETS.len();

/// The lengths of the buffers that grow with a wave.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct BufferLens {
    pub cells: usize,
    pub tables: usize,
    rows: usize,
    roots: usize,
}

impl BufferLens {
    pub(super) fn new(shape: &Shape, members: usize, cells: usize, tables: usize) -> Self {
        let sweeps = 2 * BUCKETS.into_iter().find(|&places| places >= members).unwrap_or(MOST_MEMBERS);
        Self { cells, tables, rows: sweeps * shape.sweep_len(), roots: sweeps * VALUE_CHANNELS * shape.hands }
    }

    /// Returns this, if it holds `needed`, and otherwise enough for that and for a wave that is a little larger.
    pub(super) fn grown(self, needed: Self) -> Self {
        let grow = |held: usize, needed: usize| if needed <= held { held } else { needed + needed / 8 };
        Self {
            cells: grow(self.cells, needed.cells),
            tables: grow(self.tables, needed.tables),
            rows: grow(self.rows, needed.rows),
            roots: grow(self.roots, needed.roots),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Routine {
    Iterate(u32),
    Evaluate,
}

/// All that a graph depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct GraphKey {
    shape: Shape,
    /// The bucket of the active members.
    places: usize,
    routine: Routine,
}

/// The members that some launches are for.
struct ActiveMembers {
    buffer: Buffer<u32>,
    members: Vec<usize>,
    places: usize,
}

impl ActiveMembers {
    fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self { buffer: gpu.zeroed(MOST_MEMBERS)?, members: Vec::new(), places: 0 })
    }

    /// Lists these members, and returns the places of their bucket.
    fn set(&mut self, members: &[usize], buckets: &Buckets) -> Result<usize> {
        if self.members != members {
            let places = buckets.fit(members.len()).expect("a wave is no larger than the largest bucket");
            let mut padded: Vec<u32> = members.iter().map(|&member| member as u32).collect();
            padded.resize(places, NO_MEMBER);
            self.buffer.write(0, &padded)?;
            self.members = members.into();
            self.places = places;
        }
        Ok(self.places)
    }
}

/// Builds graphs over one set of buffers.
pub(super) struct GraphBuilder<C: Cell> {
    gpu: Gpu,
    algorithm: Algorithm,
    /// They spread the reach, evaluate terminals, update, evaluate the strategy and advance the cursor.
    kernels: [Kernel; 5],
    pub cells: Buffer<C>,
    rows: Buffer<C::Real>,
    pub roots: Buffer<C::Real>,
    pub members: Buffer<DeviceMember>,
    pub tables: Buffer<Chunk>,
    factors: Buffer<[C::Real; FACTORS_LEN]>,
    cursor: Buffer<u32>,
}

pub(super) struct Graphs<C: Cell> {
    pub lens: BufferLens,
    pub builder: GraphBuilder<C>,
    factors: FactorTable<C::Real>,
    iterating: ActiveMembers,
    evaluated: ActiveMembers,
    buckets: Buckets,
    pool: Pool<GraphKey, Executable>,
}

impl<C: Cell> Graphs<C> {
    pub(super) fn new(gpu: &Gpu, ptx: &'static str, algorithm: Algorithm, lens: BufferLens) -> Result<Self> {
        let factors = FactorTable::new(gpu)?;
        let builder = GraphBuilder {
            gpu: gpu.clone(),
            algorithm,
            kernels: declare::<C>(gpu, ptx, lens, factors.table.len())?,
            cells: gpu.zeroed(lens.cells)?,
            rows: gpu.zeroed(lens.rows)?,
            roots: gpu.zeroed(lens.roots)?,
            members: gpu.zeroed(MOST_MEMBERS)?,
            tables: gpu.zeroed(lens.tables)?,
            factors: factors.table.clone(),
            cursor: factors.cursor.clone(),
        };
        Ok(Self {
            lens,
            builder,
            factors,
            iterating: ActiveMembers::new(gpu)?,
            evaluated: ActiveMembers::new(gpu)?,
            buckets: Buckets::new(BUCKETS, Oversize::Split)?,
            pool: Pool::new(MOST_GRAPHS, u64::MAX),
        })
    }

    /// Launches these iterations of some members, and does not wait for them.
    pub(super) fn iterate(&mut self, shape: Shape, members: &[usize], iterations: Range<u64>) -> Result<()> {
        let places = self.iterating.set(members, &self.buckets)?;
        self.factors.run(&self.builder.algorithm.rule, iterations, |count| {
            for (each, times) in [(LONG, count / LONG), (1, count % LONG)] {
                if times == 0 {
                    continue;
                }
                let key = GraphKey { shape, places, routine: Routine::Iterate(each) };
                let graph =
                    self.pool.get_or_build(&key, || self.builder.build(key, &self.iterating.buffer))?;
                (0..times).try_for_each(|_| graph.launch())?;
            }
            Ok(())
        })
    }

    /// Leaves the members' values at the roots, in their order here.
    pub(super) fn evaluate(&mut self, shape: Shape, members: &[usize]) -> Result<()> {
        let places = self.evaluated.set(members, &self.buckets)?;
        let key = GraphKey { shape, places, routine: Routine::Evaluate };
        Ok(self.pool.get_or_build(&key, || self.builder.build(key, &self.evaluated.buffer))?.launch()?)
    }

    #[cfg(test)]
    pub(super) fn built(&self) -> u64 {
        self.pool.stats().misses
    }
}

impl<C: Cell> GraphBuilder<C> {
    fn build(
        &self,
        GraphKey { shape, places, routine }: GraphKey,
        active: &Buffer<u32>,
    ) -> Result<Executable> {
        let mut graph = Graph::new();
        let [spread, terminals, update, evaluate, advance] = &self.kernels;
        let Algorithm { rule, strategy, .. } = self.algorithm;
        let mut sweep = |heroes: Range<usize>, last: &Kernel, strategy, ahead| -> Result<()> {
            let mut args = shape.args();
            args.first_hero = heroes.start as u32;
            args.heroes = heroes.len() as u32;
            args.ahead = ahead;
            args.play = Array::of(strategy, &rule) as u32;
            args.predicts = rule.predicts().into();
            for (kernel, blocks) in [
                (spread, shape.tiles(1)),
                (terminals, shape.probe_blocks()),
                (last, shape.tiles(TILE_ARRAYS)),
            ] {
                args.pieces = blocks.count as u32;
                let all = Blocks { count: places * heroes.len() * blocks.count, ..blocks };
                graph.kernel(kernel.name(), self.launch(kernel, all, active, args))?;
            }
            Ok(())
        };
        match routine {
            Routine::Evaluate => sweep(0..2, evaluate, strategy, 0)?,
            Routine::Iterate(count) => {
                for ahead in 0..count {
                    self.algorithm
                        .passes(2)
                        .try_for_each(|heroes| sweep(heroes, update, Strategy::Current, ahead))?;
                }
                let mut args = WaveArgs::default();
                let one = Blocks { count: 1, threads: 1, shared_bytes: 0 };
                args.ahead = count;
                graph.kernel(advance.name(), self.launch(advance, one, active, args))?;
            }
        }
        Ok(graph.instantiate(&self.gpu)?)
    }

    fn launch(&self, kernel: &Kernel, blocks: Blocks, active: &Buffer<u32>, args: WaveArgs) -> Launch {
        Launch::new(kernel, blocks.count as u32, blocks.threads as u32)
            .shared_bytes(blocks.shared_bytes as u32)
            .writes(&self.cells)
            .writes(&self.rows)
            .writes(&self.roots)
            .reads(&self.members)
            .reads(&self.tables)
            .reads(active)
            .reads(&self.factors)
            .writes(&self.cursor)
            .value(args)
    }
}

fn declare<C: Cell>(gpu: &Gpu, ptx: &'static str, lens: BufferLens, factors: usize) -> Result<[Kernel; 5]> {
    let module = gpu.module(ptx)?;
    let check = move |launch: &Launch| {
        let args = launch.expect_value::<WaveArgs>(8)?;
        let sweeps = launch.shape().blocks.checked_div(args.pieces).unwrap_or(0) as usize;
        launch.expect_writes::<C>(0, lens.cells)?;
        launch.expect_writes::<C::Real>(
            1,
            sweeps * (args.sequences + args.terminals) as usize * args.stride as usize,
        )?;
        launch.expect_writes::<C::Real>(2, sweeps * VALUE_CHANNELS * args.stride as usize)?;
        launch.expect_reads::<DeviceMember>(3, MOST_MEMBERS)?;
        launch.expect_reads::<Chunk>(4, lens.tables)?;
        launch.expect_reads::<u32>(5, sweeps / args.heroes.max(1) as usize)?;
        launch.expect_reads::<[C::Real; FACTORS_LEN]>(6, factors)?;
        launch.expect_writes::<u32>(7, 1)
    };
    // SAFETY: the check covers every buffer's length. A list has only members of the wave, whose cells and tables
    // lie within the buffers and whose sizes lie within the shape from which the shared memory follows. No more
    // iterations are launched than there are factors.
    let declare = |name| unsafe { module.kernel(name, check) };
    Ok([
        declare("spread_reach")?,
        declare("evaluate_terminals")?,
        declare("update_members")?,
        declare("evaluate_members")?,
        declare("advance")?,
    ])
}
