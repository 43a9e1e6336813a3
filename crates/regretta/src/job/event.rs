//! What a job tells its caller while it works.

use std::fmt;
use std::path::Path;

use crate::{AnySolution, BatchProgress, Error, Progress, Result, Stop, StoppedBy};

/// Something that a job has done or is about to do. The job waits while its caller handles the event.
///
/// A solve sends [`Started`](Self::Started), then [`Progress`](Self::Progress) about twenty times a second, and then
/// [`Stopped`](Self::Stopped). Warnings can come at any time.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The user should read this message, though the job continues.
    Warning(&'a str),
    /// Iterating begins, and from now on the job heeds its [`Cancel`](super::Cancel).
    #[non_exhaustive]
    Started {
        /// The conditions that end the solve.
        stop: Stop,
        /// The target of `stop` in payoff units. A batch has none, since each of its games has its own.
        target: Option<f64>,
    },
    /// The solve resumes the one in [`Job::out`](super::Job::out), which was further along than the source.
    #[non_exhaustive]
    Resumed {
        /// The file.
        path: &'a Path,
        /// The iterations that the file holds.
        iterations: u64,
    },
    /// The solve has done more iterations, and can be read as it stands.
    Progress(Progress, Running<'a>),
    /// A [batch](super::Job::solve_many) is being solved, which sends this in place of `Progress`.
    BatchProgress(BatchProgress),
    /// A checkpoint is on the disk.
    #[non_exhaustive]
    Checkpoint {
        /// The file.
        path: &'a Path,
        /// The iterations that the file now holds.
        iterations: u64,
    },
    /// A checkpoint could not be written, which does not end the solve. The user should be warned.
    CheckpointFailed(&'a Error),
    /// Iterating is over.
    Stopped,
    /// The last save begins.
    #[non_exhaustive]
    Saving {
        /// The file.
        path: &'a Path,
        /// What ended the solve.
        stopped_by: StoppedBy,
        /// Whether the file gets the whole state though [`Job::save`](super::Job::save) leaves parts out, because the
        /// solve was broken off and is to be resumed.
        keeps_more_than_asked: bool,
    },
}

/// A solve that is under way.
pub struct Running<'a>(pub(super) &'a mut dyn FnMut() -> Result<AnySolution>);

impl Running<'_> {
    /// Evaluates the strategy as it stands, which does not change the solve's result. The solution shares the solver's
    /// memory, and gets a copy of the state only if it outlives the event.
    ///
    /// # Errors
    ///
    /// If the GPU fails.
    pub fn solution(&mut self) -> Result<AnySolution> {
        (self.0)()
    }
}

impl fmt::Debug for Running<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Running").finish_non_exhaustive()
    }
}
