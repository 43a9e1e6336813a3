//! The buffers of a wave and the graphs over them. Both outlast it, and the next wave only writes other data.

use std::ops::Range;

use regretta_graph::{Buckets, Buffer, Executable, Graph, Kernel, Launch, Oversize, Pool};

use super::super::draft::STEP_LEN;
use super::super::steps::Steps;
use super::member::DeviceMember;
use super::shape::{Blocks, Pass, Shape};
use crate::engine::Algorithm;
use crate::engine::gpu::{Chunk, Gpu};
use crate::engine::range::Array;
use crate::engine::range::cell::Cell;
use crate::plan::range::program::VALUE_LANES;
use crate::{Result, Strategy};

/// The most members of a wave.
pub(crate) const MOST_MEMBERS: usize = 256;
/// The places in a roster that graphs are built for.
const BUCKETS: [usize; 6] = [4, 16, 32, 64, 128, MOST_MEMBERS];
const NO_MEMBER: u32 = u32::MAX;
/// The iterations in the long graph.
const LONG: u32 = 8;
/// All the graphs of three shapes.
const MOST_GRAPHS: usize = 3 * 3 * BUCKETS.len();

/// The lengths of the buffers that grow with a wave.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Room {
    pub cells: usize,
    pub tables: usize,
    rows: usize,
    roots: usize,
}

impl Room {
    pub(super) fn new(shape: &Shape, members: usize, cells: usize, tables: usize) -> Self {
        let sweeps = 2 * BUCKETS.into_iter().find(|&places| places >= members).unwrap_or(MOST_MEMBERS);
        Self { cells, tables, rows: sweeps * shape.sweep_len(), roots: sweeps * VALUE_LANES * shape.hands }
    }

    /// This, if it holds `needed`, and otherwise enough for that and for a wave that is a little larger.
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
    Judge,
}

/// The members that some launches are for.
struct Roster {
    buffer: Buffer<u32>,
    members: Vec<usize>,
    places: usize,
}

impl Roster {
    fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self { buffer: gpu.zeroed(MOST_MEMBERS)?, members: Vec::new(), places: 0 })
    }

    /// Lists these members, and returns the places of their bucket.
    fn call(&mut self, members: &[usize], buckets: &Buckets) -> Result<usize> {
        if self.members != members {
            let places = buckets.fit(members.len()).expect("a wave is no larger than the largest bucket");
            let mut padded: Vec<u32> = members.iter().map(|&member| member as u32).collect();
            padded.resize(places, NO_MEMBER);
            self.buffer.write(0, &padded)?;
            (self.members, self.places) = (members.into(), places);
        }
        Ok(self.places)
    }
}

/// Builds graphs over one set of buffers.
pub(super) struct Frame<C: Cell> {
    gpu: Gpu,
    algorithm: Algorithm,
    /// To spread the reach, to settle, to update, to judge and to advance.
    kernels: [Kernel; 5],
    pub cells: Buffer<C>,
    rows: Buffer<C::Real>,
    pub roots: Buffer<C::Real>,
    pub members: Buffer<DeviceMember>,
    pub tables: Buffer<Chunk>,
    steps: Buffer<[C::Real; STEP_LEN]>,
    cursor: Buffer<u32>,
}

pub(super) struct Graphs<C: Cell> {
    pub room: Room,
    pub frame: Frame<C>,
    steps: Steps<C::Real>,
    iterating: Roster,
    judged: Roster,
    buckets: Buckets,
    pool: Pool<(Shape, usize, Routine), Executable>,
}

impl<C: Cell> Graphs<C> {
    pub(super) fn new(gpu: &Gpu, ptx: &'static str, algorithm: Algorithm, room: Room) -> Result<Self> {
        let steps = Steps::new(gpu)?;
        let frame = Frame {
            gpu: gpu.clone(),
            algorithm,
            kernels: declare::<C>(gpu, ptx, room, steps.table.len())?,
            cells: gpu.zeroed(room.cells)?,
            rows: gpu.zeroed(room.rows)?,
            roots: gpu.zeroed(room.roots)?,
            members: gpu.zeroed(MOST_MEMBERS)?,
            tables: gpu.zeroed(room.tables)?,
            steps: steps.table.clone(),
            cursor: steps.cursor.clone(),
        };
        Ok(Self {
            room,
            frame,
            steps,
            iterating: Roster::new(gpu)?,
            judged: Roster::new(gpu)?,
            buckets: Buckets::new(BUCKETS, Oversize::Split)?,
            pool: Pool::new(MOST_GRAPHS, u64::MAX),
        })
    }

    /// Launches these iterations of some members, and does not wait for them.
    pub(super) fn iterate(&mut self, shape: Shape, members: &[usize], iterations: Range<u64>) -> Result<()> {
        let places = self.iterating.call(members, &self.buckets)?;
        self.steps.run(&self.frame.algorithm.rule, iterations, |count| {
            for (each, times) in [(LONG, count / LONG), (1, count % LONG)].into_iter().filter(|run| run.1 > 0)
            {
                let key = (shape, places, Routine::Iterate(each));
                let graph = self.pool.get_or_build(&key, || self.frame.build(key, &self.iterating.buffer))?;
                (0..times).try_for_each(|_| graph.launch())?;
            }
            Ok(())
        })
    }

    /// Leaves the members' values at the roots, in their order here.
    pub(super) fn judge(&mut self, shape: Shape, members: &[usize]) -> Result<()> {
        let key = (shape, self.judged.call(members, &self.buckets)?, Routine::Judge);
        Ok(self.pool.get_or_build(&key, || self.frame.build(key, &self.judged.buffer))?.launch()?)
    }

    #[cfg(test)]
    pub(super) fn built(&self) -> u64 {
        self.pool.stats().misses
    }
}

impl<C: Cell> Frame<C> {
    fn build(
        &self,
        (shape, places, routine): (Shape, usize, Routine),
        roster: &Buffer<u32>,
    ) -> Result<Executable> {
        let (mut graph, [spread, settle, update, judge, advance]) = (Graph::new(), &self.kernels);
        let Algorithm { rule, strategy, .. } = self.algorithm;
        let mut sweep = |heroes: Range<usize>, last: (&Kernel, Blocks), strategy, ahead| -> Result<()> {
            let mut pass = shape.pass();
            (pass.first_hero, pass.heroes, pass.ahead) = (heroes.start as u32, heroes.len() as u32, ahead);
            (pass.play, pass.predicts) = (Array::of(strategy, &rule) as u32, rule.predicts().into());
            for (kernel, blocks) in [(spread, shape.tiles(1)), (settle, shape.bunches()), last] {
                pass.pieces = blocks.count as u32;
                let all = Blocks { count: places * heroes.len() * blocks.count, ..blocks };
                graph.kernel(kernel.name(), self.launch(kernel, all, roster, pass))?;
            }
            Ok(())
        };
        match routine {
            Routine::Judge => sweep(0..2, (judge, shape.tiles(3)), strategy, 0)?,
            Routine::Iterate(count) => {
                for ahead in 0..count {
                    self.algorithm.passes(2).try_for_each(|heroes| {
                        sweep(heroes, (update, shape.tiles(3)), Strategy::Current, ahead)
                    })?;
                }
                let (mut pass, one) = (Pass::default(), Blocks { count: 1, threads: 1, shared_bytes: 0 });
                pass.ahead = count;
                graph.kernel(advance.name(), self.launch(advance, one, roster, pass))?;
            }
        }
        Ok(graph.instantiate(&self.gpu)?)
    }

    fn launch(&self, kernel: &Kernel, blocks: Blocks, roster: &Buffer<u32>, pass: Pass) -> Launch {
        Launch::new(kernel, blocks.count as u32, blocks.threads as u32)
            .shared_bytes(blocks.shared_bytes as u32)
            .writes(&self.cells)
            .writes(&self.rows)
            .writes(&self.roots)
            .reads(&self.members)
            .reads(&self.tables)
            .reads(roster)
            .reads(&self.steps)
            .writes(&self.cursor)
            .value(pass)
    }
}

fn declare<C: Cell>(gpu: &Gpu, ptx: &'static str, room: Room, steps: usize) -> Result<[Kernel; 5]> {
    let module = gpu.module(ptx)?;
    let check = move |launch: &Launch| {
        let pass = launch.expect_value::<Pass>(8)?;
        let sweeps = launch.shape().blocks.checked_div(pass.pieces).unwrap_or(0) as usize;
        launch.expect_writes::<C>(0, room.cells)?;
        launch.expect_writes::<C::Real>(
            1,
            sweeps * (pass.sequences + pass.terminals) as usize * pass.stride as usize,
        )?;
        launch.expect_writes::<C::Real>(2, sweeps * VALUE_LANES * pass.stride as usize)?;
        launch.expect_reads::<DeviceMember>(3, MOST_MEMBERS)?;
        launch.expect_reads::<Chunk>(4, room.tables)?;
        launch.expect_reads::<u32>(5, sweeps / pass.heroes.max(1) as usize)?;
        launch.expect_reads::<[C::Real; STEP_LEN]>(6, steps)?;
        launch.expect_writes::<u32>(7, 1)
    };
    // SAFETY: the check covers every buffer's length. A roster lists only members of the wave, whose cells and tables
    // lie within the room and whose sizes lie within the shape from which the shared memory follows. No more
    // iterations are launched than there are steps.
    let declare = |name| unsafe { module.kernel(name, check) };
    Ok([
        declare("spread_reach")?,
        declare("settle_bunches")?,
        declare("update_members")?,
        declare("judge_members")?,
        declare("advance")?,
    ])
}
