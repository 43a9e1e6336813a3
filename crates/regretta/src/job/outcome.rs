//! How every solve of a job begins and ends: its events, its last save and its result.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::output::Output;
use super::{Event, warnings};
use crate::{AnySolution, Options, Result, Solution, Solvable, Stop};

/// The result of a job, however its solve ended.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Outcome {
    /// The solution.
    pub solution: AnySolution,
    /// The exploitability that the solve was to reach, in payoff units.
    pub target: Option<f64>,
    /// Where the time went.
    pub seconds: Seconds,
    /// The file that holds the solution, or why the last save failed. It is `None` if the job has no file.
    pub saved: Option<Result<PathBuf>>,
    /// The exploitability of the rounded strategy, if the last save was [compact](crate::SaveOptions::compact).
    pub compact_exploitability: Option<f64>,
    /// How many processes shared the solve.
    pub ranks: usize,
}

impl Outcome {
    /// Adds the time that opening the source took.
    pub(super) fn loaded_in(mut self, seconds: f64) -> Self {
        self.seconds.load += seconds;
        self
    }
}

/// The time that each step of a job took. The games of a batch get equal shares of the batch's time.
#[derive(Debug, Clone, Copy, Default, Serialize)]
#[non_exhaustive]
pub struct Seconds {
    /// Opening the source, and reading what the output file holds.
    pub load: f64,
    /// Compiling, readying the device and restoring a saved state. It is 0 for a solver that the caller made.
    pub compile: f64,
    /// Iterating and evaluating.
    pub solve: f64,
    /// All checkpoints and the last save, if that succeeded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub save: Option<f64>,
}

/// A solve that is iterating.
pub(super) struct Underway {
    /// In payoff units.
    target: Option<f64>,
    started: Instant,
}

impl Underway {
    pub(super) fn announce(
        game: &impl Solvable,
        options: &Options,
        stop: Stop,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Self {
        for warning in warnings(game, options, &stop) {
            events(Event::Warning(&warning));
        }
        let target = stop.target.map(|target| target.in_payoff_units(game));
        events(Event::Started { stop, target });
        Self { target, started: Instant::now() }
    }

    /// Saves the `solution`, and warns of whatever it or its file falls short in.
    pub(super) fn conclude<G: Solvable>(
        self,
        solution: &Solution<G>,
        output: Option<&Output>,
        checkpoint_time: Duration,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Outcome {
        let solve = self.started.elapsed().saturating_sub(checkpoint_time).as_secs_f64();
        let mut seconds = Seconds { solve, ..Seconds::default() };
        tracing::debug!(iterations = solution.iterations(), by = %solution.stopped_by(), seconds = solve, "stopped");
        events(Event::Stopped);

        let mut compact = None;
        let saved = output.map(|output| {
            let path = output.path();
            let keeps_more_than_asked = output.keeps_more_than_asked(solution);
            events(Event::Saving { path, stopped_by: solution.stopped_by(), keeps_more_than_asked });
            let started = Instant::now();
            compact = output.finish(solution)?;
            tracing::debug!(?path, seconds = started.elapsed().as_secs_f64(), "saved the solution");
            seconds.save = Some((checkpoint_time + started.elapsed()).as_secs_f64());
            Ok(path.into())
        });
        for warning in solution.warnings().iter().chain(compact.iter().flat_map(Solution::warnings)) {
            events(Event::Warning(warning));
        }
        let compact_exploitability = compact.as_ref().map(Solution::exploitability);
        Outcome {
            solution: solution.to_any(),
            target: self.target,
            seconds,
            saved,
            compact_exploitability,
            ranks: 1,
        }
    }
}
