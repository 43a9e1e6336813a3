//! The range plan on a GPU, level by level: a block to each piece of each board, in graphs that the host replays.

mod device;
mod encode;
mod exchange;
mod footprint;
mod layout;
mod matrices;
mod planner;
mod replayed;
mod runouts;
mod scratch;
mod stepped;
mod tables;
mod walk;

use std::sync::Arc;

use regretta_graph::Graph;

use crate::engine::Algorithm;
use crate::engine::gpu::{Capacity, Chunk, Chunks, Gpu, Tuning};
use crate::engine::range::cell::Cell;
use crate::engine::range::sweeps::{Copying, Sweep};
use crate::engine::range::{Array, Port};
use crate::engine::real::Real;
use crate::plan::range::program::VALUE_CHANNELS;
use crate::plan::range::{RangePlan, Span};
use crate::{Result, Strategy};
use device::{BufferLens, Device};
use exchange::Exchange;
pub(super) use footprint::device_bytes;
use layout::{QUAD, RowLayout, bytes_before_scratch};
use planner::{Launches, Planner};
pub(super) use replayed::engine;
use tables::Boards;

fn ptx<C: Cell>() -> &'static str {
    match size_of::<C>() {
        2 => include_str!("kernels/levels_16.ptx"),
        4 => include_str!("kernels/levels_f32.ptx"),
        _ => include_str!("kernels/levels_f64.ptx"),
    }
}

/// A plan that is laid out on a GPU, with its state.
pub(in crate::engine::range) struct Levels<C: Cell> {
    gpu: Gpu,
    plan: Arc<RangePlan>,
    algorithm: Algorithm,
    capacity: Capacity,
    boards: Boards,
    /// The chunks of the tables that come before the programs.
    boards_len: usize,
    exchange: Exchange,
    launches: Launches,
    device: Device<C>,
}

impl<C: Cell> Levels<C> {
    pub(crate) fn new(gpu: &Gpu, plan: Arc<RangePlan>, algorithm: Algorithm, tuning: Tuning) -> Result<Self> {
        let Capacity { multiprocessors, shared_bytes } = gpu.capacity();
        let capacity = Capacity {
            multiprocessors: tuning.blocks.unwrap_or(multiprocessors),
            shared_bytes: (shared_bytes - bytes_before_scratch(gpu)).min(tuning.max_shared_bytes),
        };
        let mut tables = Chunks::default();
        let exchange = Exchange::new(&plan);
        let boards = Boards::write::<C::Real>(&plan, &mut tables);
        let boards_len = tables.len();
        let mut planner =
            Planner { plan: &plan, boards: &boards, exchange: &exchange, tables: &mut tables, capacity };
        let launches = planner.launches::<C::Real>(algorithm);
        let lens = BufferLens::new(&algorithm, &boards, &exchange, &launches, &tables);
        let device = Device::new(gpu, ptx::<C>(), lens, &boards, &tables)?;
        device.exchange.write(0, &exchange.inputs(&plan))?;
        boards.matrices.fill(gpu, &plan, &device.matrices)?;
        Ok(Self {
            gpu: gpu.clone(),
            plan,
            algorithm,
            capacity,
            boards,
            boards_len,
            exchange,
            launches,
            device,
        })
    }

    /// Reads rows of the exchange that follow one another, each with so many hands.
    fn read_rows(&self, first: usize, rows: usize, hands: usize) -> Result<Vec<Vec<f64>>> {
        let stride = self.exchange.stride;
        let mut quads = vec![[C::Real::ZERO; QUAD]; rows * stride];
        self.device.exchange.read(first, &mut quads)?;
        let by_hand = |row: &[[C::Real; QUAD]]| {
            RowLayout::new(hands).places().map(|place| row.as_flattened()[place].widen()).collect()
        };
        Ok(quads.chunks(stride).map(by_hand).collect())
    }

    /// Returns what the last evaluation of a hero has left at the root.
    pub(crate) fn root_values(&self, hero: usize) -> Result<[Vec<f64>; 2]> {
        let mut rows =
            self.read_rows(self.exchange.root_values(hero), VALUE_CHANNELS, self.plan.most_hands()[hero])?;
        Ok([0, 1].map(|channel| std::mem::take(&mut rows[channel])))
    }

    pub(crate) fn port_values(&self, hero: usize, Port { level, board, index }: Port) -> Result<Vec<f64>> {
        let row = (board * self.plan.ports(level) + index) * VALUE_CHANNELS;
        let first = self.exchange.levels[level].collected + row * self.exchange.stride;
        Ok(self.read_rows(first, 1, self.plan.levels[level].boards[board].hands[hero].len())?.concat())
    }

    /// Returns the first of a span's quads, and a buffer for them.
    fn cells(&self, span: &Span, array: Array) -> (usize, Vec<[C; QUAD]>) {
        let side = self.boards.all[self.boards.levels[span.level].first + span.board].sides[span.player];
        let quads = RowLayout::new(span.hands).quads;
        let first =
            array as usize * self.boards.array_quads() + side.state_at as usize + span.rows.start * quads;
        (first, vec![[C::zeroed(); QUAD]; span.rows.len() * quads])
    }

    pub(crate) fn read(&self, span: &Span, array: Array) -> Result<Vec<f64>> {
        let (first, mut cells) = self.cells(span, array);
        self.device.cells.read(first, &mut cells)?;
        let layout = RowLayout::new(span.hands);
        let places: Vec<usize> = layout.places().collect();
        let mut entries = Vec::with_capacity(span.rows.len() * span.hands);
        for row in cells.as_flattened().chunks(layout.len().max(1)) {
            entries.extend(places.iter().map(|&place| row[place].get().widen()));
        }
        Ok(entries)
    }

    pub(crate) fn write(&self, span: &Span, array: Array, entries: &[f64]) -> Result<()> {
        let (first, mut cells) = self.cells(span, array);
        let layout = RowLayout::new(span.hands);
        let places: Vec<usize> = layout.places().collect();
        let rows = cells.as_flattened_mut().chunks_mut(layout.len().max(1));
        for (row, entries) in rows.zip(entries.chunks(span.hands.max(1))) {
            for (&place, &entry) in places.iter().zip(entries) {
                row[place] = C::new(C::Real::narrow(entry), 0);
            }
        }
        Ok(self.device.cells.write(first, &cells)?)
    }

    pub(crate) fn restart(&mut self, plan: &Arc<RangePlan>) -> Result<()> {
        if !self.plan.has_the_payoffs_of(plan) {
            // Payoffs are operands of the programs and change nothing else in them, so the launches stay valid.
            let mut tables = Chunks::default();
            tables.zeros::<Chunk>(self.boards_len);
            let Self { boards, exchange, capacity, .. } = self;
            Planner { plan, boards, exchange, tables: &mut tables, capacity: *capacity }
                .launches::<C::Real>(self.algorithm);
            self.device.tables.write(self.boards_len, &tables.as_slice()[self.boards_len..])?;
        }
        self.plan = plan.clone();
        self.device.exchange.write(0, &self.exchange.inputs(plan))?;
        let mut clear = Graph::new();
        clear.zero("state", &self.device.cells)?;
        Ok(clear.run_eagerly(&self.gpu)?)
    }

    /// Adds the copy of the array that OOP plays from, if the sweep makes one.
    fn copy_strategy(&self, graph: &mut Graph, sweep: Sweep) -> Result<()> {
        let rule = &self.algorithm.rule;
        let [oop_quads, _] = self.boards.state_quads;
        let part = |array: usize| {
            let start = array * self.boards.array_quads();
            self.device.cells.slice(start..start + oop_quads)
        };
        if sweep.copy == Copying::Makes && oop_quads > 0 {
            let played = Array::of(Strategy::Current, rule) as usize;
            graph.copy("strategy", &part(played)?, &part(Array::all(rule).len())?)?;
        }
        Ok(())
    }
}
