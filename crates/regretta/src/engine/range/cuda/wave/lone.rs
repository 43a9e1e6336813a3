//! The engine of a river that is solved by itself: a wave of one, which can also be written to and restarted.

use std::ops::Range;
use std::sync::Arc;

use regretta_graph::Graph;

use super::super::factors::FactorTable;
use super::buffers::{BufferLens, Buffers, Roster, Routine, root_rows};
use super::layout::padded;
use super::member::{Member, array_len, cells_of, write_weights};
use crate::engine::Algorithm;
use crate::engine::gpu::{Capacity, Chunks, Gpu, Runnable, Tuning};
use crate::engine::range::cell::{self, Cell, Half};
use crate::engine::range::{Array, Backend, Driver, Port, RangeEngine};
use crate::engine::real::Real;
use crate::plan::range::{RangePlan, Span};
use crate::{Precision, Result};

/// Returns an engine for the plan, unless that has cards to deal or locks, or outgrows the shared memory.
pub(in crate::engine::range) fn engine(
    gpu: &Gpu,
    plan: &Arc<RangePlan>,
    algorithm: Algorithm,
    precision: Precision,
    tuning: Tuning,
) -> Result<Option<Box<dyn RangeEngine>>> {
    if !tuning.river_kernels || !plan.is_river() || plan.has_matrices() || !plan.locked.is_empty() {
        return Ok(None);
    }
    let member = Member::new(plan.clone(), precision);
    if !member.shape.fits(capacity(gpu, tuning)) {
        return Ok(None);
    }
    tracing::debug!(shape = ?member.shape, "running the river as a wave of one");
    let engine = match precision {
        Precision::Bits16 => Lone::<Half>::engine,
        Precision::F32 => Lone::<f32>::engine,
        Precision::F64 => Lone::<f64>::engine,
    };
    engine(gpu, member, algorithm, precision, tuning).map(Some)
}

/// Returns as much of the GPU as the tuning allows.
fn capacity(gpu: &Gpu, tuning: Tuning) -> Capacity {
    let Capacity { multiprocessors, shared_bytes } = gpu.capacity();
    Capacity {
        multiprocessors: tuning.blocks.unwrap_or(multiprocessors),
        shared_bytes: shared_bytes.min(tuning.max_shared_bytes),
    }
}

pub(super) fn buffer_lens(member: &Member, algorithm: &Algorithm) -> BufferLens {
    let cells = Array::all(&algorithm.rule).len() * array_len(&member.plan);
    BufferLens::new(&member.shape, 1, cells, member.tables.len())
}

struct Lone<C: Cell> {
    gpu: Gpu,
    precision: Precision,
    member: Member,
    buffers: Buffers<C>,
    factors: FactorTable<C::Real>,
    /// There is one for each [`Routine`].
    graphs: Vec<Runnable>,
    launches: u64,
}

impl<C: Cell> Lone<C> {
    fn engine(
        gpu: &Gpu,
        member: Member,
        algorithm: Algorithm,
        precision: Precision,
        tuning: Tuning,
    ) -> Result<Box<dyn RangeEngine>> {
        let lens = buffer_lens(&member, &algorithm);
        tracing::debug!(bytes = lens.bytes(&member.shape), "allocating device memory");
        let factors = FactorTable::new(gpu)?;
        let buffers = Buffers::<C>::new(gpu, capacity(gpu, tuning), algorithm, lens, &factors)?;
        buffers.tables.write(0, member.tables.as_slice())?;
        let roster = Roster { shape: member.shape, headers: &gpu.upload(&[member.header])?, places: 1 };
        let graph = |routine| Runnable::new(gpu, buffers.graph(routine, roster)?, tuning);
        let graphs = Routine::ALL.into_iter().map(graph).collect::<Result<_>>()?;
        let plan = member.plan.clone();
        let backend = Self { gpu: gpu.clone(), precision, member, buffers, factors, graphs, launches: 0 };
        Ok(Driver::boxed(plan, algorithm, backend))
    }
}

impl<C: Cell> Backend for Lone<C> {
    fn iterate(&mut self, iterations: Range<u64>) -> Result<()> {
        self.factors.run(&self.buffers.algorithm.rule, iterations, |count| {
            for (routine, times) in Routine::for_iterations(count) {
                self.launches += self.graphs[routine as usize].run(times)?;
            }
            Ok(())
        })?;
        Ok(self.gpu.synchronize()?)
    }

    fn evaluate(&mut self, hero: usize) -> Result<[Vec<f64>; 2]> {
        Ok(std::mem::take(&mut self.evaluate_both()?[hero]))
    }

    fn evaluate_both(&mut self) -> Result<[[Vec<f64>; 2]; 2]> {
        self.graphs[Routine::Evaluate as usize].run(1)?;
        let roots = self.buffers.roots.to_vec()?;
        let rows = root_rows(&roots, &self.member.shape, 0);
        let hands = &self.member.plan.root_board().hands;
        Ok([0, 1].map(|hero| {
            rows[hero].map(|row| row[..hands[hero].len()].iter().map(|value| value.widen()).collect())
        }))
    }

    fn port_values(&mut self, _hero: usize, _port: Port) -> Result<Vec<f64>> {
        unreachable!("values are read at deals, and a river has none")
    }

    fn read(&mut self, span: &Span, array: Array) -> Result<Vec<f64>> {
        let place = cells_of(&self.member.plan, span, array);
        let mut cells = vec![C::zeroed(); place.len()];
        self.buffers.cells.read(place.start, &mut cells)?;
        let mut entries = Vec::with_capacity(span.rows.len() * span.hands);
        cell::unpad(&cells, span.hands, padded(span.hands), &mut entries);
        Ok(entries)
    }

    fn write(&mut self, span: &Span, array: Array, entries: &[f64]) -> Result<()> {
        let place = cells_of(&self.member.plan, span, array);
        let mut cells = vec![C::zeroed(); place.len()];
        cell::pad(entries, span.hands, padded(span.hands), &mut cells);
        Ok(self.buffers.cells.write(place.start, &cells)?)
    }

    fn restart(&mut self, plan: &Arc<RangePlan>) -> Result<()> {
        if self.member.plan.nodes == plan.nodes {
            let mut weights = Chunks::default();
            write_weights::<C::Real>(plan, &mut weights);
            self.buffers.tables.write(0, weights.as_slice())?;
            self.member.plan = plan.clone();
        } else {
            // Other payoffs change the size and the place of no table, so the header and the launches stay valid.
            let member = Member::new(plan.clone(), self.precision);
            self.buffers.tables.write(0, member.tables.as_slice())?;
            self.member = member;
        }
        self.buffers.clear(&self.gpu)
    }

    fn graph(&self) -> Option<&Graph> {
        self.graphs[Routine::IterateOnce as usize].graph()
    }

    fn launches(&self) -> u64 {
        self.launches
    }
}
