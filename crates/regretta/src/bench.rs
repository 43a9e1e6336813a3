//! Times one game on every execution path. This serves the `regretta bench` command, and its paths follow
//! the engines, so it is no part of the stable interface.

use std::time::Instant;

use crate::engine::cuda::{self, Launching};
use crate::engine::{Engine, cpu};
use crate::solver::recipe::Recipe;
use crate::{Device, GameTree, Options, Precision, Result, Rule};

/// The steady state is the median of this many stretches.
const SAMPLES: usize = 5;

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
    /// The paths.
    pub rungs: Vec<Rung>,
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
    /// The share of the time that checking a target took, in a solve as long as the steady state.
    pub check_share: f64,
    /// The host's launches of kernels or graphs in an iteration.
    pub launches_per_iteration: f64,
}

impl Ladder {
    /// Times each path that `options.device` allows for about `seconds`.
    ///
    /// # Errors
    ///
    /// If the solve would be past the limits, or a GPU that was asked for cannot be used.
    pub fn climb(game: &GameTree, options: &Options, seconds: f64) -> Result<Self> {
        let (recipe, compile_seconds) = timed(|| Recipe::compile(game, options))?;
        let mut rungs = vec![Rung::measure("reference", Some(1), seconds, || Ok(recipe.reference()))?];
        let mut threads =
            vec![1, cpu::Tuning::new(recipe.max_threads).threads(&recipe.plan, &recipe.algorithm)];
        threads.dedup();
        for threads in threads.into_iter().filter(|_| options.device != Device::Reference) {
            rungs.push(Rung::measure("cpu", Some(threads), seconds, || recipe.cpu(threads))?);
        }
        let gpu = match options.device {
            Device::Cuda(ordinal) => Ok(timed(|| cuda::open(ordinal))?),
            Device::Auto => timed(|| cuda::open(0)).map_err(|error| error.to_string()),
            Device::Cpu | Device::Reference => Err(format!("the device is {}", options.device)),
        };
        if let Ok((gpu, _)) = &gpu {
            for (path, launching) in [
                ("gpu_eager", Launching::Eager),
                ("gpu_replay", Launching::Replayed),
                ("gpu_fused", Launching::Fused),
            ] {
                let tuning = cuda::Tuning { launching, ..cuda::Tuning::default() };
                rungs.push(Rung::measure(path, None, seconds, || recipe.cuda(gpu, tuning))?);
            }
        }
        let gpu = gpu.map(|(gpu, seconds)| (gpu.properties().name.clone(), seconds));
        Ok(Self { rule: recipe.algorithm.rule, precision: recipe.precision, compile_seconds, gpu, rungs })
    }

    /// The iterations from which the fused GPU path, with its start-up, finishes before the best CPU path.
    pub fn break_even_iterations(&self) -> Option<u64> {
        let on = |path| self.rungs.iter().filter(move |rung| rung.path == path);
        let cpu = on("cpu").min_by(|a, b| a.iteration_seconds.total_cmp(&b.iteration_seconds))?;
        let (gpu, (_, open_seconds)) = (on("gpu_fused").next()?, self.gpu.as_ref().ok()?);
        let start = |rung: &Rung| rung.setup_seconds + rung.warm_up_seconds;
        let gain = cpu.iteration_seconds - gpu.iteration_seconds;
        (gain > 0.0).then(|| ((open_seconds + start(gpu) - start(cpu)) / gain).ceil() as u64)
    }
}

impl Rung {
    fn measure(
        path: &'static str,
        threads: Option<usize>,
        seconds: f64,
        make: impl FnOnce() -> Result<Box<dyn Engine>>,
    ) -> Result<Self> {
        let (mut engine, setup_seconds) = timed(make)?;
        let fresh = engine.state()?;
        let ((), warm_up_seconds) = timed(|| engine.iterate(1))?;
        // Half of the time goes to the steady state, and half to a solve with checks.
        let (stretch, mut count) = (seconds / (2 * SAMPLES) as f64, 1);
        loop {
            let ((), took) = timed(|| engine.iterate(count))?;
            if took >= stretch / 2.0 {
                break;
            }
            count = ((count as f64 * stretch / took) as u64).min(8 * count);
        }
        engine.set_state(&fresh)?;
        let (launches, total) = (engine.launches(), SAMPLES as u64 * count);
        let (iterations, unchecked) = timed(|| median(|| engine.iterate(count)))?;
        let launches_per_iteration = (engine.launches() - launches) / total as f64;
        let evaluation_seconds = median(|| engine.evaluate())?;
        engine.set_state(&fresh)?;
        let (_, checked) = timed(|| engine.chase(-1.0, total))?;
        Ok(Self {
            path,
            threads,
            setup_seconds,
            warm_up_seconds,
            iteration_seconds: iterations / count as f64,
            evaluation_seconds,
            check_share: (1.0 - unchecked / checked).max(0.0),
            launches_per_iteration,
        })
    }
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let started = Instant::now();
    Ok((work()?, started.elapsed().as_secs_f64()))
}

/// The median seconds of some work.
fn median<T>(mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    let mut seconds = (0..SAMPLES).map(|_| Ok(timed(&mut work)?.1)).collect::<Result<Vec<f64>>>()?;
    seconds.sort_by(f64::total_cmp);
    Ok(seconds[SAMPLES / 2])
}
