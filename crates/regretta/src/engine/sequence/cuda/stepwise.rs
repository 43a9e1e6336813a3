//! The schedule as one kernel a step, in graphs of a fixed number of iterations. The host decides when to
//! stop, so other libraries' nodes, which a loop on the device cannot hold, could go between the steps.

use regretta_graph::{Graph, Kernel};

use super::board::{Board, Setup};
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
    judge: Runnable,
    /// Works out the reach from the strategy.
    refresh: Runnable,
}

impl Stepwise {
    pub(super) fn new<T: Real>(gpu: &Gpu, board: &Board<T>, average: bool, tuning: Tuning) -> Result<Self> {
        let ptx = if size_of::<T>() == 4 {
            include_str!("kernels/stepwise_f32.ptx")
        } else {
            include_str!("kernels/stepwise_f64.ptx")
        };
        let module = gpu.module(ptx)?;
        let steps = Steps {
            board,
            update_tiles: board.declare(&module, "update_tiles")?,
            update_trunk: board.declare(&module, "update_and_spread_trunk")?,
            spread_trunk: board.declare(&module, "spread_one_trunk")?,
            spread_tiles: board.declare(&module, "spread_tiles")?,
            judge_tiles: board.declare(&module, "judge_tiles")?,
            judge_trunk: board.declare(&module, "judge_one_trunk")?,
            advance: board.declare(&module, "advance")?,
        };
        let long = steps.iterations(LONG)?;
        let mut refresh = Graph::new();
        steps.spread(&mut refresh, false)?;
        let runnable = |graph| Runnable::new(gpu, graph, tuning);
        let stepwise = Self {
            long: runnable(long)?,
            short: runnable(steps.iterations(1)?)?,
            judge: runnable(steps.evaluation(average)?)?,
            refresh: runnable(refresh)?,
        };
        stepwise.refresh()?;
        Ok(stepwise)
    }

    /// Launches `count` iterations from the cursor on, and returns how many launches that took.
    pub(super) fn iterate(&self, count: u32) -> Result<u64> {
        Ok(self.long.run(count / LONG)? + self.short.run(count % LONG)?)
    }

    pub(super) fn judge(&self) -> Result<()> {
        self.judge.run(1).map(drop)
    }

    pub(super) fn refresh(&self) -> Result<()> {
        self.refresh.run(1).map(drop)
    }
}

struct Steps<'a, T> {
    board: &'a Board<T>,
    update_tiles: Kernel,
    update_trunk: Kernel,
    spread_trunk: Kernel,
    spread_tiles: Kernel,
    judge_tiles: Kernel,
    judge_trunk: Kernel,
    advance: Kernel,
}

impl<T: Real> Steps<'_, T> {
    fn iterations(&self, count: u32) -> Result<Graph> {
        let (mut graph, tiles) = (Graph::new(), self.board.grid.blocks);
        for ahead in 0..count {
            for mut setup in self.passes() {
                setup.ahead = ahead;
                self.add(&mut graph, &self.update_tiles, tiles, setup)?;
                if self.board.trunk_has_choices(setup.pass) {
                    self.add(&mut graph, &self.update_trunk, 1, setup)?;
                }
                self.add(&mut graph, &self.spread_tiles, tiles, setup)?;
            }
        }
        let mut setup = self.board.setup;
        setup.ahead = count;
        self.add(&mut graph, &self.advance, 1, setup)?;
        Ok(graph)
    }

    fn evaluation(&self, average: bool) -> Result<Graph> {
        let mut graph = Graph::new();
        self.spread(&mut graph, average)?;
        for setup in self.passes() {
            self.add(&mut graph, &self.judge_tiles, self.board.grid.blocks, setup)?;
            self.add(&mut graph, &self.judge_trunk, 1, setup)?;
        }
        self.spread(&mut graph, false)?;
        Ok(graph)
    }

    fn spread(&self, graph: &mut Graph, average: bool) -> Result<()> {
        for mut setup in self.passes() {
            setup.average = average.into();
            if self.board.trunk_has_choices(setup.pass) {
                self.add(graph, &self.spread_trunk, 1, setup)?;
            }
            self.add(graph, &self.spread_tiles, self.board.grid.blocks, setup)?;
        }
        Ok(())
    }

    fn passes(&self) -> impl Iterator<Item = Setup> {
        (0..self.board.setup.passes).map(|pass| {
            let mut setup = self.board.setup;
            setup.pass = pass;
            setup
        })
    }

    fn add(&self, graph: &mut Graph, kernel: &Kernel, blocks: u32, setup: Setup) -> Result<()> {
        graph.kernel(kernel.name(), self.board.launch(kernel, blocks, setup))?;
        Ok(())
    }
}
