//! Drives a solver while Python watches.

use std::time::{Duration, Instant};

use pyo3::prelude::*;
use regretta::internal::output::Output;
use regretta::{Progress, Result, Solution, Solvable, Solver, Stop};

use crate::call::{SIGNAL_PERIOD, Watch};

/// Steps in stretches that are short enough to heed signals.
pub(crate) fn step<G: Solvable>(solver: &mut Solver<G>, count: u64, watch: &mut Watch) -> Result<()> {
    let (mut left, mut stretch) = (count, 1);
    while left > 0 && watch.poll().is_continue() {
        let (started, now) = (Instant::now(), left.min(stretch));
        solver.step(now)?;
        left -= now;
        let fitting = SIGNAL_PERIOD.div_duration_f64(started.elapsed()) * now as f64;
        stretch = (fitting as u64).clamp(1, now.saturating_mul(8));
    }
    Ok(())
}

/// Adds the time that `work` takes to `total`.
fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = work();
    *total += started.elapsed();
    result
}

/// What goes on beside a run.
#[derive(FromPyObject)]
pub(crate) struct Hooks {
    /// Takes the fields of a [`Progress`], and returns whether to stop.
    callback: Option<Py<PyAny>>,
    checkpoint_seconds: f64,
    warn: Py<PyAny>,
}

impl Hooks {
    /// Adds the time of all saves to `saving`.
    pub(crate) fn run<G: Solvable>(
        &self,
        solver: &mut Solver<G>,
        stop: &Stop,
        output: Option<&Output>,
        watch: &mut Watch,
        saving: &mut Duration,
    ) -> Result<Solution<G>> {
        let (mut run, mut saved) = (solver.start(stop)?, Instant::now());
        while let Some(progress) = run.advance()? {
            if self.is_called_off(&progress, watch) || watch.poll().is_break() {
                break;
            }
            if let Some(output) = output
                && saved.elapsed().as_secs_f64() >= self.checkpoint_seconds
            {
                if let Err(error) = timed(saving, || output.checkpoint(&mut run))? {
                    let message = format!("no checkpoint, and the solve goes on: {error}");
                    watch.attach(|py| self.warn.call1(py, (message,)).map(drop));
                }
                saved = Instant::now();
            }
        }
        let solution = run.finish()?;
        if let Some(output) = output {
            watch.must(timed(saving, || output.finish(&solution)))?;
        }
        Ok(solution)
    }

    fn is_called_off(&self, progress: &Progress, watch: &mut Watch) -> bool {
        let Some(callback) = &self.callback else { return false };
        let (seconds, device) = (progress.elapsed.as_secs_f64(), progress.device.to_string());
        let fields = (progress.iterations, seconds, progress.exploitability, device);
        watch.attach(|py| callback.call1(py, fields)?.extract(py)).unwrap_or(true)
    }
}
