//! Drives a solver while Python watches.

use std::time::Instant;

use pyo3::prelude::*;
use regretta::job::{Cancel, Event, Outcome, Prepared};
use regretta::{Result, Solvable, Solver};

use crate::call::{SIGNAL_PERIOD, Watch, message};

/// Steps in stretches that are short enough to heed signals.
pub(crate) fn step<G: Solvable>(solver: &mut Solver<G>, count: u64, watch: &mut Watch) -> Result<()> {
    let mut left = count;
    let mut stretch = 1;
    while left > 0 && watch.poll().is_continue() {
        let started = Instant::now();
        let now = left.min(stretch);
        solver.step(now)?;
        left -= now;
        let fitting = SIGNAL_PERIOD.div_duration_f64(started.elapsed()) * now as f64;
        stretch = (fitting as u64).clamp(1, now.saturating_mul(8));
    }
    Ok(())
}

/// The Python functions that hear a job's events.
#[derive(FromPyObject)]
pub(crate) struct Listener {
    /// It takes the fields of the progress, and returns whether to stop.
    callback: Option<Py<PyAny>>,
    warn: Py<PyAny>,
}

impl Listener {
    pub(crate) fn run<G: Solvable>(
        &self,
        prepared: Prepared,
        solver: &mut Solver<G>,
        cancel: &Cancel,
        watch: &mut Watch,
    ) -> Result<Outcome> {
        self.follow(cancel, watch, |events| prepared.run(solver, events))
    }

    /// Passes on the events of a solve.
    pub(crate) fn follow(
        &self,
        cancel: &Cancel,
        watch: &mut Watch,
        solve: impl FnOnce(&mut dyn FnMut(Event<'_>)) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let mut outcome = solve(&mut |event| self.hear(event, cancel, watch))?;
        watch.must(outcome.saved.take().transpose())?;
        Ok(outcome)
    }

    pub(crate) fn hear(&self, event: Event<'_>, cancel: &Cancel, watch: &mut Watch) {
        match event {
            Event::Warning(message) => self.warn(message, watch),
            Event::CheckpointFailed(error) => self.warn(&message(error), watch),
            Event::Progress(progress, _) => {
                let seconds = progress.elapsed.as_secs_f64();
                let fields =
                    (progress.iterations, seconds, progress.exploitability, progress.device.to_string());
                self.progress(fields, cancel, watch);
            }
            _ => {}
        }
    }

    pub(crate) fn warn(&self, message: &str, watch: &mut Watch) {
        watch.attach(|py| self.warn.call1(py, (message,)).map(drop));
    }

    /// Tells the callback, and cancels the job if that asks for it or any exception has been raised.
    pub(crate) fn progress(
        &self,
        fields: impl for<'py> IntoPyObject<'py>,
        cancel: &Cancel,
        watch: &mut Watch,
    ) {
        let asks_to_stop = self.callback.as_ref().is_some_and(|callback| {
            watch.attach(|py| callback.call1(py, (fields,))?.extract(py)).unwrap_or(true)
        });
        if asks_to_stop || watch.poll().is_break() {
            cancel.cancel();
        }
    }
}
