//! Times one game on every execution path. This serves the `regretta bench` command, and its paths follow
//! the engines, so it is no part of the stable interface.

use std::time::Instant;

use regretta_graph::Graph;

use crate::engine::gpu::Gpu;
use crate::engine::{Engine, gpu};
use crate::solution::kind::Source;
use crate::solver::compiled::{Compiled, Hardware};
use crate::{Device, Error, Options, Precision, Result, Rule, Solvable};

/// The steady state is the median of this many stretches.
const SAMPLES: usize = 5;
/// A spot with more entries than these is not timed on the reference engine, or on one thread of several.
const SLOWEST_REFERENCE: usize = 12_000_000;
const SLOWEST_THREAD: usize = 50_000_000;
/// The buffer with which a GPU's bandwidth is measured: far larger than any cache.
const COPIED_BYTES: usize = 1 << 29;

/// The execution paths from the plainest to the fastest.
#[derive(Debug, Clone)]
pub struct Ladder {
    /// The update rule that was timed.
    pub rule: Rule,
    /// The precision of every path but the reference.
    pub precision: Precision,
    /// From the game tree to the plan.
    pub compile_seconds: f64,
    /// The GPU's name and the seconds to open it, or why there is none to time.
    pub gpu: Result<(String, f64), String>,
    /// For a spot on a GPU.
    pub floor: Option<Floor>,
    /// The paths.
    pub rungs: Vec<Rung>,
}

/// The least time of an iteration of a spot: that of moving its state through the GPU's memory.
#[derive(Debug, Clone, Copy)]
pub struct Floor {
    /// Those read and written by a large copy, in a second.
    pub bytes_per_second: f64,
    /// The bytes of an iteration over that.
    pub seconds: f64,
}

impl Floor {
    fn measure(gpu: &Gpu, entries: usize, compiled: &Compiled<impl Solvable>) -> Result<Self> {
        let (from, to, mut graph) =
            (gpu.zeroed::<u8>(COPIED_BYTES)?, gpu.zeroed(COPIED_BYTES)?, Graph::new());
        (0..SAMPLES).try_for_each(|_| graph.copy("bandwidth", &from, &to).map(drop))?;
        let seconds = median_seconds(|| Ok(graph.run_eagerly(gpu).and_then(|()| gpu.synchronize())?))?;
        let bytes_per_second = (2 * SAMPLES * COPIED_BYTES) as f64 / seconds;
        // Each number of an entry is read and written once, and the opponent reads the one that is played from.
        let accesses = if compiled.algorithm.rule.predicts() { 7 } else { 5 };
        Ok(Self {
            bytes_per_second,
            seconds: (entries as u64 * accesses * compiled.precision.bytes()) as f64 / bytes_per_second,
        })
    }
}

/// One execution path.
#[derive(Debug, Clone)]
pub struct Rung {
    /// `reference`, `cpu`, `gpu_eager`, `gpu_replay` or `gpu_fused`.
    pub path: &'static str,
    /// The CPU threads that iterate; none on a GPU.
    pub threads: Option<usize>,
    /// Laying the plan out, and on a GPU uploading it, loading kernels and building graphs.
    pub setup_seconds: f64,
    /// The first iteration.
    pub warm_up_seconds: f64,
    /// An iteration in the steady state.
    pub iteration_seconds: f64,
    /// An evaluation by best responses, with its way back to the host.
    pub evaluation_seconds: f64,
    /// The share of the time that checking a target takes in the steady state. A
    /// spot has none, since its checks follow the target.
    pub check_share: Option<f64>,
    /// The host's launches of kernels or graphs in an iteration.
    pub launches_per_iteration: f64,
}

impl Ladder {
    /// Times each path that `options.device` allows for about `seconds`.
    ///
    /// # Errors
    ///
    /// If the solve would be past the limits, or a GPU that was asked for cannot be used.
    pub fn climb<G: Solvable>(game: &G, options: &Options, seconds: f64) -> Result<Self> {
        let (compiled, compile_seconds) = timed(|| game.compile(options))?;
        let entries =
            if let Source::Spot(spot) = game.source() { Some(spot.entries() as usize) } else { None };
        let measure = |path, threads, hardware: Hardware| {
            Rung::measure(path, threads, seconds, entries.is_none(), || compiled.engine(hardware))
        };
        let fits = |most: usize| entries.is_none_or(|entries| entries <= most);
        let mut rungs = Vec::new();
        if fits(SLOWEST_REFERENCE) || options.device == Device::Reference {
            rungs.push(measure("reference", Some(1), Hardware::Reference)?);
        }
        let mut threads = vec![if fits(SLOWEST_THREAD) { 1 } else { compiled.threads() }, compiled.threads()];
        threads.dedup();
        for threads in threads.into_iter().filter(|_| options.device != Device::Reference) {
            rungs.push(measure("cpu", Some(threads), Hardware::Cpu { threads })?);
        }
        let gpu = match options.device {
            Device::Cuda(ordinal) => Ok(timed(|| gpu::open(ordinal))?),
            Device::Auto => timed(|| gpu::open(0)).map_err(|error| error.to_string()),
            Device::Cpu | Device::Reference => Err(format!("the device is {}", options.device)),
        };
        let mut floor = None;
        if let Ok((gpu, _)) = &gpu {
            let paths = [("gpu_eager", false, false), ("gpu_replay", false, true), ("gpu_fused", true, true)];
            let can_fuse = entries.is_none() && gpu.properties().allows_cooperative_bodies();
            for (path, fused, replayed) in paths.into_iter().filter(|path| !path.1 || can_fuse) {
                let tuning = gpu::Tuning { fused, replayed, ..gpu::Tuning::default() };
                rungs.push(measure(path, None, Hardware::Cuda { gpu, tuning, nccl: None })?);
            }
            floor = entries.map(|entries| Floor::measure(gpu, entries, &compiled)).transpose()?;
        }
        let gpu = gpu.map(|(gpu, seconds)| (gpu.properties().name.clone(), seconds));
        Ok(Self {
            rule: compiled.algorithm.rule,
            precision: compiled.precision,
            compile_seconds,
            gpu,
            floor,
            rungs,
        })
    }

    /// The path that a solve on the GPU takes.
    pub fn best_gpu(&self) -> Option<&Rung> {
        self.rungs.last().filter(|rung| rung.threads.is_none())
    }

    /// The iterations from which the GPU, with its start-up, finishes before the best CPU path.
    pub fn break_even_iterations(&self) -> Option<u64> {
        let cpu = self
            .rungs
            .iter()
            .filter(|rung| rung.path == "cpu")
            .min_by(|a, b| a.iteration_seconds.total_cmp(&b.iteration_seconds))?;
        let (gpu, (_, open_seconds)) = (self.best_gpu()?, self.gpu.as_ref().ok()?);
        let start = |rung: &Rung| rung.setup_seconds + rung.warm_up_seconds;
        let gain = cpu.iteration_seconds - gpu.iteration_seconds;
        (gain > 0.0).then(|| ((open_seconds + start(gpu) - start(cpu)) / gain).ceil() as u64)
    }
}

/// The graph that iterates `game` on a GPU, in Graphviz's DOT language.
///
/// # Errors
///
/// If the solve would be past the limits, `options` name the CPU, or the GPU cannot be used.
pub fn dot(game: &impl Solvable, options: &Options) -> Result<String> {
    let ordinal = match options.device {
        Device::Auto => 0,
        Device::Cuda(ordinal) => ordinal,
        other => return Err(Error::input(format!("only a GPU runs a graph, and the device is {other}"))),
    };
    let gpu = gpu::open(ordinal).map_err(|error| error.at("the graph is built for a GPU"))?;
    let tuning = gpu::Tuning { replayed: false, ..gpu::Tuning::default() };
    let engine = game.compile(options)?.engine(Hardware::Cuda { gpu: &gpu, tuning, nccl: None })?;
    Ok(engine.graph().expect("an eager engine keeps its graph").to_dot())
}

impl Rung {
    fn measure<E: Engine + ?Sized>(
        path: &'static str,
        threads: Option<usize>,
        seconds: f64,
        checks: bool,
        make: impl FnOnce() -> Result<Box<E>>,
    ) -> Result<Self> {
        let (mut engine, setup_seconds) = timed(make)?;
        let ((), warm_up_seconds) = timed(|| engine.iterate(1))?;
        // Stretches with and without checks take turns, so that a machine's drift hits both alike.
        let (stretch, mut count) = (seconds / (2 * SAMPLES) as f64, 1);
        loop {
            let ((), took) = timed(|| engine.iterate(count))?;
            if took >= stretch / 2.0 {
                break;
            }
            count = ((count as f64 * stretch / took) as u64).min(8 * count);
        }
        let (mut last, mut plain, mut shares, mut launches) = (engine.evaluate()?, Vec::new(), Vec::new(), 0);
        for _ in 0..SAMPLES {
            let before = engine.launches();
            let ((), unchecked) = timed(|| engine.iterate(count))?;
            launches += engine.launches() - before;
            plain.push(unchecked);
            if checks {
                let until = engine.iteration() + count;
                shares.push(1.0 - unchecked / timed(|| engine.iterate_to_target(-1.0, until, &mut last))?.1);
            }
        }
        Ok(Self {
            path,
            threads,
            setup_seconds,
            warm_up_seconds,
            iteration_seconds: median(plain) / count as f64,
            evaluation_seconds: median_seconds(|| engine.evaluate())?,
            check_share: checks.then(|| median(shares).max(0.0)),
            launches_per_iteration: launches as f64 / (SAMPLES as u64 * count) as f64,
        })
    }
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let started = Instant::now();
    Ok((work()?, started.elapsed().as_secs_f64()))
}

/// The median seconds of some work.
fn median_seconds<T>(mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    (0..SAMPLES).map(|_| Ok(timed(&mut work)?.1)).collect::<Result<_>>().map(median)
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
