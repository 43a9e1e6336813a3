//! Solves the subgame at a node of a saved solution.

use std::ffi::OsStr;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use super::outcome::Underway;
use super::output::Output;
use super::{Event, Job, Outcome, Running};
use crate::disk::{check_not_input, has_contents, not_replaced};
use crate::holdem::{Changes, Spot};
use crate::{AnySolution, Error, Result, SafeSubgame, SaveOptions, Solution, Source};

/// Which subgame of a solution a [`Job`] is to solve, and how.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SubgameRequest {
    /// The line to its root, as for [`Solution::subgame`].
    pub line: String,
    /// The sizes to add, and the actions to force.
    pub changes: Changes,
    /// Whether it is re-solved [safely](SafeSubgame).
    pub safe: bool,
}

impl Job {
    /// Solves a subgame of the solution in a file. That file is never written.
    ///
    /// # Errors
    ///
    /// As for [`Solution::subgame_with`] and [`solve`](Self::solve), and if the file holds no solution of a spot.
    pub fn solve_subgame(
        &self,
        file: impl AsRef<OsStr>,
        request: &SubgameRequest,
        events: impl FnMut(Event<'_>),
    ) -> Result<Outcome> {
        let SubgameRequest { line, changes, safe } = request;
        let file = Path::new(file.as_ref());
        if !AnySolution::is_solution_file(file) {
            let message =
                "a subgame comes from a solution; solve the spot with an .rgt file to save to, and name that";
            return Err(Error::input(message).at(file.display()));
        }
        self.check_saving()?;
        if let Some(out) = &self.out {
            check_not_input(out, file, "the solution whose subgame is solved")?;
        }
        let started = Instant::now();
        let parent = Solution::<Spot>::load(file, &self.limits)?;
        if *safe {
            let subgame = parent.safe_subgame(line, changes, &self.limits)?;
            let seconds = started.elapsed().as_secs_f64();
            return Ok(self.solve_safely(&subgame, events)?.loaded_in(seconds));
        }
        let subgame = parent.subgame_with(line, changes, &self.limits)?;
        let seconds = started.elapsed().as_secs_f64();
        Ok(self.solve_source(Source::Spot(subgame), events)?.loaded_in(seconds))
    }

    /// Re-solves a subgame safely, and saves the result. That cannot be resumed, so it has no checkpoints, and
    /// [`out`](Self::out) must hold nothing unless it is to be overwritten.
    ///
    /// # Errors
    ///
    /// As for [`SafeSubgame::solve`] and [`prepare`](Self::prepare).
    pub fn solve_safely(&self, subgame: &SafeSubgame, mut events: impl FnMut(Event<'_>)) -> Result<Outcome> {
        let spot = subgame.spot();
        let output = self.claim_for_safe_solve(spot)?;
        let options = self.options();
        let stop = self.stop_towards(None);
        let underway = Underway::announce(spot, &options, stop, &mut events);
        let solution = subgame.solve_with(&options, &stop, |&progress| {
            let mut unfinished = || Err(Error::input("a safe re-solve can be read only once it has ended"));
            events(Event::Progress(progress, Running(&mut unfinished)));
            if self.cancel.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(underway.conclude(&solution, output.as_ref(), Duration::ZERO, &mut events))
    }

    fn claim_for_safe_solve(&self, spot: &Spot) -> Result<Option<Output>> {
        self.check_saving()?;
        if self.checkpoint_every.is_some() {
            let error =
                Error::input("a safe re-solve cannot be resumed, so it has no checkpoints; leave out ");
            return Err(error.option("checkpoint_every"));
        }
        let Some(path) = &self.out else { return Ok(None) };
        let output = Output::claim(
            path,
            spot,
            SaveOptions { threads: self.save.threads.or(self.threads), ..self.save },
        )?;
        if has_contents(path) && !self.save.overwrite {
            return Err(not_replaced(path, "the file is there already, and a safe re-solve resumes nothing"));
        }
        Ok(Some(output))
    }
}
