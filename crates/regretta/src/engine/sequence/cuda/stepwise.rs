//! The schedule as one kernel a step, in graphs of a fixed number of iterations. The host decides when to
//! stop, so other libraries' nodes, which a loop on the device cannot hold, could go between the steps.

use regretta_graph::{Graph, Kernel};

use super::buffers::{DeviceBuffers, Setup};
use crate::Result;
use crate::engine::gpu::{Gpu, Runnable, Tuning};
use crate::engine::real::Real;

/// The iterations in the long graph.
const LONG: u32 = 32;

pub(super) struct Stepwise {
    /// [`LONG`] iterations.
    long: Runnable,
    /// One iteration, for what is left over.
    short: Runnable,
    /// An evaluation, after which the reach is the current strategy's again.
    evaluate: Runnable,
    /// Works out the reach from the strategy.
    refresh: Runnable,
}

impl Stepwise {
    pub(super) fn new<T: Real>(
        gpu: &Gpu,
        buffers: &DeviceBuffers<T>,
        average: bool,
        tuning: Tuning,
    ) -> Result<Self> {
        let ptx = if size_of::<T>() == 4 {
            include_str!("kernels/stepwise_f32.ptx")
        } else {
            include_str!("kernels/stepwise_f64.ptx")
        };
        let module = gpu.module(ptx)?;
        let steps = Steps {
            buffers,
            update_tiles: buffers.declare(&module, "update_tiles")?,
            update_trunk: buffers.declare(&module, "update_and_spread_trunk")?,
            spread_trunk: buffers.declare(&module, "spread_one_trunk")?,
            spread_tiles: buffers.declare(&module, "spread_tiles")?,
            evaluate_tiles: buffers.declare(&module, "evaluate_tiles")?,
            evaluate_trunk: buffers.declare(&module, "evaluate_one_trunk")?,
            advance: buffers.declare(&module, "advance")?,
        };
        let long = steps.iterations(LONG)?;
        let mut refresh = Graph::new();
        steps.spread(&mut refresh, false)?;
        let runnable = |graph| Runnable::new(gpu, graph, tuning);
        let stepwise = Self {
            long: runnable(long)?,
            short: runnable(steps.iterations(1)?)?,
            evaluate: runnable(steps.evaluation(average)?)?,
            refresh: runnable(refresh)?,
        };
        stepwise.refresh()?;
        Ok(stepwise)
    }

    /// Launches `count` iterations from the cursor on, and returns how many launches that took.
    pub(super) fn iterate(&self, count: u32) -> Result<u64> {
        Ok(self.long.run(count / LONG)? + self.short.run(count % LONG)?)
    }

    pub(super) fn evaluate(&self) -> Result<()> {
        self.evaluate.run(1).map(drop)
    }

    pub(super) fn refresh(&self) -> Result<()> {
        self.refresh.run(1).map(drop)
    }
}

struct Steps<'a, T> {
    buffers: &'a DeviceBuffers<T>,
    update_tiles: Kernel,
    update_trunk: Kernel,
    spread_trunk: Kernel,
    spread_tiles: Kernel,
    evaluate_tiles: Kernel,
    evaluate_trunk: Kernel,
    advance: Kernel,
}

impl<T: Real> Steps<'_, T> {
    fn iterations(&self, count: u32) -> Result<Graph> {
        let mut graph = Graph::new();
        let tiles = self.buffers.grid.blocks;
        for ahead in 0..count {
            for mut setup in self.passes() {
                setup.ahead = ahead;
                self.add(&mut graph, &self.update_tiles, tiles, setup)?;
                if self.buffers.trunk_has_choices(setup.pass) {
                    self.add(&mut graph, &self.update_trunk, 1, setup)?;
                }
                self.add(&mut graph, &self.spread_tiles, tiles, setup)?;
            }
        }
        let mut setup = self.buffers.setup;
        setup.ahead = count;
        self.add(&mut graph, &self.advance, 1, setup)?;
        Ok(graph)
    }

    fn evaluation(&self, average: bool) -> Result<Graph> {
        let mut graph = Graph::new();
        self.spread(&mut graph, average)?;
        for setup in self.passes() {
            self.add(&mut graph, &self.evaluate_tiles, self.buffers.grid.blocks, setup)?;
            self.add(&mut graph, &self.evaluate_trunk, 1, setup)?;
        }
        self.spread(&mut graph, false)?;
        Ok(graph)
    }

    fn spread(&self, graph: &mut Graph, average: bool) -> Result<()> {
        for mut setup in self.passes() {
            setup.average = average.into();
            if self.buffers.trunk_has_choices(setup.pass) {
                self.add(graph, &self.spread_trunk, 1, setup)?;
            }
            self.add(graph, &self.spread_tiles, self.buffers.grid.blocks, setup)?;
        }
        Ok(())
    }

    fn passes(&self) -> impl Iterator<Item = Setup> {
        (0..self.buffers.setup.passes).map(|pass| {
            let mut setup = self.buffers.setup;
            setup.pass = pass;
            setup
        })
    }

    fn add(&self, graph: &mut Graph, kernel: &Kernel, blocks: u32, setup: Setup) -> Result<()> {
        graph.kernel(kernel.name(), self.buffers.launch(kernel, blocks, setup))?;
        Ok(())
    }
}
