//! The engine that replays whole sweeps as graphs.

use std::ops::Range;
use std::sync::Arc;

use regretta_graph::{Foreign, Graph};

use super::Levels;
use super::planner::SweepCalls;
use crate::engine::Algorithm;
use crate::engine::gpu::{Gpu, Runnable, Tuning};
use crate::engine::nccl::Nccl;
use crate::engine::range::cell::{Cell, Half};
use crate::engine::range::postponing::Postponing;
use crate::engine::range::sweeps::{Aim, Sweep};
use crate::engine::range::{Array, Backend, Driver, Port, RangeEngine};
use crate::plan::range::program::VALUE_CHANNELS;
use crate::plan::range::{RangePlan, Span};
use crate::{Precision, Result};

/// A sharded plan needs `nccl`, and all ranks call this together.
pub(crate) fn engine(
    gpu: &Gpu,
    plan: Arc<RangePlan>,
    algorithm: Algorithm,
    precision: Precision,
    tuning: Tuning,
    nccl: Option<&Arc<Nccl>>,
) -> Result<Box<dyn RangeEngine>> {
    let engine = match precision {
        Precision::Bits16 => Replayed::<Half>::engine,
        Precision::F32 => Replayed::<f32>::engine,
        Precision::F64 => Replayed::<f64>::engine,
    };
    engine(gpu, plan, algorithm, tuning, nccl)
}

/// Returns the graph of some sweeps. A sharded plan needs the work that `gathers` one channel, and two.
fn graph<C: Cell>(levels: &Levels<C>, sweeps: &[Sweep], gathers: Option<&[Foreign; 2]>) -> Result<Graph> {
    let mut graph = Graph::new();
    for &sweep in sweeps {
        levels.copy_strategy(&mut graph, sweep)?;
        let SweepCalls { to_ports, below, to_root } = levels.launches.of(sweep);
        levels.device.launch(&mut graph, &to_ports)?;
        levels.device.launch(&mut graph, &below)?;
        if let (Some(gathers), Aim::Update | Aim::Evaluate) = (gathers, sweep.aim) {
            // SAFETY: it keeps to the exchange, which also orders it against every other use of the communicator that it owns.
            unsafe { graph.foreign("gather", gathers[usize::from(sweep.aim == Aim::Evaluate)].clone()) }?;
        }
        levels.device.launch(&mut graph, &to_root)?;
    }
    Ok(graph)
}

struct Replayed<C: Cell> {
    levels: Levels<C>,
    /// There is one for each kind of sweep that the algorithm has.
    graphs: Vec<(Sweep, Runnable)>,
    /// A whole iteration, to be drawn. Only an eager engine has it.
    iteration: Option<Graph>,
    postponing: Postponing,
    launches: u64,
    /// It is last, to outlive the graphs.
    _nccl: Option<Arc<Nccl>>,
}

impl<C: Cell> Replayed<C> {
    fn engine(
        gpu: &Gpu,
        plan: Arc<RangePlan>,
        algorithm: Algorithm,
        tuning: Tuning,
        nccl: Option<&Arc<Nccl>>,
    ) -> Result<Box<dyn RangeEngine>> {
        let levels = Levels::<C>::new(gpu, plan.clone(), algorithm, tuning);
        let levels = match nccl {
            Some(nccl) => nccl.ranks.agree(levels)?,
            None => levels?,
        };
        let gathers = nccl.filter(|_| plan.shard.is_some() && plan.subtrees_below(0) > 0).map(|nccl| {
            let Levels { device, exchange, .. } = &levels;
            [1, VALUE_CHANNELS].map(|channels| {
                nccl.gather(
                    gpu,
                    &device.exchange,
                    exchange.levels[1].values,
                    exchange.rank_len(&plan, channels),
                )
            })
        });
        let runnable =
            |sweep| Ok((sweep, Runnable::new(gpu, graph(&levels, &[sweep], gathers.as_ref())?, tuning)?));
        let iteration = Sweep::iteration(algorithm.updates, false);
        let backend = Self {
            iteration: (!tuning.replayed)
                .then(|| graph(&levels, &iteration, gathers.as_ref()))
                .transpose()?,
            graphs: Sweep::kinds(algorithm.updates).into_iter().map(runnable).collect::<Result<_>>()?,
            levels,
            postponing: Postponing::new(algorithm, plan.shard.is_some()),
            launches: 0,
            _nccl: nccl.cloned(),
        };
        Ok(Driver::boxed(plan, algorithm, backend))
    }

    /// Launches sweeps, each with the number of its iteration.
    fn sweep(&mut self, sweeps: impl IntoIterator<Item = (u64, Sweep)>) -> Result<()> {
        let Levels { algorithm, device, .. } = &mut self.levels;
        for (iteration, sweep) in sweeps {
            device.factors.run_sweep(&algorithm.rule, iteration, sweep.ends_iteration(), || {
                self.launches += launch(&self.graphs, sweep)?;
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Returns the levels, with a state that is ready to be used from outside an iteration.
    fn settled(&mut self) -> Result<&Levels<C>> {
        let postponed = self.postponing.finish();
        self.sweep(postponed)?;
        Ok(&self.levels)
    }
}

/// Returns how many launches it took the host.
fn launch(graphs: &[(Sweep, Runnable)], sweep: Sweep) -> Result<u64> {
    let (_, graph) = graphs.iter().find(|(kind, _)| *kind == sweep).expect("every kind of sweep has a graph");
    graph.run(1)
}

impl<C: Cell> Backend for Replayed<C> {
    fn iterate(&mut self, iterations: Range<u64>) -> Result<()> {
        let sweeps = self.postponing.iterate(iterations);
        self.sweep(sweeps)?;
        Ok(self.levels.gpu.synchronize()?)
    }

    fn evaluate(&mut self, hero: usize) -> Result<[Vec<f64>; 2]> {
        self.settled()?;
        launch(&self.graphs, Sweep::evaluation(hero))?;
        self.levels.root_values(hero)
    }

    fn evaluate_both(&mut self) -> Result<[[Vec<f64>; 2]; 2]> {
        self.settled()?;
        launch(&self.graphs, Sweep::evaluation(0))?;
        launch(&self.graphs, Sweep::evaluation(1))?;
        Ok([self.levels.root_values(0)?, self.levels.root_values(1)?])
    }

    fn port_values(&mut self, hero: usize, port: Port) -> Result<Vec<f64>> {
        self.levels.port_values(hero, port)
    }

    fn read(&mut self, span: &Span, array: Array) -> Result<Vec<f64>> {
        self.settled()?.read(span, array)
    }

    fn write(&mut self, span: &Span, array: Array, entries: &[f64]) -> Result<()> {
        self.settled()?.write(span, array, entries)
    }

    fn restart(&mut self, plan: &Arc<RangePlan>) -> Result<()> {
        self.postponing = Postponing::new(self.levels.algorithm, plan.shard.is_some());
        self.levels.restart(plan)
    }

    fn repeat_last_level(&mut self, times: u32) -> Result<bool> {
        let Levels { gpu, algorithm, launches, device, .. } = &self.levels;
        let calls = Sweep::iteration(algorithm.updates, false).map(|sweep| launches.last_level(sweep));
        let mut graph = Graph::new();
        device.launch(&mut graph, &calls)?;
        (0..times).try_for_each(|_| graph.run_eagerly(gpu))?;
        gpu.synchronize()?;
        Ok(true)
    }

    fn graph(&self) -> Option<&Graph> {
        self.iteration.as_ref()
    }

    fn launches(&self) -> u64 {
        self.launches
    }
}
