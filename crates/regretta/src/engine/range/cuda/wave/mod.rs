//! Many river spots on a GPU at once. The *members* of a *wave* iterate in step and share every launch, and each
//! leaves when it is done. A member's numbers are those of `river.rs`, bit for bit, whoever the others are.

mod finished;
mod graphs;
mod member;
mod shape;

use std::sync::Arc;

use regretta_graph::Graph;

use crate::engine::gpu::Gpu;
use crate::engine::range::cell::{Cell, Half};
use crate::engine::range::{Array, RangeState, evaluation};
use crate::engine::real::Real;
use crate::engine::{Algorithm, Evaluation};
use crate::plan::range::RangePlan;
use crate::plan::range::program::VALUE_CHANNELS;
use crate::{Precision, Result};
use finished::Finished;
pub(crate) use graphs::MOST_MEMBERS;
use graphs::{BufferLens, Graphs};
use member::DeviceMember;
pub(crate) use member::Member;
pub(crate) use shape::Shape;

/// Fresh pages for a member's state cost the host about as much as its solve costs the GPU. So they are taken over
/// this many first iterations, while the host has little else to do.
const MEMORY_ITERATIONS: usize = 128;

/// Runs one wave after another. Members are known by their places in the list that began theirs.
pub(crate) trait Waves: Send {
    /// Begins a wave of up to [`MOST_MEMBERS`] of this precision, whose joined shapes [fit](Shape::fits).
    fn begin(&mut self, members: &[&Member]) -> Result<()>;

    /// Does `count` more iterations of the `members`, who must have done all earlier ones.
    fn iterate(&mut self, members: &[usize], count: u64) -> Result<()>;

    fn evaluate(&mut self, members: &[usize]) -> Result<Vec<Evaluation>>;

    /// Returns a copy of a member's state that needs no GPU. The member must be in the last evaluation.
    fn finish(&mut self, member: usize) -> Result<Box<dyn RangeState>>;

    /// Returns how many graphs were instantiated for the present buffers.
    #[cfg(test)]
    fn graphs_built(&self) -> u64;
}

/// Loads the kernels. It takes no memory until a wave begins.
pub(crate) fn waves(gpu: &Gpu, algorithm: Algorithm, precision: Precision) -> Result<Box<dyn Waves>> {
    match precision {
        Precision::Bits16 => Cuda::<Half>::waves(gpu, algorithm, include_str!("../kernels/wave_16.ptx")),
        Precision::F32 => Cuda::<f32>::waves(gpu, algorithm, include_str!("../kernels/wave_f32.ptx")),
        Precision::F64 => Cuda::<f64>::waves(gpu, algorithm, include_str!("../kernels/wave_f64.ptx")),
    }
}

struct Cuda<C: Cell> {
    gpu: Gpu,
    ptx: &'static str,
    algorithm: Algorithm,
    wave: Option<Wave<C>>,
}

struct Wave<C: Cell> {
    graphs: Graphs<C>,
    shape: Shape,
    plans: Vec<Arc<RangePlan>>,
    headers: Vec<DeviceMember>,
    /// How many arrays of state each member has.
    arrays: usize,
    iteration: u64,
    /// The host memory for the states of the first members, and for the values at the roots.
    states: Vec<Vec<C>>,
    roots: Vec<C::Real>,
    /// The members whose values `roots` has.
    evaluated: Vec<usize>,
}

impl<C: Cell> Wave<C> {
    /// Returns each hero's channels at the root, for the member at this place among those that were evaluated.
    fn root_rows(&self, place: usize) -> [[&[C::Real]; 2]; 2] {
        let stride = self.shape.hands;
        let row = |hero: usize, channel: usize| {
            &self.roots[((2 * place + hero) * VALUE_CHANNELS + channel) * stride..][..stride]
        };
        [0, 1].map(|hero| [0, 1].map(|channel| row(hero, channel)))
    }

    /// Readies the host memory of the first `members`, and touches every page.
    fn take_memory(&mut self, members: usize) {
        for header in self.headers.iter().take(members).skip(self.states.len()) {
            let len = self.arrays * header.array_len as usize;
            // The compiler would ask for zeroed pages, which come only when they are used.
            let mut cells = std::hint::black_box(Vec::with_capacity(len));
            cells.resize(len, C::zeroed());
            self.states.push(cells);
        }
    }
}

impl<C: Cell> Cuda<C> {
    fn waves(gpu: &Gpu, algorithm: Algorithm, ptx: &'static str) -> Result<Box<dyn Waves>> {
        gpu.module(ptx)?;
        Ok(Box::new(Self { gpu: gpu.clone(), ptx, algorithm, wave: None }))
    }

    fn wave(&mut self) -> &mut Wave<C> {
        self.wave.as_mut().expect("a wave has begun")
    }

    /// Returns the last wave's graphs, unless their buffers are too small.
    fn graphs(&mut self, needed: BufferLens) -> Result<Graphs<C>> {
        let last = self.wave.take().map(|wave| wave.graphs);
        let lens = last.as_ref().map_or(BufferLens::default(), |graphs| graphs.lens).grown(needed);
        let Some(graphs) = last.filter(|graphs| graphs.lens == lens) else {
            return Graphs::new(&self.gpu, self.ptx, self.algorithm, lens);
        };
        let mut clear = Graph::new();
        clear.zero("state", &graphs.builder.cells)?;
        clear.run_eagerly(&self.gpu)?;
        Ok(graphs)
    }
}

impl<C: Cell> Waves for Cuda<C> {
    fn begin(&mut self, members: &[&Member]) -> Result<()> {
        let shape =
            members.iter().map(|member| member.shape).reduce(Shape::join).expect("a wave has members");
        tracing::debug!(members = members.len(), ?shape, "beginning a wave of rivers");
        let arrays = Array::all(&self.algorithm.rule).len();
        let mut headers = Vec::new();
        let mut cells = 0;
        let mut tables = 0;
        for member in members {
            let mut header = member.header;
            header.cells_at = cells as u64;
            header.tables_at = tables as u32;
            cells += arrays * header.array_len as usize;
            tables += member.tables.len();
            headers.push(header);
        }
        let graphs = self.graphs(BufferLens::new(&shape, members.len(), cells, tables))?;
        graphs.builder.members.write(0, &headers)?;
        let tables: Vec<_> = members.iter().map(|member| member.tables.as_slice()).collect();
        graphs.builder.tables.write(0, &tables.concat())?;
        let plans = members.iter().map(|member| member.plan.clone()).collect();
        self.wave = Some(Wave {
            graphs,
            shape,
            plans,
            headers,
            arrays,
            iteration: 0,
            states: Vec::new(),
            roots: Vec::new(),
            evaluated: Vec::new(),
        });
        Ok(())
    }

    fn iterate(&mut self, members: &[usize], count: u64) -> Result<()> {
        let wave = self.wave();
        wave.graphs.iterate(wave.shape, members, wave.iteration + 1..wave.iteration + 1 + count)?;
        wave.iteration += count;
        wave.take_memory(
            wave.states.len() + (count as usize * wave.headers.len()).div_ceil(MEMORY_ITERATIONS),
        );
        Ok(self.gpu.synchronize()?)
    }

    fn evaluate(&mut self, members: &[usize]) -> Result<Vec<Evaluation>> {
        let wave = self.wave();
        wave.graphs.evaluate(wave.shape, members)?;
        wave.roots.resize(members.len() * 2 * VALUE_CHANNELS * wave.shape.hands, C::Real::ZERO);
        wave.graphs.builder.roots.read(0, &mut wave.roots)?;
        members.clone_into(&mut wave.evaluated);
        let evaluate = |(place, &member): (usize, &usize)| {
            evaluation(&wave.plans[member], wave.iteration, wave.root_rows(place))
        };
        Ok(members.iter().enumerate().map(evaluate).collect())
    }

    fn finish(&mut self, member: usize) -> Result<Box<dyn RangeState>> {
        let wave = self.wave();
        wave.take_memory(member + 1);
        let header = wave.headers[member];
        let mut cells = std::mem::take(&mut wave.states[member]);
        wave.graphs.builder.cells.read(header.cells_at as usize, &mut cells)?;
        let place = wave.evaluated.iter().position(|&other| other == member).expect("it was evaluated");
        let root_values =
            wave.root_rows(place).map(|[played, _]| played.iter().map(|value| value.widen()).collect());
        Ok(Box::new(Finished { header, cells, root_values }))
    }

    #[cfg(test)]
    fn graphs_built(&self) -> u64 {
        self.wave.as_ref().map_or(0, |wave| wave.graphs.built())
    }
}
